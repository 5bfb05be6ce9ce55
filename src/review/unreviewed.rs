//! Which committed changes to assets no decision accounts for.
//!
//! Content is the only evidence. A squash or a rebase keeps it, and a trailer cannot forge it.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap, HashSet};

use gix::ObjectId;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::Workspace;
use super::auto::objection;
use crate::asset::{AssetRef, AssetType, File, SKILL_FILE, path};
use crate::base::clock::{self, Time};
use crate::base::error::Result;
use crate::change::{FileChange, diff, endings, merge};
use crate::config::Policy;
use crate::queue::{Action, Filter, Landing, StoredChange, StoredFile};
use crate::source::git::log::Walk;
use crate::source::git::{Checkout, Difference, Entry, Trees};

/// How many merged versions of one file are tried before it counts as unreviewed.
const MOST_VERSIONS: usize = 500;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct OutsideChange {
    #[serde(rename = "ref")]
    pub asset: String,
    /// From the repository's root.
    pub path: String,
}

/// One accept or revert.
struct Step {
    proposal: Uuid,
    /// How often its proposal has been written, this time included.
    writes: usize,
    at: Time,
    /// For a revert, when the accept that it undoes was made.
    undoes: Option<Time>,
    landing: Landing,
}

/// The history that a change is judged against.
struct Range {
    since: Time,
    /// Up to where the range starts, and up to HEAD.
    past: Walk,
    whole: Walk,
}

impl Step {
    fn file(&self, path: &str) -> Option<&StoredChange> {
        let files = &self.landing.files;
        files.binary_search_by(|file| file.path.as_str().cmp(path)).ok().map(|index| &files[index])
    }
}

/// The steps that may account for a change. One that is already in the `past` is spent: taking it
/// again would bring back old text. And a step is taken whole, so each of its files must show it.
/// A revert counts only if what it undoes is older than the range; otherwise the two cancel.
fn usable<'a>(steps: &'a [Step], range: &Range, is_changed: impl Fn(&str) -> bool) -> Vec<&'a Step> {
    let Range { since, past, whole } = range;
    let named = |walk: &Walk, step: &Step| walk.proposals.get(&step.proposal).copied().unwrap_or(0);
    let cancels = |step: &Step| {
        let is_late = |accepted: Time| accepted.timestamp() > since.timestamp() && named(past, step) == 0;
        step.undoes.is_some_and(|accepted| is_late(accepted) || named(whole, step) == named(past, step) + 2)
    };
    let is_spent = |step: &Step| {
        let commit = step.landing.commit.as_ref().and_then(|id| id.parse::<ObjectId>().ok());
        commit.is_some_and(|commit| past.commits.contains(&commit)) || named(past, step) >= step.writes
    };
    let open: Vec<&Step> = steps.iter().filter(|step| !is_spent(step) && !cancels(step)).collect();
    let is_shown = |file: &StoredChange| {
        is_changed(&file.path) || open.iter().filter(|step| step.file(&file.path).is_some()).count() > 1
    };
    open.iter().copied().filter(|step| step.landing.files.iter().all(is_shown)).collect()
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
        let mut reviewed: HashMap<String, (bool, String)> = HashMap::new();
        // Through a link one file is part of two assets, and either may account for it.
        let mut judge = |inside: String, is_reviewed: bool, asset: String| {
            reviewed
                .entry(inside)
                .and_modify(|(known, _)| *known |= is_reviewed)
                .or_insert((is_reviewed, asset));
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
                match asset_of(&path, is_skill) {
                    None if is_link || is_loadable(&path) => judge(inside, false, path),
                    None => {}
                    Some(asset) if is_link => judge(inside, false, asset.into()),
                    Some(asset) => {
                        drop(changed.entry(asset).or_default().insert(path, (inside, before, after)))
                    }
                }
            }
        }
        let mut steps = HashMap::new();
        for asset in changed.keys() {
            steps.insert(asset, self.steps_on(asset, policy)?);
        }
        let oldest = steps.values().flatten().map(|step| clock::days_before(step.at, 1)).min();
        let walk = |tip: Option<ObjectId>| checkout.repo.walk(oldest.and(tip), oldest);
        let range = Range { since: since_time, past: walk(Some(since))?, whole: walk(checkout.head)? };
        for (asset, files) in &changed {
            let steps = usable(&steps[asset], &range, |path| files.contains_key(path));
            for (path, (inside, before, after)) in files {
                let file = |entry: &Option<Entry>| {
                    entry.map(|entry| checkout.checked_out(inside, entry)).transpose()
                };
                let on_file: Vec<_> =
                    steps.iter().filter_map(|step| Some((step.at, step.file(path)?))).collect();
                judge(
                    inside.clone(),
                    self.leads(file(before)?, file(after)?, &on_file, since_time),
                    asset.to_string(),
                );
            }
        }
        let outside = reviewed.into_iter().filter(|(_, (is_reviewed, _))| !is_reviewed);
        let mut outside: Vec<_> = outside.map(|(path, (_, asset))| OutsideChange { asset, path }).collect();
        outside.sort();
        Ok(outside)
    }

    /// Each proposal's last word, oldest first: an accept that was reverted excuses nothing.
    fn steps_on(&self, asset: &AssetRef, policy: Option<&Policy>) -> Result<Vec<Step>> {
        let mut steps = Vec::new();
        // A contested accept did go through the queue, but it is not enough to pass a gate.
        for proposal in self
            .queue
            .proposals(&Filter::on(asset))?
            .iter()
            .filter(|proposal| !proposal.contested || policy.is_none())
        {
            let history = self.queue.history(proposal.id)?;
            let is_allowed = policy
                .zip(history.submitted())
                .is_none_or(|(policy, (_, submission))| objection(policy, submission).is_none());
            let written: Vec<&Action> = history
                .events()
                .iter()
                .map(|event| &event.action)
                .filter(|action| action.landing().is_some())
                .collect();
            let mut landings = history.standing_accepts();
            let accept = history.events().iter().rfind(|event| matches!(event.action, Action::Accepted(_)));
            let undoes = accept.filter(|_| landings.is_empty()).map(|accept| accept.at);
            if let (true, Some(Action::Reverted(revert))) = (landings.is_empty(), written.last()) {
                landings.push(revert);
            }
            let step = |landing: &Landing| Step {
                proposal: proposal.id,
                writes: written.len(),
                at: proposal.updated_at,
                undoes,
                landing: landing.clone(),
            };
            steps.extend(landings.into_iter().filter(|landing| is_allowed || !landing.automatic).map(step));
        }
        steps.sort_by_key(|step| step.at);
        Ok(steps)
    }

    /// Whether some of `steps` turn `start` into `end`, exactly or by clean merges.
    fn leads(
        &self,
        start: Option<File>,
        end: Option<File>,
        steps: &[(Time, &StoredChange)],
        since: Time,
    ) -> bool {
        let stored = |file: &Option<File>| file.as_ref().map(StoredFile::from);
        // The steps that led to the start are spent too, even where a squash has left no trace of them.
        let mut open: Vec<&StoredChange> = Vec::new();
        let mut version = stored(&start);
        for (at, step) in steps.iter().rev() {
            if at.timestamp() <= since.timestamp() && step.after == version {
                version = step.before;
            } else {
                open.insert(0, step);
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
