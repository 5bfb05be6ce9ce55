//! Making a decided proposal pending again.

use renga_core::Reader;
use renga_core::error::Result;
use renga_core::proposal::listing::{Listed, listed_by_id};
use renga_core::proposal::lookup::wrong_status;
use renga_core::queue::{Action, Proposal, Status};

use crate::audit::presence::is_on_this_branch;
use crate::decider::Decider;
use crate::write::StashLock;

/// Makes a proposal pending again, with a new expiry clock.
pub fn reopen(decider: &Decider, proposal: &Proposal) -> Result<Listed> {
    reopen_under(decider, &decider.lock()?, proposal)
}

pub(crate) fn reopen_under(decider: &Decider, _lock: &StashLock, proposal: &Proposal) -> Result<Listed> {
    let proposal = decider.queue.proposal(proposal.id)?;
    if !can_reopen(decider, &proposal)? {
        return Err(wrong_status(&proposal, "reopened"));
    }
    decider.record(proposal.id, Action::Reopened)?;
    listed_by_id(decider, proposal.id)
}

pub fn can_reopen(reader: &Reader, proposal: &Proposal) -> Result<bool> {
    Ok(match proposal.status {
        _ if proposal.purged => false,
        Status::Pending => false,
        Status::Expired | Status::Rejected | Status::Reverted => true,
        Status::Superseded => match reader.queue.history(proposal.id)?.latest().map(|event| &event.action) {
            Some(Action::Superseded { successor }) => reader
                .queue
                .find(*successor)?
                .is_none_or(|edit| !matches!(edit.status, Status::Pending | Status::Accepted)),
            _ => true,
        },
        Status::Accepted => !is_on_this_branch(reader, proposal)?,
    })
}
