//! Which committed changes to assets no decision accounts for.
//!
//! Content is the only evidence. A squash or a rebase keeps it, and a trailer cannot forge it.

mod replay;
mod steps;

use std::cell::OnceCell;
use std::collections::HashMap;

use gix::ObjectId;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use renga_core::Reader;
use renga_core::asset::{AssetRef, File, SKILL_FILE, path};
use renga_core::clock::{self, Time};
use renga_core::error::Result;
use renga_core::git::log::Walk;
use renga_core::git::{Checkout, Difference, Entry, Repo, Trees};
use renga_core::layout::Layout;
use renga_core::queue::Proposal;
use renga_core::settings::Policy;

use self::replay::{can_lead_to, is_unbroken};
use self::steps::{Range, all_writes, steps_on, usable};
use super::inventory::Stashes;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct OutsideChange {
    #[serde(rename = "ref")]
    pub asset: String,
    /// From the repository's root.
    pub path: String,
}

/// The files of assets that differ between `since` and HEAD in ways that nobody accepted.
/// With a `policy`, an automatic accept counts only if that policy allows it.
pub(crate) fn unreviewed_changes(
    reader: &Reader,
    checkout: &Checkout,
    layout: &Layout,
    since: ObjectId,
    policy: Option<&Policy>,
) -> Result<Vec<OutsideChange>> {
    let old = Trees::of(checkout.repo, Some(since))?;
    let since_time = checkout.repo.time_of(since)?;
    let mut reviewed: HashMap<String, (bool, String)> = HashMap::new();
    // A symlink can make one file part of two assets, and either may account for it.
    let mut judge = |inside: String, is_reviewed: bool, asset: String| {
        reviewed.entry(inside).and_modify(|(known, _)| *known |= is_reviewed).or_insert((is_reviewed, asset));
    };
    let mut changed: HashMap<AssetRef, HashMap<String, Difference>> = HashMap::new();
    let (stash, stashes) = (&reader.stash, OnceCell::new());
    let own = (String::new(), stash.prefix().to_owned());
    for (name, home) in [own].into_iter().chain(checkout.linked_places(layout)) {
        for (inside, before, after) in old.changes(&checkout.trees, &home)? {
            let is_anothers =
                || stashes.get_or_init(|| Stashes::among(checkout.tracked())).is_anothers(stash, &inside);
            let Some(path) =
                path::moved(&inside, &home, &name).filter(|_| !name.is_empty() || !is_anothers())
            else {
                continue;
            };
            let is_skill = |folder: &str| {
                let folder = path::moved(folder, &name, &home).unwrap_or_else(|| stash.in_repository(folder));
                let children = |trees: &Trees| {
                    trees.entry(&folder).and_then(|entry| trees.children(entry)).unwrap_or_default()
                };
                [&old, &checkout.trees]
                    .into_iter()
                    .any(|trees| children(trees).keys().any(|name| name.eq_ignore_ascii_case(SKILL_FILE)))
            };
            let is_link = [before, after].iter().flatten().any(|entry| !entry.is_file());
            match layout.owning(&path, is_skill) {
                None if (is_link && layout.reaches(&path)) || layout.is_among_assets(&path) => {
                    // Taking a stray copy away needs no review.
                    judge(inside, after.is_none() && !is_link, path)
                }
                None => {}
                Some(asset) if is_link => judge(inside, false, asset.into()),
                Some(asset) => drop(changed.entry(asset).or_default().insert(path, (inside, before, after))),
            }
        }
    }
    let mut steps = HashMap::new();
    for asset in changed.keys() {
        steps.insert(asset, steps_on(reader, asset, policy)?);
    }
    let oldest = steps.values().flatten().map(|step| clock::days_before(step.at, 1)).min();
    let walk = |tip: Option<ObjectId>| checkout.repo.walk(oldest.and(tip), oldest);
    let range = Range { since: since_time, past: walk(Some(since))?, whole: walk(checkout.head)? };
    for (asset, files) in &changed {
        let steps = usable(&steps[asset], &range, |path| files.contains_key(path));
        for (path, (inside, before, after)) in files {
            let file = |entry: &Option<Entry>| {
                entry.map(|entry| committed_file(reader, checkout, inside, entry)).transpose()
            };
            let on_file: Vec<_> = steps.iter().filter_map(|step| Some((step.at, step.file(path)?))).collect();
            let (start, end) = (file(before)?, file(after)?);
            // The order of a list depends on that of its decisions, those that were undone included.
            let is_replayed = asset.is_instruction()
                && is_unbroken(start.as_ref(), end.as_ref(), &all_writes(reader, asset, policy)?);
            judge(
                inside.clone(),
                is_replayed || can_lead_to(reader, asset, start, end, &on_file, since_time),
                asset.to_string(),
            );
        }
    }
    let outside = reviewed.into_iter().filter(|(_, (is_reviewed, _))| !is_reviewed);
    let mut outside: Vec<_> = outside.map(|(path, (_, asset))| OutsideChange { asset, path }).collect();
    outside.sort();
    Ok(outside)
}

/// The content of a committed file. A git-lfs pointer names its content by SHA-256, as the queue
/// does, so it is resolved from the queue, with no git-lfs and no download.
fn committed_file(reader: &Reader, checkout: &Checkout, path: &str, entry: Entry) -> Result<File> {
    let stored = checkout.repo.blob(entry.id)?;
    let pointer = std::str::from_utf8(&stored)
        .ok()
        .filter(|text| text.starts_with("version https://git-lfs.github.com/spec/"));
    match pointer
        .and_then(|text| text.lines().find_map(|line| line.strip_prefix("oid sha256:")?.parse().ok()))
    {
        Some(digest) => {
            Ok(File::new(reader.queue.get(digest)?.unwrap_or(stored), entry == Entry::file(entry.id, true)))
        }
        None => checkout.checked_out(path, entry),
    }
}

/// The proposals in `accepted` whose commit is in the history `here` and on no remote branch.
pub fn unpushed(
    repo: &Repo,
    remote_tips: &[gix::ObjectId],
    since: Time,
    here: &Walk,
    accepted: &[Proposal],
) -> Result<Vec<Uuid>> {
    let pushed = repo.walk(remote_tips.iter().copied(), Some(since))?.proposals;
    Ok(accepted
        .iter()
        .map(|proposal| proposal.id)
        .filter(|id| here.proposals.contains_key(id) && !pushed.contains_key(id))
        .collect())
}
