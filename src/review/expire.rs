//! Archiving the proposals that have waited too long.

use super::{Listed, Workspace};
use crate::base::clock::{self, Time};
use crate::base::error::Result;
use crate::queue::{Action, Filter, Proposal};

impl Workspace {
    /// When a proposal that has waited since `since` expires, if any does.
    pub fn expiry_of(&self, since: Time) -> Option<Time> {
        let days = Some(self.policy.improve.archive_retention_days).filter(|days| *days > 0)?;
        since.checked_add_signed(chrono::TimeDelta::days(days.into()))
    }

    /// Archives the proposals that have waited too long. A contested one waits for a person.
    pub fn expire(&self) -> Result<Vec<Listed>> {
        let days = self.policy.improve.archive_retention_days;
        let filter = Filter { updated_before: Some(clock::days_before(self.now, days)), ..Filter::pending() };
        let overdue = || -> Result<Vec<Proposal>> {
            Ok(self.queue.proposals(&filter)?.into_iter().filter(|proposal| !proposal.contested).collect())
        };
        if days == 0 || overdue()?.is_empty() {
            return Ok(Vec::new());
        }
        let _lock = self.lock()?;
        let expire = |proposal: Proposal| {
            self.record(proposal.id, Action::Expired).and_then(|()| self.listed(proposal.id))
        };
        // A row whose id is damaged cannot be given an event; `doctor` mends it.
        self.queue
            .write(|| overdue()?.into_iter().filter(|proposal| !proposal.id.is_nil()).map(expire).collect())
    }
}
