//! Making a decided proposal pending again.

use super::lookup::wrong_status;
use super::{Listed, Workspace};
use crate::base::error::Result;
use crate::queue::{Action, Proposal, Status};
use crate::source::write::StashLock;

impl Workspace {
    /// Makes a proposal pending again, with a new expiry clock.
    pub fn reopen(&self, proposal: &Proposal) -> Result<Listed> {
        self.reopen_under(&self.lock()?, proposal)
    }

    pub(super) fn reopen_under(&self, _lock: &StashLock, proposal: &Proposal) -> Result<Listed> {
        let proposal = self.queue.proposal(proposal.id)?;
        if !self.can_reopen(&proposal)? {
            return Err(wrong_status(&proposal, "reopened"));
        }
        self.record(proposal.id, Action::Reopened)?;
        self.listed(proposal.id)
    }

    pub fn can_reopen(&self, proposal: &Proposal) -> Result<bool> {
        Ok(match proposal.status {
            _ if proposal.purged => false,
            Status::Pending => false,
            Status::Expired | Status::Rejected | Status::Reverted => true,
            Status::Superseded => {
                match self.queue.history(proposal.id)?.latest().map(|event| &event.action) {
                    Some(Action::Superseded { successor }) => self
                        .queue
                        .find(*successor)?
                        .is_none_or(|edit| !matches!(edit.status, Status::Pending | Status::Accepted)),
                    _ => true,
                }
            }
            Status::Accepted => !self.is_on_this_branch(proposal)?,
        })
    }
}
