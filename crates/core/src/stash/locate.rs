//! Finding the stash that a command means, its repository, and its queue.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::{Stash, folder};
use crate::Agent;
use crate::error::{Code, Error, IoContext, Result};
use crate::git::{Repo, command};
use crate::queue::Queue;
use crate::settings::{Environment, POLICY_FILE, Policy};
use crate::system::disk;
use crate::text::shell_word;

impl Stash {
    /// The stash named, or else the nearest from the current folder upward, or else the default.
    pub fn find(env: &Arc<Environment>, named: Option<&Path>) -> Result<Self> {
        if let Some(dir) = named {
            return Self::open(env, dir);
        }
        let here = std::env::current_dir().cannot("find", "the current folder")?;
        let nearest = match Self::nearest(&here) {
            Some(root) => Some(root),
            None => Self::usual(env)?,
        };
        let root = nearest.ok_or_else(|| {
            Error::new(
                Code::StashNotFound,
                format!("there is no stash in or above {}", here.display()),
                "Name one with --stash DIR or RENGA_STASH, make one with `renga init DIR`, or try `renga demo`.",
            )
        })?;
        Self::open(env, &root)
    }

    pub fn nearest(start: &Path) -> Option<PathBuf> {
        start.ancestors().find_map(root_at)
    }

    /// The stash for a folder that is in none: the one in the settings, or else that of an agent's home.
    pub fn usual(env: &Environment) -> Result<Option<PathBuf>> {
        Ok(env.personal()?.stash.clone().or_else(|| Self::at_home(env)))
    }

    /// The stash that is an agent's home, or that one links into.
    pub fn at_home(env: &Environment) -> Option<PathBuf> {
        let homes = Agent::ALL.iter().map(|agent| agent.home(env)).chain([env.home.join(".agents")]);
        let mut places =
            homes.flat_map(|home| [home.join(POLICY_FILE), home.join("skills"), home.join("CLAUDE.md")]);
        places.find_map(|place| Some(Self::around(&place.canonicalize().ok()?).next()?.0))
    }

    /// The stash at `dir`, or in its `.claude` or `.agents`, or the one that it was widened to.
    pub fn open(env: &Arc<Environment>, dir: &Path) -> Result<Self> {
        let root = root_at(dir).or_else(|| Self::widened(dir));
        let dir = root.as_deref().unwrap_or(dir);
        let stash = if dir.is_dir() { Self::in_repository_at(env, dir)? } else { None };
        // The policy file may be missing on an older branch; the queue shows that this is a stash.
        let is_stash =
            |stash: &Self| stash.root.join(POLICY_FILE).is_file() || Queue::exists(&stash.state_dir());
        let stash = stash.filter(is_stash).ok_or_else(|| {
            let dir = dir.display();
            Error::new(
                Code::StashNotFound,
                format!("{dir} is not a stash"),
                format!("Make it one with `renga init {}`.", shell_word(&dir.to_string())),
            )
        })?;
        stash.follow_move()?;
        Ok(stash)
    }

    /// The root of the stash that has taken over the one at `dir`.
    pub fn widened(dir: &Path) -> Option<PathBuf> {
        let (root, inside) = Self::around(&super::resolve(&std::path::absolute(dir).ok()?)).next()?;
        Policy::load(&root).ok()?.layout.former_stashes().any(|former| former == inside).then_some(root)
    }

    /// `dir` as a stash of the repository that contains it, if any. It need not have a policy file yet.
    ///
    /// `GIT_DIR` and related variables are ignored: inside a git hook they describe another repository.
    pub fn in_repository_at(env: &Arc<Environment>, dir: &Path) -> Result<Option<Self>> {
        let real = |path: &Path| path.canonicalize().cannot("find", path);
        let root = real(dir)?;
        let Ok((found, _)) = gix::discover::upwards(&root) else {
            return Ok(None);
        };
        let (git_dir, Some(workdir)) = found.into_repository_and_work_tree_directories() else {
            return Ok(None);
        };
        let (git_dir, workdir) = (real(&git_dir)?, real(&workdir)?);
        require_trusted(&workdir, &git_dir)?;
        let common_dir = match fs::read_to_string(git_dir.join("commondir")) {
            Ok(relative) => real(&git_dir.join(relative.trim_end()))?,
            Err(_) => git_dir.clone(),
        };
        let prefix = root.strip_prefix(&workdir).ok().and_then(Path::to_str).map(str::to_owned);
        let (env, policy, is_users) = (env.clone(), Arc::default(), OnceLock::new());
        Ok(prefix.map(|prefix| Self { env, root, workdir, git_dir, common_dir, prefix, policy, is_users }))
    }

    /// Creates the queue's folder. It is owner-only unless `core.sharedRepository` says otherwise.
    pub fn create_state_dir(&self) -> Result<()> {
        let missing: Vec<PathBuf> =
            [self.shared_dir(), self.state_dir()].into_iter().filter(|dir| !dir.exists()).collect();
        for dir in &missing {
            disk::create_private_dir(dir)?;
            Repo::open(self)?.sharing().apply(dir).cannot("create", dir)?;
        }
        Ok(())
    }

    /// Another stash of the same working tree.
    pub fn sibling(&self, prefix: &str) -> Self {
        Self {
            root: self.workdir.join(prefix),
            prefix: prefix.to_owned(),
            policy: Arc::default(),
            is_users: OnceLock::new(),
            ..self.clone()
        }
    }

    /// If this stash has no queue and was renamed from another, moves that stash's queue here.
    fn follow_move(&self) -> Result<()> {
        if self.state_dir().exists() {
            return Ok(());
        }
        let queues = folder::entries(&self.shared_dir()).unwrap_or_default().into_iter();
        let mut others = queues.filter_map(|(key, _)| self.sibling_with_key(&key));
        match others.find(|other| !other.root.join(POLICY_FILE).exists() && self.took_the_place_of(other)) {
            Some(old) => fs::rename(old.state_dir(), self.state_dir()).cannot("move", old.state_dir()),
            None => Ok(()),
        }
    }

    /// The stashes that this one has taken over, each with its folder's path from this one's root.
    pub fn former_stashes(&self) -> Result<Vec<(String, Self)>> {
        let former = |folder: &str| (folder.to_owned(), self.sibling(&self.in_repository(folder)));
        Ok(self.layout()?.former_stashes().map(former).collect())
    }

    pub fn is_widened_from(&self, other: &Self) -> bool {
        self.former_stashes().is_ok_and(|former| former.iter().any(|(_, stash)| stash.root == other.root))
    }

    /// Whether this stash is `other` renamed: its policy file appeared as the other's was removed, in
    /// one commit or since HEAD. A missing policy is not enough, since `other` may exist on another
    /// branch.
    pub fn took_the_place_of(&self, other: &Self) -> bool {
        if self.is_widened_from(other) {
            return false;
        }
        let git = |arguments: &[&str]| command::run(&self.workdir, arguments);
        let [new, old] = [self, other].map(|stash| stash.in_repository(POLICY_FILE));
        let has = |commit: &str, file: &str| git(&["cat-file", "-e", &format!("{commit}:{file}")]).is_ok();
        if self.root.join(POLICY_FILE).exists() && !has("HEAD", &new) {
            return has("HEAD", &old);
        }
        let added = git(&["log", "-1", "--no-renames", "--diff-filter=A", "--format=%H", "--", &new])
            .unwrap_or_default();
        has(&format!("{}^", added.trim()), &old) && !has(added.trim(), &old)
    }
}

fn root_at(dir: &Path) -> Option<PathBuf> {
    [dir.to_owned(), dir.join(".claude"), dir.join(".agents")]
        .into_iter()
        .find(|dir| dir.join(POLICY_FILE).is_file())
}

/// Refuses another user's repository unless git's `safe.directory` allows it, since its settings can
/// run commands.
fn require_trusted(workdir: &Path, git_dir: &Path) -> Result<()> {
    let is_ours = |path: &Path| {
        fs::metadata(path).is_ok_and(|found| found.uid() == rustix::process::geteuid().as_raw())
    };
    if [workdir, &workdir.join(".git"), git_dir].into_iter().all(is_ours) {
        return Ok(());
    }
    match command::run(workdir, &["rev-parse", "--git-dir"]) {
        Err(error) if error.message.contains("safe.directory") => Err(Error::new(
            Code::RepositoryNotReady,
            format!(
                "the repository at {} belongs to another user, and safe.directory does not name it",
                workdir.display()
            ),
            format!(
                "If you trust it, run `git config --global --add safe.directory {}`.",
                shell_word(&workdir.to_string_lossy())
            ),
        )),
        asked => asked.map(drop),
    }
}
