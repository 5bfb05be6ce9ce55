//! Accepting proposals: one by id, or many in one commit.

use std::collections::HashMap;
use std::path::PathBuf;

use serde::Serialize;
use uuid::Uuid;

use super::assess::Assessment;
use super::fields::{check_note, require_reason};
use super::{Listed, Workspace};
use crate::asset::{AssetRef, Digest};
use crate::base::error::{Code, Error, Result};
use crate::queue::{Action, Applies, Event, Filter, Landing, Proposal, Status};
use crate::source::View;
use crate::source::write::{Hooks, StashLock, Write, Writer, write_asset_to_source};
use crate::validate::Finding;
use crate::validate::Rule;

/// What a person says when accepting one proposal.
#[derive(Clone, Debug, Default)]
pub struct Consent {
    /// The digest of the diff that they saw.
    pub expect: Option<String>,
    pub allow: Vec<Rule>,
    pub reason: Option<String>,
}

impl Consent {
    pub fn require_fit_for_bulk(&self) -> Result<()> {
        if self.allow.is_empty() {
            return Ok(());
        }
        Err(Error::usage(
            "a finding cannot be overruled in bulk",
            "Look at that proposal, and accept it by its id.",
        ))
    }
}

/// What a person says when accepting several proposals at once.
#[derive(Clone, Debug, Default)]
pub struct BulkConsent {
    pub include_cautions: bool,
    pub reason: Option<String>,
    /// If they were asked: the digest of each change that they were told would land.
    pub shown: Option<HashMap<Uuid, Digest>>,
}

/// What a bulk accept would do with one proposal.
pub struct Forecast {
    pub listed: Listed,
    /// The digest of its change, or why it would be skipped.
    pub result: Result<Digest>,
}

impl Forecast {
    /// One that is already applied is only closed.
    pub fn lands(&self) -> bool {
        self.result.is_ok() && self.listed.applies != Some(Applies::AlreadyApplied)
    }
}

/// A bulk decision is always about one generator's proposals.
pub fn bulk_generator<'a>(filter: &'a Filter, verb: &str) -> Result<&'a str> {
    filter.generator.as_deref().ok_or_else(|| {
        let hint = format!("Name one proposal, or {verb} one generator's with --generator NAME. There is no way to take all at once.");
        Error::new(Code::MissingRequiredArgument, "no proposal was named", hint)
    })
}

/// A proposal that has just been decided.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Decided {
    pub id: Uuid,
    #[serde(rename = "ref")]
    pub asset: AssetRef,
    pub source: String,
    pub asset_path: PathBuf,
    /// `None` if nothing was committed.
    pub commit: Option<String>,
    /// The event that records it, by which an undo names it.
    #[serde(skip)]
    pub decision: Uuid,
    pub proposal: Listed,
    /// Those that an accept by id has landed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub cautions: Vec<Finding>,
}

/// What became of one proposal among many.
#[derive(Debug)]
pub struct Outcome {
    pub proposal: Proposal,
    pub result: Result<Decided>,
}

impl Outcome {
    /// One that was already applied is closed, which is no failure and no accept.
    pub fn ended_as(&self, status: Status) -> bool {
        self.result.as_ref().is_ok_and(|decided| decided.proposal.proposal.status == status)
    }
}

/// Decides whether a proposal that can land may, and gives what to record if so.
pub(super) type Gate<'a> = dyn FnMut(&Writer, &Proposal, &Assessment) -> Result<Landing> + 'a;

enum Step {
    Write(Write),
    /// The change is live already, so only the record is left to make.
    Record(Event),
}

impl Workspace {
    pub fn accept(&self, proposal: &Proposal, consent: &Consent) -> Result<Decided> {
        require_reason(&consent.allow, consent.reason.as_deref())?;
        consent.reason.as_deref().map(|reason| check_note("reason", reason)).transpose()?;
        let mut cautions = Vec::new();
        let mut gate =
            |_: &Writer, proposal: &Proposal, assessment: &Assessment| {
                cautions.extend(assessment.cautions().cloned());
                if consent.expect.as_ref().is_some_and(|digest| {
                    !digest.eq_ignore_ascii_case(&assessment.change().digest().to_string())
                }) {
                    return Err(result_changed(proposal));
                }

                Ok(Landing {
                    allowed: assessment.report.broken_rules(),
                    reason: consent.reason.clone(),
                    ..Landing::default()
                })
            };
        let mut outcomes =
            self.land(&self.lock()?, self.hooks, std::slice::from_ref(proposal), &consent.allow, &mut gate)?;
        Ok(Decided { cautions, ..outcomes.remove(0).result? })
    }

    /// What accepting `proposals` together would do to each. Nothing is written.
    pub fn forecast(&self, proposals: &[Proposal], include_cautions: bool) -> Result<Vec<Forecast>> {
        let (lock, mut seen) = (StashLock::none(), HashMap::new());
        let mut gate = |_: &Writer, proposal: &Proposal, assessment: &Assessment| {
            seen.insert(
                proposal.id,
                (Listed::assessed(proposal.clone(), Some(assessment)), assessment.change().digest()),
            );
            require_no_need_to_look(proposal, assessment, include_cautions).map(|()| Landing::default())
        };
        let steps = self.plan_all(&self.writer(&lock)?, proposals, &[], &mut gate);
        let forecast =
            |(proposal, step): (&Proposal, Result<Step>)| match step.map(|_| seen.remove(&proposal.id)) {
                Ok(Some((listed, digest))) => Forecast { listed, result: Ok(digest) },
                refused => Forecast {
                    listed: proposal.clone().into(),
                    result: Err(refused.err().unwrap_or_else(|| Error::bug("it was named twice"))),
                },
            };
        Ok(proposals.iter().zip(steps).map(forecast).collect())
    }

    /// Accepts those of `proposals` that can land, in order, and says why for each of the rest.
    pub fn accept_many(&self, proposals: &[Proposal], consent: &BulkConsent) -> Result<Vec<Outcome>> {
        consent.reason.as_deref().map(|reason| check_note("reason", reason)).transpose()?;
        let mut gate = |_: &Writer, proposal: &Proposal, assessment: &Assessment| {
            require_no_need_to_look(proposal, assessment, consent.include_cautions)?;
            if consent
                .shown
                .as_ref()
                .is_some_and(|shown| shown.get(&proposal.id) != Some(&assessment.change().digest()))
            {
                return Err(result_changed(proposal));
            }
            Ok(Landing { reason: consent.reason.clone(), ..Landing::default() })
        };
        self.land(&self.lock()?, self.hooks, proposals, &[], &mut gate)
    }

    pub(super) fn land(
        &self,
        lock: &StashLock,
        hooks: Hooks,
        proposals: &[Proposal],
        allow: &[Rule],
        gate: &mut Gate,
    ) -> Result<Vec<Outcome>> {
        let mut errors: Vec<Option<Error>> =
            proposals.iter().map(|proposal| self.still_pending(proposal, "accepted").err()).collect();
        if errors.iter().any(Option::is_none) {
            let writer = Writer::begin(lock, self.repo()?, self.now, hooks)?;
            let (mut writes, mut records) = (Vec::new(), Vec::new());
            for (step, error) in self.plan_all(&writer, proposals, allow, gate).into_iter().zip(&mut errors) {
                match step {
                    Ok(Step::Write(write)) => writes.push(write),
                    Ok(Step::Record(event)) => records.push(event),
                    Err(refusal) => *error = Some(refusal),
                }
            }
            if writes.is_empty() {
                self.queue
                    .write(|| records.iter().try_for_each(|event| self.queue.append(event).map(drop)))?;
            } else {
                write_asset_to_source(writer, &self.queue, writes, records)?;
            }
        }
        let outcome = |(proposal, error): (&Proposal, Option<Error>)| Outcome {
            proposal: proposal.clone(),
            result: error.map_or_else(|| self.decided(proposal.id), Err),
        };
        Ok(proposals.iter().zip(errors).map(outcome).collect())
    }

    /// Each is planned on top of those before it.
    fn plan_all(
        &self,
        writer: &Writer,
        proposals: &[Proposal],
        allow: &[Rule],
        gate: &mut Gate,
    ) -> Vec<Result<Step>> {
        let mut view = View::strict(&self.stash);
        let plan =
            |proposal| self.plan(writer, &mut view, &self.still_pending(proposal, "accepted")?, allow, gate);
        proposals.iter().map(plan).collect()
    }

    fn plan(
        &self,
        writer: &Writer,
        view: &mut View,
        proposal: &Proposal,
        allow: &[Rule],
        gate: &mut Gate,
    ) -> Result<Step> {
        let history = self.queue.history(proposal.id)?;
        let assessment = self.assess(view, proposal)?;
        if assessment.findings().iter().any(|finding| finding.rule == Rule::Damaged) {
            self.proposed_change(proposal, &history)?;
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
                format!("Resolve it with `renga proposal edit {}`, or reject it.", proposal.short_id()),
            ));
        }
        let validated = assessment.report.clone().approve(allow)?;
        let landing = gate(writer, proposal, &assessment)?;
        if assessment.applies == Applies::AlreadyApplied {
            // Settling a contest in favour of an accept keeps that accept's backup.
            let action = history.standing_accepts().first().map_or(Action::AlreadyApplied, |&earlier| {
                Action::Accepted(Landing {
                    commit: earlier.commit.clone(),
                    files: earlier.files.clone(),
                    ..landing
                })
            });
            return Ok(Step::Record(self.event(proposal.id, &history, action)));
        }
        let write = writer.prepare(
            validated,
            proposal.into(),
            vec![self.event(proposal.id, &history, Action::Accepted(landing))],
        )?;
        view.plan(&proposal.asset, assessment.change());
        Ok(Step::Write(write))
    }

    pub(super) fn decided(&self, id: Uuid) -> Result<Decided> {
        let proposal = self.queue.proposal(id)?;
        Ok(Decided {
            id,
            asset: proposal.asset.clone(),
            source: proposal.generator.clone(),
            asset_path: self.stash.root().join(proposal.asset.main_path()),
            commit: proposal
                .commit
                .clone()
                .filter(|_| matches!(proposal.status, Status::Accepted | Status::Reverted)),
            decision: self.latest_decision(id)?,
            proposal: proposal.into(),
            cautions: Vec::new(),
        })
    }
}

fn result_changed(proposal: &Proposal) -> Error {
    Error::new(
        Code::ResultChanged,
        format!("{} has changed since that diff was shown", proposal.asset),
        format!("Look again with `renga proposal diff {}`.", proposal.short_id()),
    )
}

/// Refuses what a person must see by itself before it lands.
pub(super) fn require_no_need_to_look(
    proposal: &Proposal,
    assessment: &Assessment,
    include_cautions: bool,
) -> Result<()> {
    let id = proposal.short_id();
    let hint = format!("Look at it with `renga proposal show {id}`, and accept it by its id.");
    if proposal.contested {
        return Err(Error::new(Code::NeedsReview, "people decided it differently", hint));
    }
    match assessment.cautions().find(|caution| !include_cautions || caution.rule == Rule::UnknownBase) {
        Some(caution) => Err(Error::new(Code::NeedsReview, format!("it has a caution: {caution}"), hint)),
        None => Ok(()),
    }
}
