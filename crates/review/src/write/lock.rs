//! The lock that lets one renga at a time decide or write in a repository.

use std::fs::{File, TryLockError};
use std::time::Duration;

use renga_core::error::{Code, Error, IoContext, Result};
use renga_core::git::Repo;
use renga_core::git::objects::NewObjects;
use renga_core::limits;
use renga_core::queue::Recorder;
use renga_core::stash::Stash;

use super::recover;
use super::staging::Staging;
use super::wait::retry;

/// The repository-wide lock on deciding and writing. The OS releases it when the process ends, even
/// by a crash.
pub struct StashLock(Option<File>);

impl StashLock {
    /// Waits for the lock, then finishes any write that was interrupted. A dry run takes none.
    pub(crate) fn acquire(stash: &Stash, queue: &Recorder) -> Result<Self> {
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

    /// A stand-in that locks nothing, for working out what a write would do.
    pub fn none() -> Self {
        Self(None)
    }

    /// Finishes an interrupted write, if there is one. A write that is still running is left to it.
    pub(crate) fn recover_if_abandoned(stash: &Stash, queue: &Recorder) -> Result<()> {
        if recover::is_needed(stash, queue)?
            && let Some(_lock) = lock_file(stash, Duration::ZERO)?
        {
            recover::run(stash, queue)?;
        }
        Ok(())
    }

    pub(crate) fn is_held(&self) -> bool {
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

/// Stores objects durably, for a ref that the user's git is about to move.
pub fn store_objects(lock: &StashLock, repo: &Repo, objects: NewObjects) -> Result<()> {
    if !lock.is_held() {
        return Ok(());
    }
    Staging::new(repo)?.store(&repo.stash, objects)
}
