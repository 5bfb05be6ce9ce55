//! What every part of renga shares: assets, changes, findings, settings, the queue and git.
//!
//! [`Reader`] reads a stash and its queue, and [`Proposer`] also adds proposals. Nothing in this crate
//! changes a stash or decides a proposal; `renga-review` does that.

mod agent;
pub mod asset;
pub mod catalogue;
pub mod change;
pub mod clock;
pub mod error;
pub mod git;
pub mod json;
pub mod layout;
pub mod limits;
pub mod live;
pub mod own_names;
pub mod privacy;
pub mod progress;
pub mod proposal;
pub mod propose;
mod proposer;
pub mod queue;
pub mod reach;
mod reader;
pub mod remedy;
pub mod settings;
pub mod shell;
pub mod stash;
pub mod system;
pub mod text;
pub mod uses;
pub mod validate;

pub use agent::Agent;
pub use proposer::Proposer;
pub use reader::{Advisor, Reader, Run};
pub use settings::Environment;
