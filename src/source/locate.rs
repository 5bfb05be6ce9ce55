//! Finding the stash that a command means, its repository, and its queue.

use std::fs;
use std::path::{Path, PathBuf};

use super::Stash;
use crate::base::error::{Code, Error, IoContext, Result};
use crate::config::{POLICY_FILE, Personal};
use crate::queue::Queue;

impl Stash {
    /// The stash named, or else the nearest from the current folder upward, or else the default.
    pub fn find(named: Option<&Path>) -> Result<Self> {
        if let Some(dir) = named {
            return Self::open(dir);
        }
        let here = std::env::current_dir().cannot("find", "the current folder")?;
        let nearest = match Self::nearest(&here) {
            Some(root) => Some(root),
            None => Personal::load()?.stash(),
        };
        let root = nearest.ok_or_else(|| {
            Error::new(
                Code::StashNotFound,
                format!("there is no stash in or above {}", here.display()),
                "Make one with `renga init DIR`, name one with --stash DIR, or try `renga demo`.",
            )
        })?;
        Self::open(&root)
    }

    pub fn nearest(start: &Path) -> Option<PathBuf> {
        let candidates = |dir: &Path| [dir.to_owned(), dir.join(".claude"), dir.join(".agents")];
        start.ancestors().flat_map(candidates).find(|dir| dir.join(POLICY_FILE).is_file())
    }

    pub fn open(dir: &Path) -> Result<Self> {
        let stash = if dir.is_dir() { Self::in_repository_at(dir)? } else { None };
        // The policy file may be missing on an older branch; the queue shows that this is a stash.
        let is_stash =
            |stash: &Self| stash.root.join(POLICY_FILE).is_file() || Queue::exists(&stash.state_dir());
        let stash = stash.filter(is_stash).ok_or_else(|| {
            let dir = dir.display();
            Error::new(
                Code::StashNotFound,
                format!("{dir} is not a stash"),
                format!("Make it one with `renga init {dir}`."),
            )
        })?;
        stash.follow_move()?;
        Ok(stash)
    }

    /// Where `dir` stands in the repository that covers it, if one does.
    ///
    /// `GIT_DIR` and its kin are ignored: inside a git hook they describe another repository.
    pub fn in_repository_at(dir: &Path) -> Result<Option<Self>> {
        let real = |path: &Path| path.canonicalize().cannot("find", path);
        let root = real(dir)?;
        let Ok((found, _)) = gix::discover::upwards(&root) else {
            return Ok(None);
        };
        let (git_dir, Some(workdir)) = found.into_repository_and_work_tree_directories() else {
            return Ok(None);
        };
        let (git_dir, workdir) = (real(&git_dir)?, real(&workdir)?);
        let common_dir = match fs::read_to_string(git_dir.join("commondir")) {
            Ok(relative) => real(&git_dir.join(relative.trim_end()))?,
            Err(_) => git_dir.clone(),
        };
        let prefix = root.strip_prefix(&workdir).ok().and_then(Path::to_str).map(str::to_owned);
        Ok(prefix.map(|prefix| Self { root, workdir, git_dir, common_dir, prefix }))
    }

    /// Another stash of the same working tree.
    pub fn sibling(&self, prefix: &str) -> Self {
        Self { root: self.workdir.join(prefix), prefix: prefix.to_owned(), ..self.clone() }
    }

    /// A stash with no queue takes over the only one whose stash is gone: it has been renamed.
    fn follow_move(&self) -> Result<()> {
        if self.state_dir().exists() {
            return Ok(());
        }
        let is_orphan = |name: &str| {
            let prefix = name.strip_prefix("stash").map(|rest| rest.strip_prefix('-').unwrap_or(rest));
            let prefix = prefix.map(|prefix| prefix.replace("%2F", "/").replace("%25", "%"));
            prefix.is_some_and(|prefix| !self.workdir.join(prefix).join(POLICY_FILE).exists())
        };
        let entries = fs::read_dir(self.shared_dir()).into_iter().flatten().flatten();
        let orphans: Vec<_> =
            entries.filter(|entry| entry.file_name().to_str().is_some_and(is_orphan)).collect();
        match orphans.as_slice() {
            [orphan] => fs::rename(orphan.path(), self.state_dir()).cannot("move", orphan.path()),
            _ => Ok(()),
        }
    }
}
