//! Archiving the proposals that have waited too long.

use renga_core::Reader;
use renga_core::clock::{self, Time};
use renga_core::error::Result;
use renga_core::proposal::listing::{Listed, listed_by_id};
use renga_core::queue::{Action, Filter, Proposal, Status};

use crate::decider::Decider;

/// How far two correct clocks may differ.
const CLOCK_DRIFT: chrono::TimeDelta = chrono::TimeDelta::hours(1);

/// When a pending proposal expires, if it does. A contested one waits for a person.
pub fn expiry_of(reader: &Reader, proposal: &Proposal) -> Option<Time> {
    let days = reader.policy.improve.archive_retention_days;
    let expires = days > 0 && proposal.status == Status::Pending && !proposal.contested;
    expires.then(|| proposal.updated_at.checked_add_signed(chrono::TimeDelta::days(days.into())))?
}

/// The pending proposals that will be overdue `days` from now.
pub(crate) fn expiring_within(reader: &Reader, days: u32) -> Result<Vec<Proposal>> {
    let retention = reader.policy.improve.archive_retention_days;
    if retention == 0 {
        return Ok(Vec::new());
    }
    let updated_before = Some(clock::days_before(reader.now, retention.saturating_sub(days)));
    let mut due = reader.queue.proposals(&Filter { updated_before, ..Filter::pending() })?;
    due.retain(|proposal| expiry_of(reader, proposal).is_some());
    Ok(due)
}

/// The proposals that have expired since expiries were last reported. Each is returned once.
pub fn newly_expired(reader: &Reader) -> Result<Vec<Listed>> {
    let found =
        reader.queue.take_unreported_expiries()?.into_iter().filter_map(|id| reader.queue.find(id).ok()?);
    Ok(found.filter(|proposal| proposal.status == Status::Expired).map(Listed::from).collect())
}

/// Undoes each expiry that is dated in the future: a wrong clock made it, here or at a teammate's.
fn overrule_fast_clocks(decider: &Decider) -> Result<()> {
    let future =
        Filter { updated_since: Some(decider.now + CLOCK_DRIFT), ..Filter::with_status(Status::Expired) };
    let early = decider.queue.proposals(&future)?;
    let restore = |proposal: &Proposal| {
        let history = decider.queue.history(proposal.id)?;
        let began = history.events().iter().rfind(|event| event.action.status() == Some(Status::Pending));
        decider.recorder.wait_from(proposal.id, began.map_or(proposal.created_at, |event| event.at))
    };
    if early.is_empty() { Ok(()) } else { decider.queue.write(|| early.iter().try_for_each(restore)) }
}

/// Restarts the wait, from its arrival, of each proposal that was already overdue when it was
/// fetched. A slow clock may have dated it, and nobody here has seen it.
fn overrule_slow_clocks(decider: &Decider) -> Result<()> {
    for proposal in expiring_within(decider, 0)? {
        let history = decider.queue.history(proposal.id)?;
        let arrival =
            history.events().iter().find(|event| event.action == Action::Fetched).map(|event| event.at);
        if let Some(arrival) = arrival.filter(|arrival| expiry_of(decider, &proposal) <= Some(*arrival)) {
            decider.queue.write(|| decider.recorder.wait_from(proposal.id, arrival))?;
        }
    }
    Ok(())
}

/// Archives the proposals that have waited too long.
pub fn expire_overdue(decider: &Decider) -> Result<Vec<Listed>> {
    overrule_slow_clocks(decider)?;
    expire_as_dated(decider)
}

/// Archives overdue proposals by their own dates, however recently they were fetched. This is for a
/// CI job, which fetches the whole queue anew on each run.
pub fn expire_as_dated(decider: &Decider) -> Result<Vec<Listed>> {
    overrule_fast_clocks(decider)?;
    if expiring_within(decider, 0)?.is_empty() {
        return Ok(Vec::new());
    }
    let _lock = decider.lock()?;
    let expire = |proposal: Proposal| {
        decider.record(proposal.id, Action::Expired).and_then(|()| listed_by_id(decider, proposal.id))
    };
    // A row whose id is damaged cannot be given an event; `doctor` mends it.
    decider.queue.write(|| {
        expiring_within(decider, 0)?
            .into_iter()
            .filter(|proposal| !proposal.id.is_nil())
            .map(expire)
            .collect()
    })
}
