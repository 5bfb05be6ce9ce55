//! What accepting a proposal would do to what is live now.

use crate::Reader;
use crate::asset::{AssetRef, Files, Live};
use crate::change::Change;
use crate::change::merge::{self, Conflict};
use crate::error::{Code, Error, Result};
use crate::live::files::read_live;
use crate::queue::{Applies, History, Proposal, Status, Verdict};
use crate::remedy::Remedy;
use crate::stash::{View, Want};
use crate::text::one_line;
use crate::validate::{self, Finding, Level, Report, Rule};

#[derive(Clone, Debug)]
pub struct Assessment {
    pub applies: Applies,
    /// The change from live to the result, and its findings. In a conflict there is no result, so
    /// this is the change as proposed.
    pub report: Report,
    pub conflicts: Vec<Conflict>,
}

impl Assessment {
    pub fn change(&self) -> &Change {
        self.report.change()
    }

    pub fn findings(&self) -> &[Finding] {
        self.report.findings()
    }

    /// The conflicts in one line.
    pub fn describe_conflicts(&self) -> String {
        let causes = self
            .conflicts
            .iter()
            .take(5)
            .map(|conflict| format!("{} {}", one_line(&conflict.path), conflict.cause));
        causes.collect::<Vec<_>>().join("; ")
    }

    fn invalid(asset: &AssetRef, rule: Rule, cause: &str) -> Self {
        let mut report = validate::validate(asset, Change::default(), &Live::default(), &Files::new());
        report.add(Finding::new(rule, &asset.main_path(), 1, cause));
        Self { applies: Applies::Invalid, report, conflicts: Vec::new() }
    }

    pub fn cautions(&self) -> impl Iterator<Item = &Finding> {
        self.report.at_level(Level::Caution)
    }

    pub(crate) fn enter_in(&self, verdict: &mut Verdict) {
        (verdict.applies, verdict.has_caution) = (Some(self.applies), self.cautions().next().is_some());
    }
}

/// The change as it was submitted, from its base.
pub fn proposed_change(reader: &Reader, proposal: &Proposal, history: &History) -> Result<Change> {
    let id = proposal.short_id();
    let lost = |cause: &str| {
        Error::new(Code::QueueDamaged, format!("proposal {id}: {cause}"), Remedy::Reject(id.clone()))
    };
    if proposal.erased {
        return Err(Error::usage(format!("proposal {id} was purged"), "Its content is gone for good."));
    }
    let (_, submission) = history.submitted().ok_or_else(|| lost("its stored record is damaged"))?;
    if submission.asset != proposal.asset {
        return Err(lost("its stored record is damaged"));
    }
    reader.queue.get_change(&submission.files).map_err(|error| lost(&error.message))
}

/// Assesses a stored proposal against what is live. A proposal that is damaged or over a limit is
/// assessed as invalid instead of causing an error.
pub fn assess_proposal(reader: &Reader, view: &View, proposal: &Proposal) -> Result<Assessment> {
    let history = reader.queue.history(proposal.id)?;
    let asset = &proposal.asset;
    let change = match proposed_change(reader, proposal, &history) {
        Ok(change) => change,
        Err(error) => {
            // Clear the cached verdict, which may still say that it applies.
            let _ = reader.queue.write(|| reader.queue.remember_verdict(proposal.id, &Default::default()));
            return Ok(Assessment::invalid(asset, Rule::Damaged, &error.message));
        }
    };
    let mut assessment = match assess_change(reader, view, asset, &change, None) {
        Err(error) if error.code == Code::LimitExceeded => {
            Assessment::invalid(asset, Rule::Limit, &error.message)
        }
        Err(error) if error.code == Code::IoFailed => {
            Assessment::invalid(asset, Rule::Damaged, &error.message)
        }
        other => other?,
    };
    if history.submitted().is_some_and(|(_, submission)| submission.unknown_base) {
        let message = "the version that this was written against is lost, so it may undo later edits";
        assessment.report.add(Finding::new(Rule::UnknownBase, &asset.main_path(), 1, message));
    }
    Ok(assessment)
}

/// Merges `change` with what is live and validates the result. A revert passes the backup as `restored`.
pub fn assess_change(
    reader: &Reader,
    view: &View,
    asset: &AssetRef,
    change: &Change,
    restored: Option<&Files>,
) -> Result<Assessment> {
    let live = read_live(reader, view, asset, Want::TouchedBy(change))?;
    let merged = merge::merge(asset, change, &live, merge::Method::of(asset, restored.is_some()));
    let (applies, result, live) = match merged.change {
        _ if !merged.conflicts.is_empty() => (Applies::Conflict, change.clone(), base_of(change, live)),
        result if result.is_empty() => (Applies::AlreadyApplied, result, live),
        result if result == *change => (Applies::Clean, result, live),
        result => (Applies::Merges, result, live),
    };
    let obstacle = view.obstacle(asset, &result, &live);
    let cautions =
        if restored.is_none() { crate::reach::cautions(&reader.stash, asset, &result) } else { Vec::new() };
    let mut report = validate::validate(asset, result, &live, restored.unwrap_or(&Files::new()));
    obstacle.into_iter().chain(cautions).for_each(|finding| report.add(finding));
    let is_invalid = applies != Applies::Conflict && report.at_level(Level::Error).next().is_some();
    Ok(Assessment {
        applies: if is_invalid { Applies::Invalid } else { applies },
        report,
        conflicts: merged.conflicts,
    })
}

/// The asset as `change` expects to find it.
pub(crate) fn base_of(change: &Change, mut live: Live) -> Live {
    change.reversed().apply_to(&mut live);
    live
}

pub(crate) fn assess_if_pending(
    reader: &Reader,
    view: &View,
    proposal: &Proposal,
) -> Result<Option<Assessment>> {
    (proposal.status == Status::Pending).then(|| assess_proposal(reader, view, proposal)).transpose()
}
