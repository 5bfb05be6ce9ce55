//! The lock that lets one renga at a time decide or write in a repository.

use std::fs::{File, TryLockError};
use std::time::{Duration, Instant};

use super::recover;
use crate::base::error::{Code, Error, IoContext, Result};
use crate::base::limits;
use crate::queue::Queue;
use crate::source::Stash;

/// The system frees it when the process ends, however that happens.
pub struct StashLock(Option<File>);

impl StashLock {
    /// Waits for the lock, then finishes any write that was interrupted. A dry run takes none.
    pub fn acquire(stash: &Stash, queue: &Queue) -> Result<Self> {
        if queue.is_dry_run() {
            return Ok(Self(None));
        }
        let file = lock_file(stash, limits::LOCK_WAIT)?.ok_or_else(|| {
            Error::new(
                Code::Locked,
                "another renga is writing to this repository",
                "Run the command again when it has ended.",
            )
        })?;
        recover::run(stash, queue)?;
        Ok(Self(Some(file)))
    }

    /// For working out what a write would do.
    pub fn none() -> Self {
        Self(None)
    }

    /// Finishes an interrupted write, if there is one. A write that is still running is left to it.
    pub fn recover_if_abandoned(stash: &Stash, queue: &Queue) -> Result<()> {
        if recover::is_needed(stash, queue)?
            && let Some(_lock) = lock_file(stash, Duration::ZERO)?
        {
            recover::run(stash, queue)?;
        }
        Ok(())
    }

    pub(super) fn is_held(&self) -> bool {
        self.0.is_some()
    }
}

fn lock_file(stash: &Stash, patience: Duration) -> Result<Option<File>> {
    let dir = stash.shared_dir();
    let file = File::open(&dir).cannot("open", &dir)?;
    let locked = retry(patience, || match file.try_lock() {
        Err(TryLockError::WouldBlock) => Ok(false),
        other => other.map(|()| true).cannot("lock", &dir),
    })?;
    Ok(locked.then_some(file))
}

/// Calls `attempt` until it succeeds or `patience` runs out.
pub(super) fn retry(patience: Duration, mut attempt: impl FnMut() -> Result<bool>) -> Result<bool> {
    let started = Instant::now();
    while !attempt()? {
        if started.elapsed() >= patience {
            return Ok(false);
        }
        std::thread::sleep(Duration::from_millis(1));
    }
    Ok(true)
}
