//! Accepting one generator's proposals together, and which of them are skipped.

use std::collections::HashMap;

use uuid::Uuid;

use renga_core::asset::Digest;
use renga_core::error::{Code, Error, Result};
use renga_core::proposal::assess::Assessment;
use renga_core::proposal::listing::Listed;
use renga_core::propose::fields::check_note;
use renga_core::queue::{Applies, Filter, Landing, Proposal};
use renga_core::remedy::Remedy;
use renga_core::validate::Rule;

use super::land::{Step, land_proposals, plan_all};
use super::outcome::{Outcome, result_changed};
use crate::decider::Decider;
use crate::write::{StashLock, Writer};

/// The options that a person gives when accepting several proposals at once.
#[derive(Clone, Debug, Default)]
pub struct BulkConsent {
    pub include_cautions: bool,
    pub reason: Option<String>,
    /// If they were asked to confirm: the digest of each change that they were told would land.
    pub shown: Option<HashMap<Uuid, Digest>>,
}

/// What a bulk accept would do with one proposal.
pub struct Forecast {
    pub listed: Listed,
    /// The digest of its change, or why it would be skipped.
    pub result: Result<Digest>,
}

impl Forecast {
    /// Whether it would be committed. A proposal that is already applied is only closed.
    pub fn lands(&self) -> bool {
        self.result.is_ok() && self.listed.applies != Some(Applies::AlreadyApplied)
    }
}

/// The generator that `filter` names. A bulk decision requires one.
pub fn bulk_generator<'a>(filter: &'a Filter, verb: &str) -> Result<&'a str> {
    filter.generator.as_deref().ok_or_else(|| {
        let hint = format!("Name one proposal, or {verb} one generator's with --generator NAME. There is no way to take all at once.");
        Error::new(Code::MissingRequiredArgument, "no proposal was named", hint)
    })
}

/// What accepting `proposals` together would do to each. Nothing is written.
pub fn forecast_bulk(
    decider: &Decider,
    proposals: &[Proposal],
    include_cautions: bool,
) -> Result<Vec<Forecast>> {
    let (lock, mut seen) = (StashLock::none(), HashMap::new());
    let mut gate = |_: &Writer, proposal: &Proposal, assessment: &Assessment| {
        seen.insert(
            proposal.id,
            (Listed::assessed(proposal.clone(), Some(assessment)), assessment.change().digest()),
        );
        require_no_own_review(proposal, assessment, include_cautions).map(|()| Landing::default())
    };
    let steps = plan_all(decider, &decider.writer(&lock)?, proposals, &[], &mut gate);
    let forecast = |(proposal, step): (&Proposal, Result<Step>)| match step.map(|_| seen.remove(&proposal.id))
    {
        Ok(Some((listed, digest))) => Forecast { listed, result: Ok(digest) },
        refused => Forecast {
            listed: proposal.clone().into(),
            result: Err(refused.err().unwrap_or_else(|| Error::bug("it was named twice"))),
        },
    };
    Ok(proposals.iter().zip(steps).map(forecast).collect())
}

/// Accepts those of `proposals` that can land, in order, and says why for each of the rest.
pub fn accept_many(decider: &Decider, proposals: &[Proposal], consent: &BulkConsent) -> Result<Vec<Outcome>> {
    consent.reason.as_deref().map(|reason| check_note("reason", reason)).transpose()?;
    let mut gate = |_: &Writer, proposal: &Proposal, assessment: &Assessment| {
        require_no_own_review(proposal, assessment, consent.include_cautions)?;
        if consent
            .shown
            .as_ref()
            .is_some_and(|shown| shown.get(&proposal.id) != Some(&assessment.change().digest()))
        {
            return Err(result_changed(proposal));
        }
        Ok(Landing { reason: consent.reason.clone(), ..Landing::default() })
    };
    land_proposals(decider, &decider.lock()?, decider.hooks, proposals, &[], &mut gate)
}

/// Refuses a proposal that needs its own review: it is contested, or it has a caution.
/// `include_cautions` lets through every caution except an unknown base.
pub(crate) fn require_no_own_review(
    proposal: &Proposal,
    assessment: &Assessment,
    include_cautions: bool,
) -> Result<()> {
    let id = proposal.short_id();
    let hint = Remedy::AcceptAlone(id.clone());
    if proposal.contested {
        return Err(Error::new(Code::NeedsReview, "people decided it differently", hint));
    }
    match assessment.cautions().find(|caution| !include_cautions || caution.rule == Rule::UnknownBase) {
        Some(caution) => Err(Error::new(Code::NeedsReview, format!("it has a caution: {caution}"), hint)),
        None => Ok(()),
    }
}
