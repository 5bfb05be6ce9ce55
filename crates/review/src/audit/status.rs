//! `renga status`: what is pending, what was accepted automatically, and what bypassed the queue.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use renga_core::Reader;
use renga_core::asset::{AssetRef, Digest};
use renga_core::clock::{self, Time};
use renga_core::error::Result;
use renga_core::git::Checkout;
use renga_core::layout::Pattern;
use renga_core::proposal::listing::{Listed, pending_count};
use renga_core::queue::{Applies, Channel, Filter, Generator, Proposal, Status};
use renga_core::settings::POLICY_FILE;

use super::inventory::{Inventory, take_inventory};
use super::presence::{absent_from, assess_undo, still_live};
use super::sync_state::{SYNCED_TO, is_shared, landings_after, only_here};
use super::unreviewed::{OutsideChange, unpushed, unreviewed_changes};
use crate::decide::auto::pausing_reverts;
use crate::upkeep::expire::{expiring_within, newly_expired};

/// The window, in days, for upcoming expiries and for recent automatic accepts.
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
    /// Expired since expiries were last reported.
    pub expired: Vec<Listed>,
    /// A person's own edits that wait in this clone's queue, and are nowhere else.
    pub only_here: Vec<Listed>,
    pub auto_accepted: Vec<Listed>,
    pub paused_generators: BTreeSet<Generator>,
    /// Changed outside the queue, and not committed.
    pub uncommitted: Vec<OutsideChange>,
    /// The files that an agent would load and the layout does not cover, from the repository's root.
    pub uncovered: BTreeSet<String>,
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

/// The result of comparing git's history with the queue. It is cached until a commit, a decision or
/// a new day could change it.
#[derive(Default, Serialize, Deserialize)]
struct Comparison {
    key: String,
    unreviewed: Vec<OutsideChange>,
    absent: Vec<Uuid>,
    lingering: Vec<Uuid>,
    unpushed: Vec<Uuid>,
    unsynced: usize,
}

pub fn stash_overview(reader: &Reader) -> Result<Overview> {
    let repo = reader.repo()?;
    let checkout = Checkout::read(repo)?;
    let listed = |proposals: Vec<Proposal>| proposals.into_iter().map(Listed::from).collect::<Vec<_>>();
    let select = |filter: Filter| reader.queue.proposals(&filter).map(listed);
    let by_id =
        |ids: &[Uuid]| ids.iter().map(|id| reader.queue.proposal(*id)).collect::<Result<_>>().map(listed);
    let comparison = compare_history(reader, &checkout)?;
    let Inventory { edits, uncovered } = take_inventory(&checkout)?;
    let mut auto_accepted = select(Filter {
        auto_accepted_since: Some(clock::days_before(reader.now, WEEK)),
        ..Filter::default()
    })?;
    auto_accepted.retain(|listed| listed.proposal.is_automatic());
    Ok(Overview {
        stash_dir: reader.stash.root().to_owned(),
        branch: repo.branch()?.map(|branch| branch.trim_start_matches("refs/heads/").to_owned()),
        pending: pending_count(reader)?,
        oldest_pending_at: reader.queue.oldest_pending()?,
        contested: select(Filter { contested: true, ..Filter::default() })?,
        expiring_soon: listed(expiring_within(reader, WEEK)?),
        expired: newly_expired(reader)?,
        only_here: listed(only_here(reader)?),
        auto_accepted,
        paused_generators: pausing_reverts(reader)?.into_iter().map(|proposal| proposal.generator).collect(),
        uncovered,
        uncommitted: edits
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

/// Whether an asset has uncommitted changes. One that links out of the repository never has.
pub fn has_uncommitted(reader: &Reader, asset: &AssetRef) -> Result<bool> {
    let checkout = Checkout::read(reader.repo()?)?;
    checkout.scope_of(asset).map_or(Ok(false), |scope| Ok(!checkout.uncommitted(&scope)?.is_empty()))
}

fn compare_history(reader: &Reader, checkout: &Checkout) -> Result<Comparison> {
    let (repo, Some(head)) = (checkout.repo, checkout.head) else {
        return Ok(Comparison::default());
    };
    let remote_tips = if is_shared(reader)? { Some(repo.remote_tips()?) } else { None };
    let (position, synced_to) = (reader.queue.position()?, reader.queue.note(SYNCED_TO)?);
    let layout = Digest::of_parts(
        reader
            .policy
            .layout
            .entries()
            .iter()
            .flat_map(|(key, patterns)| patterns.iter().map(Pattern::as_str).chain([*key])),
    );
    let key = format!("{head} {} {remote_tips:?} {synced_to:?} {}", reader.now.date_naive(), layout.key());
    if let Some(known) = reader.queue.cache::<Comparison>().filter(|known| known.key == key) {
        return Ok(known);
    }
    let since = clock::days_before(reader.now, HISTORY_DAYS);
    let baseline = repo.baseline(head, since, &reader.stash.in_repository(POLICY_FILE))?;
    let mut accepted = reader
        .queue
        .proposals(&Filter { updated_since: Some(since), ..Filter::with_status(Status::Accepted) })?;
    accepted.retain(|proposal| proposal.channel != Channel::Akm || proposal.commit.is_some());
    let here = repo.walk(Some(head), Some(since))?;
    let mut unreviewed = unreviewed_changes(reader, checkout, &reader.policy.layout, baseline, None)?;
    let lingering = still_live(reader, since, &unreviewed)?;
    // A file that is exactly as such a proposal left it did go through the queue.
    for proposal in &lingering {
        let undo = assess_undo(reader, proposal, &reader.queue.history(proposal.id)?)?;
        let paths = undo.change().paths().filter(|_| undo.applies == Applies::Clean);
        let explained: Vec<String> = paths.map(|path| reader.stash.in_repository(path)).collect();
        unreviewed.retain(|change| !explained.contains(&change.path));
    }
    let comparison = Comparison {
        key,
        unsynced: synced_to.map_or(Ok(0), |position| landings_after(reader, position))?,
        unreviewed,
        lingering: lingering.iter().map(|proposal| proposal.id).collect(),
        absent: absent_from(reader, &here, &accepted)?.iter().map(|proposal| proposal.id).collect(),
        unpushed: remote_tips
            .map_or(Ok(Vec::new()), |tips| unpushed(repo, &tips, since, &here, &accepted))?,
    };
    if !reader.is_dry_run() {
        // It is only a cache, so a failure to save it is ignored.
        let _ = reader.queue.set_cache(position, &comparison);
    }
    Ok(comparison)
}
