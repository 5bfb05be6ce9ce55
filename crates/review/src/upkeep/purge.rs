//! Erasing a proposal's content for good.

use serde::Serialize;
use uuid::Uuid;

use renga_core::Reader;
use renga_core::error::Result;
use renga_core::git::CommitId;
use renga_core::proposal::listing::{Listed, listed_by_id};
use renga_core::queue::{Action, Channel, Proposal, Status};
use renga_search::Searcher;

use crate::decider::Decider;

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Purged {
    pub proposal: Listed,
    /// Other proposals that hold some of the same content: as their base, or as an edit of it.
    pub still_held_by: Vec<Uuid>,
    /// Commits that have the content, which only rewriting git's history removes.
    pub commits: Vec<CommitId>,
}

/// Whether a proposal holds text that a person wrote and that no commit has.
pub fn is_only_copy(reader: &Reader, proposal: &Proposal) -> Result<bool> {
    let is_typed = matches!(proposal.channel, Channel::Capture | Channel::Edit);
    Ok(is_typed && !proposal.purged && reader.queue.history(proposal.id)?.last_accept().is_none())
}

/// Erases a proposal's content and free text for good, and keeps the record that it existed.
pub fn purge(decider: &Decider, proposal: &Proposal) -> Result<Purged> {
    let _lock = decider.lock()?;
    let id = proposal.id;
    let mut holders = decider.queue.write(|| {
        let current = decider.queue.proposal(id)?;
        let steps = [
            (current.status == Status::Pending, Action::Rejected { reason: "purged".to_owned() }),
            (!current.purged, Action::Purged),
            (!current.erased, Action::Erased),
        ];
        steps
            .into_iter()
            .filter(|(is_due, _)| *is_due)
            .try_for_each(|(_, action)| decider.record(id, action))?;
        decider.recorder.erase(id)
    })?;
    if !decider.is_dry_run() {
        Searcher::of(decider).forget()?;
    }
    decider.recorder.scrub()?;
    let history = decider.queue.history(id)?;
    let relatives = history.events().iter().filter_map(|event| match &event.action {
        Action::Submitted(submission) => submission.supersedes,
        Action::Superseded { successor } => Some(*successor),
        _ => None,
    });
    holders.extend(relatives.filter(|id| {
        decider.queue.find(*id).is_ok_and(|found| found.is_some_and(|relative| !relative.erased))
    }));
    let accepts = history.events().iter().filter(|event| matches!(event.action, Action::Accepted(_)));
    let commits = accepts.filter_map(|event| event.action.landing()?.commit).collect();
    Ok(Purged { proposal: listed_by_id(decider, id)?, still_held_by: holders.into_iter().collect(), commits })
}
