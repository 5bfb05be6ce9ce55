//! Listing proposals, each with whether it still applies.

use std::collections::HashSet;

use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

use super::Workspace;
use super::assess::Assessment;
use crate::base::clock::{self, Time};
use crate::base::error::Result;
use crate::base::parallel;
pub use crate::queue::Sort;
use crate::queue::{Applies, Filter, Proposal, Status, Verdict};
use crate::source::View;
use crate::source::stamp::Stamper;

/// A proposal as every interface shows it.
#[derive(Clone, Debug)]
pub struct Listed {
    pub proposal: Proposal,
    /// Only while it is pending.
    pub applies: Option<Applies>,
    pub has_caution: bool,
}

impl Listed {
    pub(super) fn with_verdict(proposal: Proposal, verdict: &Verdict) -> Self {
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

    /// It is pending, and cannot be accepted as it is.
    pub fn is_blocked(&self) -> bool {
        matches!(self.applies, Some(Applies::Conflict | Applies::Invalid))
    }

    /// Whether it applies while it is pending, and else its status.
    pub fn state(&self) -> String {
        match self.applies {
            _ if self.proposal.contested => "contested".to_owned(),
            Some(applies) => applies.to_string(),
            None if self.proposal.is_automatic() => "accepted (auto)".to_owned(),
            None => self.proposal.status.to_string(),
        }
    }
}

/// Without judging whether it applies.
impl From<Proposal> for Listed {
    fn from(proposal: Proposal) -> Self {
        Self { proposal, applies: None, has_caution: false }
    }
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Listing {
    /// Before the limit.
    pub total_count: usize,
    pub proposals: Vec<Listed>,
}

impl Workspace {
    pub fn list(&self, filter: &Filter, sort: Sort, limit: Option<usize>) -> Result<Listing> {
        self.list_from(0, filter, sort, limit)
    }

    pub fn list_from(
        &self,
        offset: usize,
        filter: &Filter,
        sort: Sort,
        limit: Option<usize>,
    ) -> Result<Listing> {
        let (total_count, rows) = self.queue.page(filter, sort, offset, limit)?;
        Ok(Listing { total_count, proposals: self.judge(rows)? })
    }

    /// The one that comes after `id` in a listing.
    pub fn following(&self, id: uuid::Uuid, filter: &Filter, sort: Sort) -> Result<Option<uuid::Uuid>> {
        self.queue.following(id, filter, sort)
    }

    /// Changes whenever anything happens in the queue.
    pub fn pulse(&self) -> Result<i64> {
        self.queue.position()
    }

    /// Oldest first, without judging whether they apply.
    pub fn matching(&self, filter: &Filter) -> Result<Vec<Proposal>> {
        self.queue.proposals(filter)
    }

    /// One proposal as it is now.
    pub(crate) fn listed(&self, id: uuid::Uuid) -> Result<Listed> {
        let proposal = self.queue.proposal(id)?;
        let assessment = self.assess_if_pending(&View::new(&self.stash), &proposal)?;
        Ok(Listed::assessed(proposal, assessment.as_ref()))
    }

    /// Reading the content of a long listing would take most of its time, so that is done only after
    /// another program has written to the database.
    fn damaged_among(&self, rows: &[(Proposal, Verdict)]) -> Result<HashSet<uuid::Uuid>> {
        const ALWAYS_READ: usize = 200;
        if rows.len() <= ALWAYS_READ {
            return self.damaged(rows.iter().map(|(proposal, _)| proposal));
        }
        if self.queue.is_as_left() { Ok(HashSet::new()) } else { self.check_pending_content() }
    }

    /// Reads the content of every pending proposal, and forgets the verdicts on those that are damaged.
    pub(super) fn check_pending_content(&self) -> Result<HashSet<uuid::Uuid>> {
        let damaged = self.damaged(self.queue.proposals(&Filter::pending())?.iter())?;
        if !self.is_dry_run() || !damaged.is_empty() {
            // Only a cache.
            let _ = self.queue.write(|| {
                damaged.iter().try_for_each(|id| self.queue.remember_verdict(*id, &Verdict::default()))?;
                self.queue.note_as_left()
            });
        }
        Ok(damaged)
    }

    fn damaged<'a>(&self, proposals: impl Iterator<Item = &'a Proposal>) -> Result<HashSet<uuid::Uuid>> {
        let pending =
            proposals.filter(|proposal| proposal.status == Status::Pending).map(|proposal| proposal.id);
        self.queue.read(|| Ok(pending.filter(|id| !self.queue.is_intact(*id).unwrap_or(false)).collect()))
    }

    /// A remembered verdict stands while the files that it depends on are unchanged. They are looked
    /// at before any merge, so an edit in between is noticed the next time.
    fn judge(&self, mut rows: Vec<(Proposal, Verdict)>) -> Result<Vec<Listed>> {
        let damaged = self.damaged_among(&rows)?;
        rows.iter_mut()
            .filter(|(proposal, _)| damaged.contains(&proposal.id))
            .for_each(|(_, verdict)| verdict.applies = None);
        let stamper = Stamper::new(self.stash.root())?;
        let observed = parallel::map(&rows, |(proposal, verdict)| {
            let stamp = (proposal.status == Status::Pending).then(|| stamper.stamp(verdict.watched()))?;
            let is_fresh = verdict.applies.is_some() && stamp.is_some() && stamp == verdict.stamp;
            (!is_fresh).then(|| (stamp, stamper.content(verdict.watched())))
        });
        let view = View::new(&self.stash);
        let mut listed = Vec::with_capacity(rows.len());
        let mut changed = Vec::new();
        for ((proposal, mut verdict), observed) in rows.into_iter().zip(observed) {
            if let Some((stamp, seen)) = observed {
                let known = verdict.clone();
                if verdict.applies.is_none() || seen.is_none() || seen != verdict.seen {
                    self.assess(&view, &proposal)?.enter_in(&mut verdict);
                }
                (verdict.stamp, verdict.seen) = (stamp, seen);
                changed.extend((known != verdict).then(|| (proposal.id, verdict.clone())));
            }
            listed.push(Listed::with_verdict(proposal, &verdict));
        }
        if !changed.is_empty() && !self.is_dry_run() {
            // Only a cache: a listing does not fail for want of room to keep it.
            let _ = self.queue.write(|| {
                changed.iter().try_for_each(|(id, verdict)| self.queue.remember_verdict(*id, verdict))
            });
        }
        Ok(listed)
    }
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
        for (key, text) in
            [("sourceRun", proposal.run.as_ref()), ("commit", proposal.commit.as_ref()), ("heldReason", held)]
        {
            text.map(|text| map.serialize_entry(key, text)).transpose()?;
        }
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
