//! Accepting by rule. Only the committed policy counts, so an agent cannot loosen it with an edit.

use renga_core::Reader;
use renga_core::asset::AssetRef;
use renga_core::clock::{self, Time};
use renga_core::error::{Code, Error, Result};
use renga_core::proposal::assess::Assessment;
use renga_core::proposal::listing::{Listed, Sort, list_proposals, listed_by_id};
use renga_core::propose::Draft;
use renga_core::propose::submit::{Submitted, submit};
use renga_core::queue::{Action, Applies, Channel, Filter, Landing, Proposal, Status};
use renga_core::settings::{POLICY_FILE, Policy};
use renga_core::text::{one_line, shell_word};

use super::accept::close_applied;
use super::bulk::require_no_own_review;
use super::land::land_proposals;
use super::outcome::{Outcome, decided_as};
use super::rule::{objection, policy_at};
use crate::decider::Decider;
use crate::write::{Hooks, Writer};

fn held(reason: impl std::fmt::Display) -> Error {
    Error::new(Code::NeedsReview, reason, "Decide it with `renga review`.")
}

fn capped(cap: &str, setting: &str) -> Error {
    Error { code: Code::CapReached, ..held(format!("the cap of {cap} is reached ({setting})")) }
}

/// Applies the policy to the proposals matching `filter` that were made under a profile, accepting
/// at most `most`. Also closes the matching proposals that are already applied.
pub fn drain(decider: &Decider, filter: &Filter, most: Option<usize>) -> Result<Vec<Outcome>> {
    let (mut applied, mut profiled) = (Vec::new(), Vec::new());
    for Listed { proposal, applies, .. } in list_proposals(decider, filter, Sort::Age, None)?.proposals {
        if applies == Some(Applies::AlreadyApplied) {
            applied.push(proposal);
        } else if decider
            .queue
            .history(proposal.id)?
            .submitted()
            .is_some_and(|(_, submission)| submission.profile.is_some())
        {
            profiled.push(proposal);
        }
    }
    let closed = close_applied(decider, &applied)?.into_iter();
    let mut outcomes = auto_accept(decider, &profiled, most)?;
    outcomes.extend(closed.map(|proposal| Outcome { result: decided_as(decider, proposal.id), proposal }));
    Ok(outcomes)
}

/// Lets a generator that a revert has paused auto-accept again.
pub fn resume(decider: &Decider, generator: &str) -> Result<()> {
    let _lock = decider.lock()?;
    let pausing: Vec<_> =
        pausing_reverts(decider)?.into_iter().filter(|proposal| *proposal.generator == *generator).collect();
    if pausing.is_empty() {
        return Err(Error::usage(
            format!("the generator {} is not paused", one_line(generator)),
            "`renga status` names those that are.",
        ));
    }
    decider
        .queue
        .write(|| pausing.iter().try_for_each(|proposal| decider.record(proposal.id, Action::Resumed)))
}

/// The reverted automatic accepts that keep their generators paused.
pub(crate) fn pausing_reverts(reader: &Reader) -> Result<Vec<Proposal>> {
    reader.queue.proposals(&Filter { pauses_generator: true, ..Filter::default() })
}

/// Submits a draft. If its profile's rule accepts it, it is live when this returns.
pub fn submit_and_apply_profile(decider: &Decider, draft: &Draft) -> Result<Submitted> {
    let mut submitted = submit(decider, draft)?;
    apply_profiles(decider, [&mut submitted]).map(|()| submitted)
}

/// If `profile` sets `autoAccept`, applies the policy to every pending proposal from `improve`,
/// including those that an interrupted run queued or a cap held back. Then refreshes `queued`.
pub fn apply_profile_to_improve(
    decider: &Decider,
    profile: Option<&str>,
    queued: &mut [Listed],
) -> Result<()> {
    if profile
        .map(|name| decider.policy.profile(name))
        .transpose()?
        .is_none_or(|profile| profile.auto_accept.is_none())
    {
        return Ok(());
    }
    drain(decider, &Filter { channel: Some(Channel::Improve), ..Filter::pending() }, None)?;
    queued
        .iter_mut()
        .try_for_each(|listed| listed_by_id(decider, listed.proposal.id).map(|now| *listed = now))
}

/// Applies the policy to each new proposal that has a profile, and refreshes its entry in `submitted`.
pub fn apply_profiles<'a>(
    decider: &Decider,
    submitted: impl IntoIterator<Item = &'a mut Submitted>,
) -> Result<()> {
    let new: Vec<_> =
        submitted.into_iter().filter(|submitted| submitted.has_profile && !submitted.duplicate).collect();
    auto_accept(
        decider,
        &new.iter().map(|submitted| submitted.proposal.proposal.clone()).collect::<Vec<_>>(),
        None,
    )?;
    for submitted in new {
        submitted.proposal = listed_by_id(decider, submitted.id)?;
        submitted.status = submitted.proposal.proposal.status;
    }
    Ok(())
}

/// Accepts the proposals that the policy allows. The rest stay pending, with the reason recorded.
fn auto_accept(decider: &Decider, proposals: &[Proposal], most: Option<usize>) -> Result<Vec<Outcome>> {
    if proposals.is_empty() {
        return Ok(Vec::new());
    }
    let refuse_all = |error: Error| {
        proposals
            .iter()
            .map(|proposal| Outcome { proposal: proposal.clone(), result: Err(error.clone()) })
            .collect()
    };
    let outcomes = land_by_rule(decider, proposals, most).unwrap_or_else(refuse_all);
    decider.queue.write(|| {
        for Outcome { proposal, result } in &outcomes {
            let current = decider.queue.proposal(proposal.id)?;
            if let Err(Error { message, .. }) = result
                && current.status == Status::Pending
                && current.note.as_ref() != Some(message)
            {
                decider.record(proposal.id, Action::Held { reason: message.clone() })?;
            }
        }
        Ok(())
    })?;
    Ok(outcomes)
}

fn land_by_rule(decider: &Decider, proposals: &[Proposal], mut most: Option<usize>) -> Result<Vec<Outcome>> {
    let lock = decider.lock()?;
    let repo = decider.repo()?;
    let head = repo.head()?;
    let policy = policy_at(decider, head)?;
    let paused = pausing_reverts(decider)?;
    let mut eligible = Vec::new();
    let mut refused = Vec::new();
    for proposal in proposals {
        match objection_to(decider, proposal, &policy, &paused)? {
            None => eligible.push(proposal.clone()),
            Some(reason) => refused.push(Outcome { proposal: proposal.clone(), result: Err(held(reason)) }),
        }
    }
    let branch = match &policy.improve.branch {
        Some(branch) => Some(branch.clone()),
        None => repo.default_branch()?,
    };
    let mut allowance = Allowance::of_last_day(decider, &policy, decider.now)?;
    let mut gate = |writer: &Writer, proposal: &Proposal, assessment: &Assessment| {
        let here = writer.branch().trim_start_matches("refs/heads/");
        match &branch {
            _ if writer.checkout().head != head => {
                return Err(held("the branch moved while the policy was being read"));
            }
            Some(branch) if branch != here => {
                return Err(held(format!(
                    "the branch {here} is checked out, and auto-accept writes only on {branch}"
                )));
            }
            None => {
                return Err(held(format!(
                    "the default branch is not known; set improve.branch in {POLICY_FILE}"
                )));
            }
            Some(_) => {}
        }
        require_no_own_review(proposal, assessment, false)?;
        if !assessment.change().is_empty() {
            writer.checkout().require_committed(&proposal.asset, assessment.change())?;
            if most == Some(0) {
                return Err(capped("this run", "--max-accepts or --policy manual"));
            }
            allowance.spend(&proposal.asset)?;
            most = most.map(|most| most - 1);
        }
        Ok(Landing { automatic: true, ..Landing::default() })
    };
    let mut outcomes = land_proposals(decider, &lock, Hooks::Run, &eligible, &[], &mut gate)?;
    outcomes.extend(refused);
    Ok(outcomes)
}

fn objection_to(
    reader: &Reader,
    proposal: &Proposal,
    policy: &Policy,
    paused: &[Proposal],
) -> Result<Option<String>> {
    let history = reader.queue.history(proposal.id)?;
    let Some((_, submission)) = history.submitted() else {
        return Ok(Some("its stored record is damaged".to_owned()));
    };
    let pause = paused.iter().find(|reverted| reverted.generator == proposal.generator).map(|reverted| {
        let (generator, id) = (shell_word(&reverted.generator), reverted.short_id());
        format!("{generator} is paused since {id} was reverted; `renga proposal drain --resume {generator}` ends that")
    });
    Ok(objection(policy, submission)
        .or_else(|| history.has(&Action::Fetched).then(|| "it came from the team's queue".to_owned()))
        .or_else(|| history.has(&Action::Reopened).then(|| "it was reopened, so a person decides".to_owned()))
        .or(pause))
}

/// How many more automatic accepts the last 24 hours leave room for.
struct Allowance<'a> {
    policy: &'a Policy,
    spent: Vec<AssetRef>,
}

impl<'a> Allowance<'a> {
    fn of_last_day(reader: &Reader, policy: &'a Policy, now: Time) -> Result<Self> {
        let filter = Filter { auto_accepted_since: Some(clock::days_before(now, 1)), ..Filter::default() };
        Ok(Self {
            policy,
            spent: reader.queue.proposals(&filter)?.into_iter().map(|proposal| proposal.asset).collect(),
        })
    }

    fn spend(&mut self, asset: &AssetRef) -> Result<()> {
        let (per_day, per_asset) =
            (self.policy.improve.max_auto_per_day, self.policy.improve.max_auto_per_asset);
        if self.spent.len() >= per_day {
            return Err(capped(&format!("{per_day} automatic accepts a day"), "maxAutoPerDay"));
        }
        if self.spent.iter().filter(|spent| *spent == asset).count() >= per_asset {
            return Err(capped(
                &format!("{per_asset} automatic accepts a day on {asset}"),
                "maxAutoPerAsset",
            ));
        }
        self.spent.push(asset.clone());
        Ok(())
    }
}
