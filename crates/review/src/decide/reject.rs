//! Turning proposals down, with a reason that their generator can read.

use renga_core::Reader;
use renga_core::error::{Code, Error, Result};
use renga_core::proposal::lookup::still_pending;
use renga_core::propose::fields::check_note;
use renga_core::queue::{Action, Proposal};
use renga_core::remedy::Remedy;

use super::outcome::{Decided, Outcome, decided_as};
use super::revert::revert;
use crate::audit::presence::can_be_undone;
use crate::decider::Decider;

pub fn reject(decider: &Decider, proposal: &Proposal, reason: &str) -> Result<Decided> {
    reject_many(decider, std::slice::from_ref(proposal), reason)?.remove(0).result
}

pub fn reject_many(decider: &Decider, proposals: &[Proposal], reason: &str) -> Result<Vec<Outcome>> {
    if reason.trim().is_empty() {
        return Err(Error::new(
            Code::MissingRequiredArgument,
            "rejecting needs a reason",
            Remedy::GiveReason,
        ));
    }
    check_note("reason", reason)?;
    let _lock = decider.lock()?;
    decider.queue.write(|| {
        let mut outcomes = Vec::new();
        for proposal in proposals {
            let result = match still_pending(decider, proposal, "rejected")
                .and_then(|current| require_not_live(decider, &current))
            {
                Ok(()) => Ok(decider
                    .record(proposal.id, Action::Rejected { reason: reason.to_owned() })
                    .and_then(|()| decided_as(decider, proposal.id))?),
                Err(refusal) => Err(refusal),
            };
            outcomes.push(Outcome { proposal: proposal.clone(), result });
        }
        Ok(outcomes)
    })
}

/// Rejects a proposal, or reverts it if it is contested and its change is live here. `reason` is
/// `None` if the reviewer was asked for one and gave none.
pub fn turn_down(decider: &Decider, proposal: &Proposal, reason: Option<&str>) -> Result<Decided> {
    let reason = reason.unwrap_or("no reason given");
    if is_contested_and_live(decider, proposal)? {
        revert(decider, proposal, Some(reason))
    } else {
        reject(decider, proposal, reason)
    }
}

fn is_contested_and_live(reader: &Reader, proposal: &Proposal) -> Result<bool> {
    Ok(proposal.contested && can_be_undone(reader, proposal, &reader.queue.history(proposal.id)?))
}

/// Refuses a contested proposal whose change is live here: rejecting it would leave no way to revert it.
fn require_not_live(reader: &Reader, proposal: &Proposal) -> Result<()> {
    if is_contested_and_live(reader, proposal)? {
        let id = proposal.short_id();
        return Err(Error::usage(
            format!("proposal {id} is contested, and its change is live on this branch"),
            Remedy::RevertOrKeep(id),
        ));
    }
    Ok(())
}
