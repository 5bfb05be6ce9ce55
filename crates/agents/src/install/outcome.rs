//! What installing a skill came to.

use std::path::PathBuf;

use serde::Serialize;

use renga_core::propose::submit::Submitted;

#[derive(Debug, Serialize)]
#[serde(tag = "outcome", rename_all = "kebab-case")]
pub enum Outcome {
    /// `uncommitted` is set where the skill has a hand edit, which the copy leaves out.
    Installed {
        path: PathBuf,
        uncommitted: bool,
    },
    Updated {
        path: PathBuf,
        uncommitted: bool,
    },
    Unchanged {
        path: PathBuf,
        uncommitted: bool,
    },
    Removed {
        path: PathBuf,
    },
    /// The place is a stash that lacks it, so the skill waits in its queue.
    Proposed {
        stash: PathBuf,
        proposal: Box<Submitted>,
    },
    /// The agent reads this stash. The proposal, if one is needed, adds the marker's line.
    AlreadyRead {
        proposal: Option<Box<Submitted>>,
    },
}
