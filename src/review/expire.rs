//! Archiving the proposals that have waited too long.

use super::{Listed, Workspace};
use crate::base::clock::{self, Time};
use crate::base::error::Result;
use crate::queue::{Action, Filter, Proposal, Status};

impl Workspace {
    /// When a pending proposal expires, if it does. A contested one waits for a person.
    pub fn expiry_of(&self, proposal: &Proposal) -> Option<Time> {
        let days = self.policy.improve.archive_retention_days;
        let expires = days > 0 && proposal.status == Status::Pending && !proposal.contested;
        expires.then(|| proposal.updated_at.checked_add_signed(chrono::TimeDelta::days(days.into())))?
    }

    /// Those that are overdue `days` from now.
    pub(super) fn expiring_within(&self, days: u32) -> Result<Vec<Proposal>> {
        let retention = self.policy.improve.archive_retention_days;
        if retention == 0 {
            return Ok(Vec::new());
        }
        let updated_before = Some(clock::days_before(self.now, retention.saturating_sub(days)));
        let mut due = self.queue.proposals(&Filter { updated_before, ..Filter::pending() })?;
        due.retain(|proposal| self.expiry_of(proposal).is_some());
        Ok(due)
    }

    /// Archives the proposals that have waited too long.
    pub fn expire(&self) -> Result<Vec<Listed>> {
        if self.expiring_within(0)?.is_empty() {
            return Ok(Vec::new());
        }
        let _lock = self.lock()?;
        let expire = |proposal: Proposal| {
            self.record(proposal.id, Action::Expired).and_then(|()| self.listed(proposal.id))
        };
        // A row whose id is damaged cannot be given an event; `doctor` mends it.
        self.queue.write(|| {
            self.expiring_within(0)?
                .into_iter()
                .filter(|proposal| !proposal.id.is_nil())
                .map(expire)
                .collect()
        })
    }
}
