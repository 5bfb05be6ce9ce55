//! What every page says of the queue: where it stands, and how many wait.

use std::sync::{Mutex, PoisonError};

use renga_core::Reader;
use renga_core::proposal::listing::{pending_count, queue_position};

#[derive(Clone, Copy, Default)]
pub struct Pulse {
    pub position: i64,
    pub pending: usize,
}

/// Counting a long queue takes longer than making a page, so it is done only when the queue has moved.
#[derive(Default)]
pub struct LastPulse(Mutex<Pulse>);

impl LastPulse {
    pub fn now(&self, reader: &Reader) -> Option<Pulse> {
        let position = queue_position(reader).ok()?;
        let mut last = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if last.position != position {
            *last = Pulse { position, pending: pending_count(reader).ok()? };
        }
        Some(*last)
    }
}
