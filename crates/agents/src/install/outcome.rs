//! The result of installing, updating or removing a skill.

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
    /// The destination is a stash, so the skill waits in its queue as a proposal.
    Proposed {
        stash: PathBuf,
        proposal: Box<Submitted>,
    },
    /// The agent already reads this stash. The proposal, if one is needed, adds the marker to the skill.
    AlreadyRead {
        proposal: Option<Box<Submitted>>,
    },
}
