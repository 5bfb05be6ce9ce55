//! Planning the accepts of several proposals, and making them one commit.

use renga_core::Proposer;
use renga_core::error::{Code, Error, Result};
use renga_core::proposal::assess::{Assessment, assess_proposal, proposed_change};
use renga_core::proposal::lookup::still_pending;
use renga_core::queue::{Action, Applies, Event, Landing, Proposal};
use renga_core::remedy::Remedy;
use renga_core::stash::View;
use renga_core::validate::Rule;

use super::outcome::{Outcome, decided_as};
use crate::decider::Decider;
use crate::write::{Hooks, StashLock, Write, Writer, write_asset_to_source};

/// The last check on a proposal that is valid and has no conflict. It refuses, or returns what to record.
pub type Gate<'a> = dyn FnMut(&Writer, &Proposal, &Assessment) -> Result<Landing> + 'a;

pub enum Step {
    Write(Write),
    /// The change is live already, so there is only an event to record.
    Record(Event),
}

pub(crate) fn land_proposals(
    decider: &Decider,
    lock: &StashLock,
    hooks: Hooks,
    proposals: &[Proposal],
    allow: &[Rule],
    gate: &mut Gate,
) -> Result<Vec<Outcome>> {
    let mut errors: Vec<Option<Error>> =
        proposals.iter().map(|proposal| still_pending(decider, proposal, "accepted").err()).collect();
    if errors.iter().any(Option::is_none) {
        let writer = Writer::begin(lock, decider.repo()?, decider.now, hooks)?;
        let (mut writes, mut records) = (Vec::new(), Vec::new());
        for (step, error) in plan_all(decider, &writer, proposals, allow, gate).into_iter().zip(&mut errors) {
            match step {
                Ok(Step::Write(write)) => writes.push(write),
                Ok(Step::Record(event)) => records.push(event),
                Err(refusal) => *error = Some(refusal),
            }
        }
        if writes.is_empty() {
            decider
                .queue
                .write(|| records.iter().try_for_each(|event| decider.recorder.append(event).map(drop)))?;
        } else {
            write_asset_to_source(writer, &decider.recorder, writes, records)?;
        }
    }
    let outcome = |(proposal, error): (&Proposal, Option<Error>)| Outcome {
        proposal: proposal.clone(),
        result: error.map_or_else(|| decided_as(decider, proposal.id), Err),
    };
    Ok(proposals.iter().zip(errors).map(outcome).collect())
}

/// Plans the accept of each proposal, on top of the changes planned before it.
pub(crate) fn plan_all(
    proposer: &Proposer,
    writer: &Writer,
    proposals: &[Proposal],
    allow: &[Rule],
    gate: &mut Gate,
) -> Vec<Result<Step>> {
    let mut view = View::strict(&proposer.stash);
    let plan = |proposal| {
        plan(proposer, writer, &mut view, &still_pending(proposer, proposal, "accepted")?, allow, gate)
    };
    proposals.iter().map(plan).collect()
}

pub fn plan(
    proposer: &Proposer,
    writer: &Writer,
    view: &mut View,
    proposal: &Proposal,
    allow: &[Rule],
    gate: &mut Gate,
) -> Result<Step> {
    let history = proposer.queue.history(proposal.id)?;
    let assessment = assess_proposal(proposer, view, proposal)?;
    if assessment.findings().iter().any(|finding| finding.rule == Rule::Damaged) {
        proposed_change(proposer, proposal, &history)?;
    }
    if matches!(assessment.applies, Applies::Conflict | Applies::AlreadyApplied) {
        writer.checkout().require_committed(&proposal.asset, assessment.change())?;
    }
    if assessment.applies == Applies::Conflict {
        return Err(Error::new(
            Code::Conflict,
            format!(
                "proposal {} conflicts with what is live: {}",
                proposal.short_id(),
                assessment.describe_conflicts()
            ),
            Remedy::Resolve(proposal.short_id()),
        ));
    }
    let validated = assessment.report.clone().approve(allow)?;
    let landing = gate(writer, proposal, &assessment)?;
    if assessment.applies == Applies::AlreadyApplied {
        // Settling a contest in favour of an accept keeps that accept's backup.
        let action = history.standing_accepts().first().map_or(Action::AlreadyApplied, |&earlier| {
            Action::Accepted(Landing { commit: earlier.commit, files: earlier.files.clone(), ..landing })
        });
        return Ok(Step::Record(proposer.event(proposal.id, &history, action)));
    }
    let write = writer.prepare(
        validated,
        proposal.into(),
        vec![proposer.event(proposal.id, &history, Action::Accepted(landing))],
    )?;
    view.plan(&proposal.asset, assessment.change());
    Ok(Step::Write(write))
}
