//! What a person asks `connect` to do.

use renga_core::Agent;

use super::places::Scope;

#[derive(Clone, Copy, Debug)]
pub struct ConnectOptions {
    pub agent: Agent,
    pub scope: Option<Scope>,
    /// Refuse the agent's direct edits to assets.
    pub guard: bool,
    pub remove: bool,
}
