//! Archiving the proposals that have waited too long.

use super::{Listed, Workspace};
use crate::base::clock::{self, Time};
use crate::base::error::Result;
use crate::queue::{Action, Filter, Proposal, Status};

/// How far two sound clocks may differ.
const CLOCK_DRIFT: chrono::TimeDelta = chrono::TimeDelta::hours(1);

impl Workspace {
    /// When a pending proposal expires, if it does. A contested one waits for a person.
    pub fn expiry_of(&self, proposal: &Proposal) -> Option<Time> {
        let days = self.policy.improve.archive_retention_days;
        let expires = days > 0 && proposal.status == Status::Pending && !proposal.contested;
        expires.then(|| proposal.updated_at.checked_add_signed(chrono::TimeDelta::days(days.into())))?
    }

    /// Those that are overdue `days` from now.
    pub(crate) fn expiring_within(&self, days: u32) -> Result<Vec<Proposal>> {
        let retention = self.policy.improve.archive_retention_days;
        if retention == 0 {
            return Ok(Vec::new());
        }
        let updated_before = Some(clock::days_before(self.now, retention.saturating_sub(days)));
        let mut due = self.queue.proposals(&Filter { updated_before, ..Filter::pending() })?;
        due.retain(|proposal| self.expiry_of(proposal).is_some());
        Ok(due)
    }

    /// Those that have expired since a person was last told. Each is returned once.
    pub fn newly_expired(&self) -> Result<Vec<Listed>> {
        let found =
            self.queue.take_unreported_expiries()?.into_iter().filter_map(|id| self.queue.find(id).ok()?);
        Ok(found.filter(|proposal| proposal.status == Status::Expired).map(Listed::from).collect())
    }

    /// An expiry that is dated in the future was made by a wrong clock, here or at a teammate's.
    fn overrule_fast_clocks(&self) -> Result<()> {
        let future =
            Filter { updated_since: Some(self.now + CLOCK_DRIFT), ..Filter::with_status(Status::Expired) };
        let early = self.queue.proposals(&future)?;
        let restore = |proposal: &Proposal| {
            let history = self.queue.history(proposal.id)?;
            let began = history.events().iter().rfind(|event| event.action.status() == Some(Status::Pending));
            self.queue.wait_from(proposal.id, began.map_or(proposal.created_at, |event| event.at))
        };
        if early.is_empty() { Ok(()) } else { self.queue.write(|| early.iter().try_for_each(restore)) }
    }

    /// One that was overdue when it came from the team may be dated by a slow clock, and nobody here
    /// has seen it. It waits from its arrival.
    fn overrule_slow_clocks(&self) -> Result<()> {
        for proposal in self.expiring_within(0)? {
            let history = self.queue.history(proposal.id)?;
            let arrival =
                history.events().iter().find(|event| event.action == Action::Fetched).map(|event| event.at);
            if let Some(arrival) = arrival.filter(|arrival| self.expiry_of(&proposal) <= Some(*arrival)) {
                self.queue.write(|| self.queue.wait_from(proposal.id, arrival))?;
            }
        }
        Ok(())
    }

    /// Archives the proposals that have waited too long.
    pub fn expire(&self) -> Result<Vec<Listed>> {
        self.overrule_slow_clocks()?;
        self.expire_as_dated()
    }

    /// The same, for a job that starts afresh each time, to which everything has just arrived.
    pub(crate) fn expire_as_dated(&self) -> Result<Vec<Listed>> {
        self.overrule_fast_clocks()?;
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
