//! The decisions that leave the stash alone: reject, expire, reopen and purge.

use serde::Serialize;
use uuid::Uuid;

use super::accept::{Decided, Outcome};
use super::fields::check_note;
use super::lookup::wrong_status;
use super::{Listed, Workspace};
use crate::base::clock::{self, Time};
use crate::base::error::{Code, Error, Result};
use crate::queue::{Action, Applies, Filter, Proposal, Status};
use crate::source::View;

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Purged {
    pub proposal: Listed,
    /// Other proposals that hold some of the same content: as their base, or as an edit of it.
    pub still_held_by: Vec<Uuid>,
    /// Commits that have the content, which only rewriting git's history removes.
    pub commits: Vec<String>,
}

impl Workspace {
    pub fn reject(&self, proposal: &Proposal, reason: &str) -> Result<Decided> {
        self.reject_many(std::slice::from_ref(proposal), reason)?.remove(0).result
    }

    pub fn reject_many(&self, proposals: &[Proposal], reason: &str) -> Result<Vec<Outcome>> {
        if reason.trim().is_empty() {
            let hint = "Add --reason TEXT. The generator is told, so that it does not propose this again.";
            return Err(Error::new(Code::MissingRequiredArgument, "rejecting needs a reason", hint));
        }
        check_note("reason", reason)?;
        let _lock = self.lock()?;
        self.queue.write(|| {
            let mut outcomes = Vec::new();
            for proposal in proposals {
                let result = match self
                    .still_pending(proposal, "rejected")
                    .and_then(|current| self.require_not_live(&current))
                {
                    Ok(()) => Ok(self
                        .record(proposal.id, Action::Rejected { reason: reason.to_owned() })
                        .and_then(|()| self.decided(proposal.id))?),
                    Err(refusal) => Err(refusal),
                };
                outcomes.push(Outcome { proposal: proposal.clone(), result });
            }
            Ok(outcomes)
        })
    }

    /// Rejecting a contested proposal that someone accepted would leave it live with no way back.
    fn require_not_live(&self, proposal: &Proposal) -> Result<()> {
        if proposal.contested && self.can_be_undone(proposal)? {
            let id = proposal.short_id();
            return Err(Error::usage(
                format!("proposal {id} is contested, and its change is live on this branch"),
                format!(
                    "Take it out with `renga proposal revert {id}`, or keep it with `renga proposal accept {id}`."
                ),
            ));
        }
        Ok(())
    }

    fn can_be_undone(&self, proposal: &Proposal) -> Result<bool> {
        let undo = self.assess_undo(proposal, &self.queue.history(proposal.id)?);
        Ok(undo.is_ok_and(|undo| !matches!(undo.applies, Applies::AlreadyApplied | Applies::Conflict)))
    }

    /// When a proposal that has waited since `since` expires, if any does.
    pub fn expiry_of(&self, since: Time) -> Option<Time> {
        let days = Some(self.policy.improve.archive_retention_days).filter(|days| *days > 0)?;
        since.checked_add_signed(chrono::TimeDelta::days(days.into()))
    }

    /// Archives the proposals that have waited too long. A contested one waits for a person.
    pub fn expire(&self) -> Result<Vec<Listed>> {
        let days = self.policy.improve.archive_retention_days;
        let filter = Filter { updated_before: Some(clock::days_before(self.now, days)), ..Filter::pending() };
        let overdue = || -> Result<Vec<Proposal>> {
            Ok(self.queue.proposals(&filter)?.into_iter().filter(|proposal| !proposal.contested).collect())
        };
        if days == 0 || overdue()?.is_empty() {
            return Ok(Vec::new());
        }
        let _lock = self.lock()?;
        let expire = |proposal: Proposal| {
            self.record(proposal.id, Action::Expired).and_then(|()| self.listed(proposal.id))
        };
        // A row whose id is damaged cannot be given an event; `doctor` mends it.
        self.queue
            .write(|| overdue()?.into_iter().filter(|proposal| !proposal.id.is_nil()).map(expire).collect())
    }

    /// Makes a proposal pending again, with a new expiry clock.
    pub fn reopen(&self, proposal: &Proposal) -> Result<Listed> {
        let _lock = self.lock()?;
        let proposal = self.queue.proposal(proposal.id)?;
        let can_reopen = match proposal.status {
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
            Status::Accepted => !self.is_on_this_branch(&proposal)?,
        };
        if !can_reopen {
            return Err(wrong_status(&proposal, "reopened"));
        }
        self.record(proposal.id, Action::Reopened)?;
        self.listed(proposal.id)
    }

    /// Content decides where it can, since history may have been rewritten. Where later edits
    /// have blurred the change, its commit does.
    pub(super) fn is_on_this_branch(&self, proposal: &Proposal) -> Result<bool> {
        match self.assess_undo(proposal, &self.queue.history(proposal.id)?).map(|undo| undo.applies) {
            Ok(Applies::AlreadyApplied) => Ok(false),
            Ok(Applies::Conflict) | Err(_) => {
                let repo = self.repo()?;
                let head = repo.head()?;
                let is_in_history = proposal
                    .commit
                    .as_ref()
                    .and_then(|id| id.parse().ok())
                    .is_some_and(|commit| repo.contains(head, commit));
                Ok(is_in_history
                    || self.assess(&View::new(&self.stash), proposal)?.applies == Applies::AlreadyApplied)
            }
            Ok(_) => Ok(true),
        }
    }

    /// Erases a proposal's content and free text for good, and keeps the record that it existed.
    pub fn purge(&self, proposal: &Proposal) -> Result<Purged> {
        let _lock = self.lock()?;
        let id = proposal.id;
        let mut holders = self.queue.write(|| {
            let current = self.queue.proposal(id)?;
            let steps = [
                (current.status == Status::Pending, Action::Rejected { reason: "purged".to_owned() }),
                (!current.purged, Action::Purged),
                (!current.erased, Action::Erased),
            ];
            steps
                .into_iter()
                .filter(|(is_due, _)| *is_due)
                .try_for_each(|(_, action)| self.record(id, action))?;
            self.queue.erase(id)
        })?;
        if !self.is_dry_run() {
            self.searcher().forget()?;
        }
        self.queue.scrub()?;
        let history = self.queue.history(id)?;
        let relatives = history.events().iter().filter_map(|event| match &event.action {
            Action::Submitted(submission) => submission.supersedes,
            Action::Superseded { successor } => Some(*successor),
            _ => None,
        });
        holders.extend(relatives.filter(|id| {
            self.queue.find(*id).is_ok_and(|found| found.is_some_and(|relative| !relative.erased))
        }));
        let accepts = history.events().iter().filter(|event| matches!(event.action, Action::Accepted(_)));
        let commits = accepts.filter_map(|event| event.action.landing()?.commit.clone()).collect();
        Ok(Purged { proposal: self.listed(id)?, still_held_by: holders.into_iter().collect(), commits })
    }
}
