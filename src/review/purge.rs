//! Erasing a proposal's content for good.

use super::{Listed, Workspace};
use crate::base::error::Result;
use crate::queue::{Action, Channel, Proposal, Status};
use serde::Serialize;
use uuid::Uuid;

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
    /// Whether it holds text that a person wrote, and that no commit has.
    pub fn is_only_copy(&self, proposal: &Proposal) -> Result<bool> {
        let is_typed = matches!(proposal.channel, Channel::Capture | Channel::Edit);
        Ok(is_typed && !proposal.purged && self.queue.history(proposal.id)?.last_accept().is_none())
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
