//! Finding a stash, and reading its files.

pub mod folder;
pub mod known;
pub mod loadable;
mod locate;
mod naming;
mod nested;
mod owner;
mod paths;
pub mod scan;
mod spellings;
pub mod stamp;
mod view;

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use crate::asset::path;
use crate::error::{Error, Result};
use crate::layout::Layout;
use crate::privacy;
use crate::settings::{Environment, Policy};
use crate::text::one_line;

pub use self::naming::MOST_IMPORT_HOPS;
pub use self::paths::resolve;
pub use self::view::{View, Want};

/// Where a stash is. Finding it opens neither git nor the queue, so it costs a few system calls.
#[derive(Clone, Debug)]
pub struct Stash {
    /// The environment of the command that found the stash.
    pub env: Arc<Environment>,
    root: PathBuf,
    workdir: PathBuf,
    git_dir: PathBuf,
    common_dir: PathBuf,
    /// The root's path in the repository; empty when they are the same.
    prefix: String,
    /// Read on first use.
    policy: Arc<OnceLock<Result<Policy>>>,
    is_users: OnceLock<bool>,
}

impl Stash {
    /// The same stash, with the personal settings and the policy as they are now.
    pub fn reloaded(&self) -> Self {
        Self { env: self.env.reloaded(), policy: Arc::default(), ..self.clone() }
    }

    /// The same stash, with `policy` in place of the working tree's.
    pub fn with_policy(&self, policy: Policy) -> Self {
        Self { policy: Arc::new(Ok(policy).into()), ..self.clone() }
    }

    pub fn policy(&self) -> Result<&Policy> {
        self.policy.get_or_init(|| Policy::load(&self.root)).as_ref().map_err(Error::clone)
    }

    pub fn policy_file(&self) -> PathBuf {
        self.root.join(crate::settings::POLICY_FILE)
    }

    pub fn layout(&self) -> Result<&Layout> {
        Ok(&self.policy()?.layout)
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The root of the repository's working tree.
    pub fn workdir(&self) -> &Path {
        &self.workdir
    }

    /// This working tree's own git folder.
    pub fn git_dir(&self) -> &Path {
        &self.git_dir
    }

    /// The git folder that all working trees share.
    pub fn common_dir(&self) -> &Path {
        &self.common_dir
    }

    pub fn prefix(&self) -> &str {
        &self.prefix
    }

    /// A path from the stash's root, as a path from the repository's.
    pub fn in_repository(&self, path: &str) -> String {
        path::join(&self.prefix, path)
    }

    /// Redacts a reason or a note for a commit or for the team. Paths inside the repository are kept,
    /// relative to its root.
    pub fn note_for_others(&self, note: &str) -> String {
        let note = note.replace(&format!("{}/", self.workdir.display()), "");
        privacy::note_for_others(&note, &|name| Path::new("/").join(name).is_dir())
    }

    pub fn exclude_file(&self) -> PathBuf {
        self.common_dir.join("info/exclude")
    }

    pub fn git_index(&self) -> PathBuf {
        self.git_dir.join("index")
    }

    /// The repository's other working trees.
    pub fn worktrees(&self) -> Vec<PathBuf> {
        let linked = std::fs::read_dir(self.common_dir.join("worktrees")).into_iter().flatten().flatten();
        let links = linked.filter_map(|entry| std::fs::read_to_string(entry.path().join("gitdir")).ok());
        let git_files = links.map(|link| PathBuf::from(link.trim_end())).chain([self.common_dir.clone()]);
        let trees = git_files
            .filter(|file| file.ends_with(".git"))
            .filter_map(|file| Some(file.parent()?.to_owned()));
        trees.filter(|tree| *tree != self.workdir).collect()
    }

    pub fn is_shallow(&self) -> bool {
        self.common_dir.join("shallow").exists()
    }

    pub(crate) fn is_sparse(&self) -> bool {
        self.git_dir.join("info/sparse-checkout").exists()
    }

    /// The folder of renga's state for the whole repository, linked worktrees included.
    pub fn shared_dir(&self) -> PathBuf {
        self.common_dir.join("renga")
    }

    /// The folder that holds this stash's queue and caches.
    pub fn state_dir(&self) -> PathBuf {
        self.shared_dir().join(self.key())
    }

    /// A name for this stash that is unique in the repository and is a single path component.
    pub fn key(&self) -> String {
        match self.prefix.as_str() {
            "" => "stash".to_owned(),
            prefix => format!("stash-{}", prefix.replace('%', "%25").replace('/', "%2F")),
        }
    }

    /// The other stash of this working tree that has `key`.
    pub fn sibling_with_key(&self, key: &str) -> Option<Self> {
        let escaped = if key == "stash" { "" } else { key.strip_prefix("stash-")? };
        let prefix = escaped.replace("%2F", "/").replace("%25", "%");
        let is_inside =
            Path::new(&prefix).components().all(|part| matches!(part, std::path::Component::Normal(_)));
        is_inside.then(|| self.sibling(&prefix))
    }

    /// Refuses an akm stash name, as in `STASH//REF`, unless it means this stash.
    pub fn require_named(&self, name: &str) -> Result<()> {
        if ["stash", "local"].contains(&name) || self.root.ends_with(name) {
            return Ok(());
        }
        Err(Error::usage(
            format!("`{}` is not this stash", one_line(name)),
            "Choose a stash with --stash DIR.",
        ))
    }
}
