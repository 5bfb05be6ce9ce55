//! What every page says of the queue: where it stands, and how many wait.

use std::sync::{Mutex, PoisonError};

use crate::review::Workspace;

#[derive(Clone, Copy, Default)]
pub struct Pulse {
    pub position: i64,
    pub pending: usize,
}

/// Counting a long queue takes longer than making a page, so it is done only when the queue has moved.
#[derive(Default)]
pub struct LastPulse(Mutex<Pulse>);

impl LastPulse {
    pub fn now(&self, workspace: &Workspace) -> Option<Pulse> {
        let position = workspace.pulse().ok()?;
        let mut last = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if last.position != position {
            *last = Pulse { position, pending: workspace.pending_count().ok()? };
        }
        Some(*last)
    }
}
