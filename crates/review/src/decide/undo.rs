//! Taking back one decision.

use uuid::Uuid;

use renga_core::error::{Code, Error, Result};
use renga_core::queue::{Proposal, Status};

use super::outcome::latest_decision;
use super::reopen::reopen_under;
use super::revert::revert_under;
use crate::decider::Decider;

/// Takes back `decision`, unless another has been made since. An accept is reverted, since its
/// commit may have been seen.
pub fn undo(decider: &Decider, proposal: &Proposal, decision: Uuid) -> Result<()> {
    let lock = decider.lock()?;
    let current = decider.queue.proposal(proposal.id)?;
    if latest_decision(decider, proposal.id)? != decision || current.contested {
        return Err(Error::new(
            Code::ResultChanged,
            format!(
                "proposal {} has been decided again since, and is now {}",
                current.short_id(),
                current.status
            ),
            "Nothing was undone. Look at it again.",
        ));
    }
    if current.status == Status::Accepted {
        revert_under(decider, &lock, proposal, Some("undone during review"))?;
    }
    reopen_under(decider, &lock, proposal).map(drop)
}
