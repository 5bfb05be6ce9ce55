//! The stash on disk and in git, and the one path that writes to it.

pub mod folder;
pub mod git;
mod locate;
mod paths;
pub mod scan;
mod spellings;
pub mod stamp;
mod view;
pub mod write;

use std::path::{Path, PathBuf};

pub use paths::resolve;
pub use view::{View, Want};

use crate::asset::{AssetRef, path};
use crate::base::error::Result;

/// Where a stash is. Finding it opens neither git nor the queue, so it costs a few system calls.
#[derive(Clone, Debug)]
pub struct Stash {
    root: PathBuf,
    workdir: PathBuf,
    git_dir: PathBuf,
    common_dir: PathBuf,
    /// The root's path in the repository; empty when they are the same.
    prefix: String,
}

impl Stash {
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The root of the repository's working tree.
    pub fn workdir(&self) -> &Path {
        &self.workdir
    }

    pub fn prefix(&self) -> &str {
        &self.prefix
    }

    /// A path from the stash's root, as a path from the repository's.
    pub fn in_repository(&self, path: &str) -> String {
        path::join(&self.prefix, path)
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

    pub fn is_sparse(&self) -> bool {
        self.git_dir.join("info/sparse-checkout").exists()
    }

    /// What renga keeps for the whole repository, linked worktrees included.
    pub(crate) fn shared_dir(&self) -> PathBuf {
        self.common_dir.join("renga")
    }

    /// Holds this stash's queue and caches.
    pub fn state_dir(&self) -> PathBuf {
        self.shared_dir().join(self.key())
    }

    /// Tells this stash from others in the repository, in one path component.
    pub fn key(&self) -> String {
        match self.prefix.as_str() {
            "" => "stash".to_owned(),
            prefix => format!("stash-{}", prefix.replace('%', "%25").replace('/', "%2F")),
        }
    }

    /// The inverse of [`Self::key`].
    fn prefix_of(key: &str) -> Option<String> {
        let escaped = if key == "stash" { "" } else { key.strip_prefix("stash-")? };
        Some(escaped.replace("%2F", "/").replace("%25", "%"))
    }

    /// Reads a ref in any spelling, or as a path that is absolute or starts at the current folder.
    pub fn parse_ref(&self, text: &str) -> Result<AssetRef> {
        text.parse().or_else(|error| {
            let given = std::path::absolute(text).ok().filter(|path| path.exists());
            let as_ref = |path: PathBuf| path.strip_prefix(&self.root).ok()?.to_str()?.parse().ok();
            given
                .and_then(|path| as_ref(path.clone()).or_else(|| as_ref(path.canonicalize().ok()?)))
                .ok_or(error)
        })
    }
}
