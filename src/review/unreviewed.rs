//! Which committed changes to assets no decision accounts for.
//!
//! Content is the only evidence. A squash or a rebase keeps it, and a trailer cannot forge it.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap, HashSet};

use gix::ObjectId;
use serde::{Deserialize, Serialize};

use super::Workspace;
use super::auto::objection;
use crate::asset::{AssetRef, AssetType, File, SKILL_FILE, path};
use crate::base::clock::Time;
use crate::base::error::Result;
use crate::change::{FileChange, diff, endings, merge};
use crate::config::Policy;
use crate::queue::{Filter, StoredChange, StoredFile};
use crate::source::git::{Checkout, Entry, Trees};

/// How many merged versions of one file are tried before it counts as unreviewed.
const MOST_VERSIONS: usize = 500;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct OutsideChange {
    #[serde(rename = "ref")]
    pub asset: String,
    /// From the repository's root.
    pub path: String,
}

/// What one accept or revert did to one file.
struct Step {
    at: Time,
    file: StoredChange,
}

impl Workspace {
    /// The files of assets that differ between `since` and HEAD in ways that nobody accepted.
    /// With a `policy`, an automatic accept counts only if that policy allows it.
    pub(super) fn unreviewed(
        &self,
        checkout: &Checkout,
        since: ObjectId,
        policy: Option<&Policy>,
    ) -> Result<Vec<OutsideChange>> {
        let old = Trees::of(checkout.repo, Some(since))?;
        let since_time = checkout.repo.time_of(since)?;
        let mut steps: HashMap<AssetRef, HashMap<String, Vec<Step>>> = HashMap::new();
        let mut reviewed: HashMap<String, (bool, String)> = HashMap::new();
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
                let (is_reviewed, asset) = match asset_of(&path, is_skill) {
                    None if is_link || is_loadable(&path) => (false, path),
                    None => continue,
                    Some(asset) if is_link => (false, asset.into()),
                    Some(asset) => {
                        if !steps.contains_key(&asset) {
                            steps.insert(asset.clone(), self.steps_on(&asset, policy)?);
                        }
                        let file = |entry: Option<Entry>| {
                            entry.map(|entry| checkout.checked_out(&inside, entry)).transpose()
                        };
                        let steps = steps[&asset].get(&path).map_or(&[][..], Vec::as_slice);
                        (self.leads(file(before)?, file(after)?, steps, since_time), asset.into())
                    }
                };
                // Through a link one file is part of two assets, and either may account for it.
                reviewed
                    .entry(inside)
                    .and_modify(|(known, _)| *known |= is_reviewed)
                    .or_insert((is_reviewed, asset));
            }
        }
        let outside = reviewed.into_iter().filter(|(_, (is_reviewed, _))| !is_reviewed);
        let mut outside: Vec<_> = outside.map(|(path, (_, asset))| OutsideChange { asset, path }).collect();
        outside.sort();
        Ok(outside)
    }

    /// Each proposal's last word, by file: an accept that was reverted excuses nothing.
    fn steps_on(&self, asset: &AssetRef, policy: Option<&Policy>) -> Result<HashMap<String, Vec<Step>>> {
        let mut steps: HashMap<String, Vec<Step>> = HashMap::new();
        for proposal in
            self.queue.proposals(&Filter::on(asset))?.iter().filter(|proposal| !proposal.contested)
        {
            let history = self.queue.history(proposal.id)?;
            let is_allowed = policy
                .zip(history.submitted())
                .is_none_or(|(policy, (_, submission))| objection(policy, submission).is_none());
            let mut landings = history.standing_accepts();
            if landings.is_empty() {
                let last = history.events().iter().rfind(|event| event.action.landing().is_some());
                landings.extend(
                    last.filter(|event| matches!(event.action, crate::queue::Action::Reverted(_)))
                        .and_then(|event| event.action.landing()),
                );
            }
            for file in landings
                .iter()
                .filter(|landing| is_allowed || !landing.automatic)
                .flat_map(|landing| &landing.files)
            {
                steps
                    .entry(file.path.clone())
                    .or_default()
                    .push(Step { at: proposal.updated_at, file: file.clone() });
            }
        }
        steps.values_mut().for_each(|steps| steps.sort_by_key(|step| step.at));
        Ok(steps)
    }

    /// Whether some of `steps` turn `start` into `end`, exactly or by clean merges.
    fn leads(&self, start: Option<File>, end: Option<File>, steps: &[Step], since: Time) -> bool {
        let stored = |file: &Option<File>| file.as_ref().map(StoredFile::from);
        // The steps that led to the start are spent: taking one again would bring back old text.
        let mut open: Vec<&StoredChange> = Vec::new();
        let mut version = stored(&start);
        for step in steps.iter().rev() {
            if step.at.timestamp() <= since.timestamp() && step.file.after == version {
                version = step.file.before;
            } else {
                open.insert(0, &step.file);
            }
        }
        let mut reached = HashSet::from([stored(&start)]);
        while let Some(step) =
            open.iter().find(|step| reached.contains(&step.before) && !reached.contains(&step.after))
        {
            reached.insert(step.after);
        }
        if reached.contains(&stored(&end)) {
            return true;
        }
        let changes = open.iter().filter_map(|step| {
            self.queue.get_change(std::slice::from_ref(step)).ok()?.files().first().cloned()
        });
        let changes: Vec<_> = changes.map(|change| (plain(change.before), plain(change.after))).collect();
        !changes.is_empty() && merges_into(plain(start), &plain(end), &changes)
    }
}

/// Line endings depend on the machine that a file was checked out on.
fn plain(file: Option<File>) -> Option<File> {
    file.map(|file| {
        file.text().map_or(file.clone(), |text| File::new(endings::to_lf(text).into_bytes(), file.executable))
    })
}

/// Searches the versions that merging `changes` can make, nearest to `end` first.
fn merges_into(start: Option<File>, end: &Option<File>, changes: &[(Option<File>, Option<File>)]) -> bool {
    let distance = |version: &Option<File>| {
        diff::measure(&[FileChange { path: String::new(), before: version.clone(), after: end.clone() }])
            .0
            .lines()
    };
    let mut seen = HashSet::from([start.as_ref().map(StoredFile::from)]);
    let mut versions = vec![start];
    let mut nearest = BinaryHeap::from([Reverse((0, 0))]);
    for _ in 0..MOST_VERSIONS {
        let Some(Reverse((_, index))) = nearest.pop() else {
            break;
        };
        let current = versions[index].take();
        for (before, after) in changes {
            match merge::merge_file(before.as_ref(), current.as_ref(), after.as_ref()) {
                Ok(merged) if merged == *end => return true,
                Ok(merged) if seen.insert(merged.as_ref().map(StoredFile::from)) => {
                    nearest.push(Reverse((distance(&merged), versions.len())));
                    versions.push(merged);
                }
                _ => {}
            }
        }
    }
    false
}

/// The asset that the file at `path` is part of. `is_skill` says whether a folder has a main file.
pub(super) fn asset_of(path: &str, is_skill: impl Fn(&str) -> bool) -> Option<AssetRef> {
    if !path.starts_with("skills/") {
        return AssetRef::of_main_path(path);
    }
    AssetRef::from_canonical(path::folders(path).skip(1).find(|folder| is_skill(folder))?).ok()
}

/// Whether an agent may load a file that no ref can name, as one in a hidden folder.
fn is_loadable(path: &str) -> bool {
    let lower = path.to_ascii_lowercase();
    let in_skills = path::below(path, AssetType::Skill.folder()).is_some();
    if in_skills { lower.ends_with("/skill.md") } else { lower.ends_with(".md") }
}
