//! What this clone knows of a team, without asking the remote.

use super::Workspace;
use crate::base::error::Result;

/// The note of the queue's position at the last sync.
pub const SYNCED_TO: &str = "synced-to";

/// The queue's note that names the remote of the last sync.
pub const SYNCED_WITH: &str = "synced-with";

/// The queue's note that this stash began here, and is not a clone of another.
pub const STARTED_HERE: &str = "started-here";

impl Workspace {
    /// Whether others may be waiting to hear of a decision: the repository has somewhere to push to.
    pub fn may_have_a_team(&self) -> Result<bool> {
        Ok(self.is_shared()? || !self.repo()?.git.remote_names().is_empty())
    }

    /// Whether this stash has ever exchanged its queue with a remote.
    pub fn is_shared(&self) -> Result<bool> {
        Ok(self.queue.note::<String>(SYNCED_WITH)?.is_some())
    }

    pub(super) fn unsynced_landings(&self) -> Result<usize> {
        let mut landings = 0;
        if let Some(position) = self.queue.note(SYNCED_TO)? {
            self.queue.each_event(position, |_, event| {
                landings += usize::from(event.is_some_and(|event| event.action.landing().is_some()));
                Ok(())
            })?;
        }
        Ok(landings)
    }
}
