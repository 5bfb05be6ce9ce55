//! What waits, what landed by itself, and what went around the queue.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::presence::unpushed;
use super::team::SYNCED_TO;
use super::unreviewed::OutsideChange;
use super::{Listed, Workspace};
use crate::asset::{AssetRef, SKILL_FILE, path};
use crate::base::clock::{self, Time};
use crate::base::error::Result;
use crate::config::POLICY_FILE;
use crate::queue::Applies;
use crate::queue::{Channel, Filter, Proposal, Status};
use crate::source::git::Checkout;
use crate::source::scan;

/// "Soon" for an expiry, and "lately" for an automatic accept.
pub const WEEK: u32 = 7;
/// How far back history is compared with the queue.
pub const HISTORY_DAYS: u32 = 30;

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Overview {
    pub stash_dir: std::path::PathBuf,
    pub branch: Option<String>,
    pub pending: usize,
    pub oldest_pending_at: Option<Time>,
    pub contested: Vec<Listed>,
    pub expiring_soon: Vec<Listed>,
    /// Since a person was last told.
    pub expired: Vec<Listed>,
    /// A person's own edits that wait in this clone's queue, and are nowhere else.
    pub only_here: Vec<Listed>,
    pub auto_accepted: Vec<Listed>,
    pub paused_generators: BTreeSet<String>,
    /// Changed outside the queue, and not committed.
    pub uncommitted: Vec<OutsideChange>,
    /// Committed outside the queue.
    pub unreviewed: Vec<OutsideChange>,
    /// Accepted, but on another branch or in a commit that this clone lacks.
    pub not_on_branch: Vec<Listed>,
    /// Reverted or rejected elsewhere, and live here.
    pub still_live: Vec<Listed>,
    /// Accepted here in a commit that no remote is known to have.
    pub unpushed: Vec<Listed>,
    /// Accepts and reverts since the last sync, which CI does not know of yet.
    pub unsynced: usize,
}

/// What history shows, kept until a commit, a decision or a new day could change it.
#[derive(Default, Serialize, Deserialize)]
struct Comparison {
    key: String,
    unreviewed: Vec<OutsideChange>,
    absent: Vec<Uuid>,
    lingering: Vec<Uuid>,
    unpushed: Vec<Uuid>,
    unsynced: usize,
}

impl Workspace {
    pub fn pending_count(&self) -> Result<usize> {
        self.queue.count(&Filter::pending())
    }

    pub fn oldest_pending(&self) -> Result<Option<Time>> {
        self.queue.oldest_pending()
    }

    pub fn status(&self) -> Result<Overview> {
        let repo = self.repo()?;
        let checkout = Checkout::read(repo)?;
        let listed = |proposals: Vec<Proposal>| proposals.into_iter().map(Listed::from).collect::<Vec<_>>();
        let select = |filter: Filter| self.queue.proposals(&filter).map(listed);
        let by_id =
            |ids: &[Uuid]| ids.iter().map(|id| self.queue.proposal(*id)).collect::<Result<_>>().map(listed);
        let comparison = self.compare_history(&checkout)?;
        let mut auto_accepted = select(Filter {
            auto_accepted_since: Some(clock::days_before(self.now, WEEK)),
            ..Filter::default()
        })?;
        auto_accepted.retain(|listed| listed.proposal.is_automatic());
        Ok(Overview {
            stash_dir: self.stash.root().to_owned(),
            branch: repo.branch()?.map(|branch| branch.trim_start_matches("refs/heads/").to_owned()),
            pending: self.pending_count()?,
            oldest_pending_at: self.oldest_pending()?,
            contested: select(Filter { contested: true, ..Filter::default() })?,
            expiring_soon: listed(self.expiring_within(WEEK)?),
            expired: self.newly_expired()?,
            only_here: listed(self.only_here()?),
            auto_accepted,
            paused_generators: self.pausing()?.into_iter().map(|proposal| proposal.generator).collect(),
            uncommitted: self
                .uncommitted(&checkout)?
                .into_iter()
                .map(|(asset, path)| OutsideChange { asset: asset.into(), path })
                .collect(),
            not_on_branch: by_id(&comparison.absent)?,
            still_live: by_id(&comparison.lingering)?,
            unpushed: by_id(&comparison.unpushed)?,
            unreviewed: comparison.unreviewed,
            unsynced: comparison.unsynced,
        })
    }

    /// A skill that is a link out of the repository has nothing to commit.
    pub(crate) fn has_uncommitted(&self, asset: &AssetRef) -> Result<bool> {
        let checkout = Checkout::read(self.repo()?)?;
        checkout.scope_of(asset).map_or(Ok(false), |scope| Ok(!checkout.uncommitted(&scope)?.is_empty()))
    }

    /// Each uncommitted file of an asset, by its path in the repository.
    pub(super) fn uncommitted(&self, checkout: &Checkout) -> Result<Vec<(AssetRef, String)>> {
        let is_skill = |folder: &str| {
            let committed = checkout.trees.entry(&self.stash.in_repository(&path::join(folder, SKILL_FILE)));
            scan::skill_file_in(&self.stash.root().join(folder)).is_some()
                || committed.is_ok_and(|entry| entry.is_some())
        };
        let mut files = Vec::new();
        for (name, home) in checkout.homes() {
            for inside in checkout.uncommitted(&home)? {
                // With a slash after it, a link to a skill is in that skill.
                let path = format!("{name}{}", &inside[home.len()..]);
                let asset = AssetRef::owning(&path, is_skill)
                    .or_else(|| AssetRef::owning(&format!("{path}/"), is_skill).filter(AssetRef::is_skill));
                files.extend(asset.map(|asset| (asset, inside)));
            }
        }
        files.sort();
        files.dedup_by(|a, b| a.1 == b.1);
        Ok(files)
    }

    fn compare_history(&self, checkout: &Checkout) -> Result<Comparison> {
        let (repo, Some(head)) = (checkout.repo, checkout.head) else {
            return Ok(Comparison::default());
        };
        let remote_tips = if self.is_shared()? { Some(repo.remote_tips()?) } else { None };
        let (position, synced_to) = (self.queue.position()?, self.queue.note(SYNCED_TO)?);
        let key = format!("{head} {} {remote_tips:?} {synced_to:?}", self.now.date_naive());
        if let Some(known) = self.queue.cache::<Comparison>().filter(|known| known.key == key) {
            return Ok(known);
        }
        let since = clock::days_before(self.now, HISTORY_DAYS);
        let baseline = repo.baseline(head, since, &self.stash.in_repository(POLICY_FILE))?;
        let mut accepted = self
            .queue
            .proposals(&Filter { updated_since: Some(since), ..Filter::with_status(Status::Accepted) })?;
        accepted.retain(|proposal| proposal.channel != Channel::Akm || proposal.commit.is_some());
        let here = repo.walk(Some(head), Some(since))?;
        let mut unreviewed = self.unreviewed(checkout, baseline, None)?;
        let lingering = self.lingering(since, &unreviewed)?;
        // A file that is exactly as such a proposal left it did go through the queue.
        for proposal in &lingering {
            let undo = self.assess_undo(proposal, &self.queue.history(proposal.id)?)?;
            let paths = undo.change().paths().filter(|_| undo.applies == Applies::Clean);
            let explained: Vec<String> = paths.map(|path| self.stash.in_repository(path)).collect();
            unreviewed.retain(|change| !explained.contains(&change.path));
        }
        let comparison = Comparison {
            key,
            unsynced: synced_to.map_or(Ok(0), |position| self.landings_after(position))?,
            unreviewed,
            lingering: lingering.iter().map(|proposal| proposal.id).collect(),
            absent: self.absent_from(&here, &accepted)?.iter().map(|proposal| proposal.id).collect(),
            unpushed: remote_tips
                .map_or(Ok(Vec::new()), |tips| unpushed(repo, &tips, since, &here, &accepted))?,
        };
        if !self.is_dry_run() {
            // Only a cache.
            let _ = self.queue.set_cache(position, &comparison);
        }
        Ok(comparison)
    }
}
