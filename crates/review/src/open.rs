//! Opening a stash for one command.

use std::rc::Rc;

use renga_core::error::{Code, Result};
use renga_core::progress::Progress;
use renga_core::queue::Queue;
use renga_core::stash::Stash;
use renga_core::{Reader, Run};

use crate::decider::Decider;
use crate::upkeep::expire::expire_overdue;

/// Opens a stash. This also finishes an interrupted write and expires overdue proposals, so no
/// daemon is needed.
pub fn open(stash: Stash, run: Run, progress: &'static dyn Progress) -> Result<Decider> {
    let decider = Decider::open_without_expiry(stash, run, progress)?;
    expire_overdue(&decider)?;
    Ok(decider)
}

/// Opens a stash to read its assets. If the queue is damaged, an empty one is used.
pub fn open_assets(stash: Stash, run: Run, progress: &'static dyn Progress) -> Result<Reader> {
    match open(stash.clone(), run, progress) {
        Err(error) if error.code == Code::QueueDamaged => {
            let mut reader = Reader::new(stash, Rc::new(Queue::in_memory()?))?;
            reader.progress = progress;
            Ok(reader)
        }
        opened => opened.map(Decider::into_reader),
    }
}
