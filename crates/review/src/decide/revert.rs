//! Undoing one accepted proposal, and keeping whatever came after it.

use renga_core::Reader;
use renga_core::error::{Code, Error, Result};
use renga_core::proposal::lookup::wrong_status;
use renga_core::propose::fields::check_note;
use renga_core::queue::{Action, Applies, Landing, Proposal, Status};
use renga_core::text::shell_word;

use super::outcome::{Decided, decided_as};
use crate::audit::presence::{assess_undo, is_on_this_branch, is_still_live};
use crate::decider::Decider;
use crate::write::{StashLock, write_asset_to_source};

pub fn revert(decider: &Decider, proposal: &Proposal, reason: Option<&str>) -> Result<Decided> {
    reason.map(|reason| check_note("reason", reason)).transpose()?;
    revert_under(decider, &decider.lock()?, proposal, reason)
}

pub(crate) fn revert_under(
    decider: &Decider,
    lock: &StashLock,
    proposal: &Proposal,
    reason: Option<&str>,
) -> Result<Decided> {
    let proposal = decider.queue.proposal(proposal.id)?;
    let history = decider.queue.history(proposal.id)?;
    if history.standing_accepts().is_empty() && !is_still_live(decider, &proposal)? {
        return Err(wrong_status(&proposal, "reverted"));
    }
    let writer = decider.writer(lock)?;
    let undo = assess_undo(decider, &proposal, &history)?;
    let (id, asset) = (proposal.short_id(), shell_word(proposal.asset.as_str()));
    let refusal = match undo.applies {
        Applies::Conflict => Some(Error::new(
            Code::Conflict,
            format!("undoing proposal {id} conflicts with later changes: {}", undo.describe_conflicts()),
            format!("Revert those first (see `renga log {asset}`), or submit the text that you want."),
        )),
        Applies::AlreadyApplied => Some(Error::new(
            Code::Conflict,
            format!("the change of proposal {id} is not on this branch, so there is nothing to undo"),
            format!(
                "Pull or switch to the branch that has it, or bring it back with `renga proposal reopen {id}`."
            ),
        )),
        _ => None,
    };
    if let Some(refusal) = refusal {
        return writer.checkout().require_committed(&proposal.asset, undo.change()).and(Err(refusal));
    }
    let landing = Landing { reason: reason.map(str::to_owned), ..Landing::default() };
    let event = decider.event(proposal.id, &history, Action::Reverted(landing));
    let cannot_restore = |error: Error| {
        let instead = format!("Submit the text that you want for {asset}, and accept that.");
        Error::new(error.code, error.message, instead).with("findings", error.details.get("findings"))
    };
    let validated = undo.report.approve(&[]).map_err(cannot_restore)?;
    let write = writer.prepare(validated, (&proposal).into(), vec![event])?;
    write_asset_to_source(writer, &decider.recorder, vec![write], Vec::new())?;
    decided_as(decider, proposal.id)
}

pub fn can_revert(reader: &Reader, proposal: &Proposal) -> bool {
    let is_here = if proposal.status == Status::Accepted {
        is_on_this_branch(reader, proposal)
    } else {
        is_still_live(reader, proposal)
    };
    is_here.unwrap_or(false)
}
