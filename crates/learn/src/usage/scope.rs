//! Whose conversations a stash may learn from.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use renga_core::asset::Digest;
use renga_core::error::Result;
use renga_core::settings::Origin;
use renga_core::stash::{Stash, resolve};

use crate::logs::{Conversation, LogFormat};

/// What one run may make proposals from. Other projects' logs may have been read to count uses, and
/// their work must not turn up in this project's repository.
pub struct Scope {
    project: Option<Project>,
    named: Vec<PathBuf>,
}

impl Scope {
    pub fn of(stash: &Stash, named: &[PathBuf]) -> Result<Self> {
        Ok(Self {
            project: Project::of(stash)?,
            named: named.iter().flat_map(|path| path.canonicalize()).collect(),
        })
    }

    pub fn allows(&self, conversation: &Conversation, log: &Path) -> bool {
        // A log that names no folder is in renga's own form, so it was made to be read here.
        conversation.origin == Origin::Community
            || (conversation.agent == LogFormat::Plain && conversation.project.is_empty())
            || self.named.iter().any(|named| log.starts_with(named))
            || self.project.as_ref().is_none_or(|project| project.holds(&conversation.project))
    }
}

/// The folders of the project that a stash belongs to: its own, then its other working trees.
pub struct Project {
    pub roots: Vec<PathBuf>,
    /// Gemini CLI may name a project only by this.
    hashes: Vec<String>,
}

impl Project {
    /// `None` for a person's own stash, and for a repository that is nothing but a stash.
    pub fn of(stash: &Stash) -> Result<Option<Self>> {
        let default = stash.env.personal()?.stash.as_ref();
        let is_default =
            stash.prefix().is_empty() && default.is_some_and(|default| resolve(default) == stash.root());
        let project = stash
            .project()
            .filter(|project| !(stash.is_standalone() || (is_default && *project == stash.root())));
        Ok(project.map(|project| {
            let others = if project == stash.workdir() { stash.worktrees() } else { Vec::new() };
            let roots = [vec![project.to_owned()], others].concat();
            Self {
                hashes: roots
                    .iter()
                    .map(|root| Digest::of(root.as_os_str().as_bytes()).to_string())
                    .collect(),
                roots,
            }
        }))
    }

    /// A conversation whose folder is not known belongs to no project.
    pub fn holds(&self, folder: &str) -> bool {
        let is_inside = |folder: &Path| self.roots.iter().any(|root| folder.starts_with(root));
        self.hashes.iter().any(|hash| hash == folder)
            || (folder.starts_with('/') && is_inside(&resolve(Path::new(folder))))
    }

    pub fn key(&self) -> i64 {
        Digest::of_parts(&self.hashes).key()
    }
}
