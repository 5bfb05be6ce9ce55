//! Listing proposals, each with whether it still applies.

use std::collections::HashSet;

use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

use super::assess::{Assessment, assess_if_pending, assess_proposal};
use crate::Reader;
use crate::clock::{self, Time};
use crate::error::Result;
use crate::queue::{Applies, Filter, Proposal, Status, Verdict};
use crate::stash::View;
use crate::stash::stamp::Stamper;
use crate::system::parallel;

pub use crate::queue::Sort;

/// A proposal as every interface shows it.
#[derive(Clone, Debug)]
pub struct Listed {
    pub proposal: Proposal,
    /// Only while it is pending.
    pub applies: Option<Applies>,
    pub has_caution: bool,
}

impl Listed {
    pub(crate) fn with_verdict(proposal: Proposal, verdict: &Verdict) -> Self {
        match proposal.status {
            Status::Pending => Self { proposal, applies: verdict.applies, has_caution: verdict.has_caution },
            _ => proposal.into(),
        }
    }

    pub fn assessed(proposal: Proposal, assessment: Option<&Assessment>) -> Self {
        let mut verdict = Verdict::default();
        assessment.inspect(|assessment| assessment.enter_in(&mut verdict));
        Self::with_verdict(proposal, &verdict)
    }

    /// Whether it is pending and cannot be accepted as it is.
    pub fn is_blocked(&self) -> bool {
        matches!(self.applies, Some(Applies::Conflict | Applies::Invalid))
    }

    /// The verbs for its two decisions: "accept" and "reject", or "keep" and "revert" for a contested
    /// change that is live.
    pub fn verbs(&self) -> [&'static str; 2] {
        let is_live = self.proposal.contested && self.applies == Some(Applies::AlreadyApplied);
        if is_live { ["keep", "revert"] } else { ["accept", "reject"] }
    }

    /// The state to display: "contested", or how it applies if it is pending, or else its status.
    pub fn state(&self) -> String {
        match self.applies {
            _ if self.proposal.contested => "contested".to_owned(),
            Some(applies) => applies.to_string(),
            None if self.proposal.is_automatic() => "accepted (auto)".to_owned(),
            None => self.proposal.status.to_string(),
        }
    }
}

/// Lists a proposal without checking whether it applies.
impl From<Proposal> for Listed {
    fn from(proposal: Proposal) -> Self {
        Self { proposal, applies: None, has_caution: false }
    }
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Listing {
    /// How many proposals match, ignoring the offset and the limit.
    pub total_count: usize,
    pub proposals: Vec<Listed>,
}

pub fn list_proposals(reader: &Reader, filter: &Filter, sort: Sort, limit: Option<usize>) -> Result<Listing> {
    list_from(reader, 0, filter, sort, limit)
}

pub fn list_from(
    reader: &Reader,
    offset: usize,
    filter: &Filter,
    sort: Sort,
    limit: Option<usize>,
) -> Result<Listing> {
    let (total_count, rows) = reader.queue.page(filter, sort, offset, limit)?;
    Ok(Listing { total_count, proposals: with_verdicts(reader, rows)? })
}

/// The id of the proposal that comes after `id` in a listing.
pub fn next_in_listing(
    reader: &Reader,
    id: uuid::Uuid,
    filter: &Filter,
    sort: Sort,
) -> Result<Option<uuid::Uuid>> {
    reader.queue.following(id, filter, sort)
}

/// A counter that grows with every event in the queue.
pub fn queue_position(reader: &Reader) -> Result<i64> {
    reader.queue.position()
}

/// The proposals that match `filter`, oldest first, without checking whether they apply.
pub fn matching_proposals(reader: &Reader, filter: &Filter) -> Result<Vec<Proposal>> {
    reader.queue.proposals(filter)
}

/// One proposal as it is now.
pub fn listed_by_id(reader: &Reader, id: uuid::Uuid) -> Result<Listed> {
    let proposal = reader.queue.proposal(id)?;
    let assessment = assess_if_pending(reader, &View::new(&reader.stash), &proposal)?;
    Ok(Listed::assessed(proposal, assessment.as_ref()))
}

/// The ids of pending proposals whose stored content is damaged. The check would dominate a long
/// listing, so there it runs only if another program has written to the database.
fn damaged_among(reader: &Reader, rows: &[(Proposal, Verdict)]) -> Result<HashSet<uuid::Uuid>> {
    const ALWAYS_READ: usize = 200;
    if rows.len() <= ALWAYS_READ {
        return damaged_proposals(reader, rows.iter().map(|(proposal, _)| proposal));
    }
    if reader.queue.is_unchanged_by_others() { Ok(HashSet::new()) } else { check_pending_content(reader) }
}

/// Reads the content of every pending proposal, and forgets the verdicts on those that are damaged.
pub fn check_pending_content(reader: &Reader) -> Result<HashSet<uuid::Uuid>> {
    let damaged = damaged_proposals(reader, reader.queue.proposals(&Filter::pending())?.iter())?;
    if !reader.is_dry_run() || !damaged.is_empty() {
        // This is only a cache, so a failed write is ignored.
        let _ = reader.queue.write(|| {
            damaged.iter().try_for_each(|id| reader.queue.remember_verdict(*id, &Verdict::default()))?;
            reader.queue.note_file_state()
        });
    }
    Ok(damaged)
}

fn damaged_proposals<'a>(
    reader: &Reader,
    proposals: impl Iterator<Item = &'a Proposal>,
) -> Result<HashSet<uuid::Uuid>> {
    let pending = proposals.filter(|proposal| proposal.status == Status::Pending).map(|proposal| proposal.id);
    reader.queue.read(|| Ok(pending.filter(|id| !reader.queue.is_intact(*id).unwrap_or(false)).collect()))
}

/// Adds to each proposal whether it applies. A cached verdict is reused while the files that it depends
/// on are unchanged. They are stamped before the merge, so an edit in between is noticed next time.
fn with_verdicts(reader: &Reader, mut rows: Vec<(Proposal, Verdict)>) -> Result<Vec<Listed>> {
    let damaged = damaged_among(reader, &rows)?;
    rows.iter_mut()
        .filter(|(proposal, _)| damaged.contains(&proposal.id))
        .for_each(|(_, verdict)| verdict.applies = None);
    let stamper = Stamper::new(reader.stash.root())?;
    let observed = parallel::map(&rows, |(proposal, verdict)| {
        let stamp = (proposal.status == Status::Pending).then(|| stamper.stamp(verdict.watched()))?;
        let is_fresh = verdict.applies.is_some() && stamp.is_some() && stamp == verdict.stamp;
        (!is_fresh).then(|| (stamp, stamper.content(verdict.watched())))
    });
    let view = View::new(&reader.stash);
    let mut listed = Vec::with_capacity(rows.len());
    let mut changed = Vec::new();
    for ((proposal, mut verdict), observed) in rows.into_iter().zip(observed) {
        if let Some((stamp, seen)) = observed {
            let known = verdict.clone();
            if verdict.applies.is_none() || seen.is_none() || seen != verdict.seen {
                assess_proposal(reader, &view, &proposal)?.enter_in(&mut verdict);
            }
            (verdict.stamp, verdict.seen) = (stamp, seen);
            changed.extend((known != verdict).then(|| (proposal.id, verdict.clone())));
        }
        listed.push(Listed::with_verdict(proposal, &verdict));
    }
    if !changed.is_empty() && !reader.is_dry_run() {
        // This is only a cache, so a full disk must not fail the listing.
        let _ = reader.queue.write(|| {
            changed.iter().try_for_each(|(id, verdict)| reader.queue.remember_verdict(*id, verdict))
        });
    }
    Ok(listed)
}

#[derive(Serialize)]
struct Moment(#[serde(serialize_with = "clock::serialize")] Time);

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Review<'a> {
    outcome: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<&'a str>,
    decided_at: Moment,
    automatic: bool,
}

impl Serialize for Listed {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let proposal = &self.proposal;
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("id", &proposal.id)?;
        map.serialize_entry("ref", proposal.asset.as_str())?;
        map.serialize_entry("status", &proposal.status)?;
        map.serialize_entry("source", &proposal.generator)?;
        map.serialize_entry("confidence", &proposal.confidence)?;
        map.serialize_entry("reason", &proposal.reason)?;
        map.serialize_entry("createdAt", &Moment(proposal.created_at))?;
        map.serialize_entry("updatedAt", &Moment(proposal.updated_at))?;
        map.serialize_entry("size", &proposal.size)?;
        if let Some(applies) = self.applies {
            map.serialize_entry("applies", &applies)?;
        }
        let held = proposal.note.as_ref().filter(|_| proposal.status == Status::Pending);
        proposal.run.as_ref().map(|run| map.serialize_entry("sourceRun", run)).transpose()?;
        proposal.commit.map(|commit| map.serialize_entry("commit", &commit)).transpose()?;
        held.map(|reason| map.serialize_entry("heldReason", reason)).transpose()?;
        for (key, is_set) in
            [("caution", self.has_caution), ("contested", proposal.contested), ("purged", proposal.purged)]
        {
            is_set.then(|| map.serialize_entry(key, &true)).transpose()?;
        }
        if proposal.status != Status::Pending {
            let review = Review {
                outcome: proposal.status,
                reason: proposal.note.as_deref(),
                decided_at: Moment(proposal.updated_at),
                automatic: proposal.is_automatic(),
            };
            map.serialize_entry("review", &review)?;
        }
        map.end()
    }
}

pub fn pending_count(reader: &Reader) -> Result<usize> {
    reader.queue.count(&Filter::pending())
}
