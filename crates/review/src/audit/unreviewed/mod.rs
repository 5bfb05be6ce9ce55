//! Which committed changes to assets no decision accounts for.
//!
//! Content is the only evidence. A squash or a rebase keeps it, and a trailer cannot forge it.

mod replay;
mod steps;

use std::collections::HashMap;

use gix::ObjectId;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use renga_core::Reader;
use renga_core::asset::{AssetRef, AssetType, File, SKILL_FILE, path};
use renga_core::clock::{self, Time};
use renga_core::error::Result;
use renga_core::git::log::Walk;
use renga_core::git::{Checkout, Difference, Entry, Repo, Trees};
use renga_core::queue::Proposal;
use renga_core::settings::Policy;

use self::replay::can_lead_to;
use self::steps::{Range, steps_on, usable};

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
    for (name, home) in checkout.homes() {
        for (inside, before, after) in old.changes(&checkout.trees, &home)? {
            let path = format!("{name}{}", &inside[home.len()..]);
            let is_skill = |folder: &str| {
                let folder = format!("{home}{}", folder.get(name.len()..).unwrap_or_default());
                let children = |trees: &Trees| {
                    trees.entry(&folder).and_then(|entry| trees.children(entry)).unwrap_or_default()
                };
                [&old, &checkout.trees]
                    .into_iter()
                    .any(|trees| children(trees).keys().any(|name| name.eq_ignore_ascii_case(SKILL_FILE)))
            };
            let is_link = [before, after].iter().flatten().any(|entry| !entry.is_file());
            match AssetRef::owning(&path, is_skill) {
                None if is_link || is_loadable(&path) => judge(inside, false, path),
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
            judge(
                inside.clone(),
                can_lead_to(reader, file(before)?, file(after)?, &on_file, since_time),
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

/// Whether an agent might load this file although no ref can name it, as in a hidden folder.
fn is_loadable(path: &str) -> bool {
    let lower = path.to_ascii_lowercase();
    let in_skills = path::below(path, AssetType::Skill.folder()).is_some();
    if in_skills { lower.ends_with("/skill.md") } else { lower.ends_with(".md") }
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
