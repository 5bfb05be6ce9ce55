//! Accepting one proposal by its id, and closing proposals that are already applied.

use renga_core::error::{Error, Result};
use renga_core::proposal::assess::Assessment;
use renga_core::propose::fields::{check_note, require_reason};
use renga_core::queue::{Applies, Landing, Proposal};
use renga_core::validate::Rule;

use super::land::land_proposals;
use super::outcome::{Decided, result_changed};
use crate::decider::Decider;
use crate::write::Writer;

/// The options that a person gives when accepting one proposal.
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

pub fn accept(decider: &Decider, proposal: &Proposal, consent: &Consent) -> Result<Decided> {
    require_reason(&consent.allow, consent.reason.as_deref())?;
    consent.reason.as_deref().map(|reason| check_note("reason", reason)).transpose()?;
    let mut cautions = Vec::new();
    let mut gate = |_: &Writer, proposal: &Proposal, assessment: &Assessment| {
        cautions.extend(assessment.cautions().cloned());
        if consent
            .expect
            .as_ref()
            .is_some_and(|digest| !digest.eq_ignore_ascii_case(&assessment.change().digest().to_string()))
        {
            return Err(result_changed(proposal));
        }

        Ok(Landing {
            allowed: assessment.report.broken_rules(),
            reason: consent.reason.clone(),
            ..Landing::default()
        })
    };
    let mut outcomes = land_proposals(
        decider,
        &decider.lock()?,
        decider.hooks,
        std::slice::from_ref(proposal),
        &consent.allow,
        &mut gate,
    )?;
    Ok(Decided { cautions, ..outcomes.remove(0).result? })
}

/// Closes the pending proposals whose change is already committed by other means.
pub fn close_applied(decider: &Decider, proposals: &[Proposal]) -> Result<Vec<Proposal>> {
    let mut only_close = |_: &crate::write::Writer,
                          proposal: &Proposal,
                          assessment: &renga_core::proposal::assess::Assessment| {
        if assessment.applies == Applies::AlreadyApplied && !proposal.contested {
            return Ok(Default::default());
        }
        Err(renga_core::proposal::lookup::wrong_status(proposal, "closed"))
    };
    let outcomes = land_proposals(decider, &decider.lock()?, decider.hooks, proposals, &[], &mut only_close)?;
    Ok(outcomes.into_iter().filter_map(|outcome| Some(outcome.result.ok()?.proposal.proposal)).collect())
}
