//! An asset's commits, and the proposals that their trailers name.

use std::collections::{HashMap, HashSet};

use gix::ObjectId;
use serde::Serialize;
use uuid::Uuid;

use super::{GitContext, Repo, Trees, command};
use crate::asset::AssetRef;
use crate::clock::{self, Time};
use crate::error::Result;

pub const PROPOSAL: &str = "Renga-Proposal";
pub const REVERTS: &str = "Renga-Reverts";
pub const REF: &str = "Renga-Ref";
pub const GENERATOR: &str = "Renga-Generator";
pub const CONFIDENCE: &str = "Renga-Confidence";
pub const AUTOMATIC: &str = "Renga-Automatic";
pub const ALLOWED: &str = "Renga-Allowed";

/// One change to an asset. A bulk accept can make several in one commit.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Entry {
    pub commit: String,
    #[serde(serialize_with = "clock::serialize")]
    pub date: Time,
    pub author: String,
    pub subject: String,
    /// The proposal's id. `None` for a commit that renga did not make.
    pub proposal: Option<String>,
    pub generator: Option<String>,
    pub confidence: Option<f64>,
    /// The proposal's reason, if the queue has the proposal.
    pub reason: Option<String>,
    pub reverts: bool,
    pub automatic: bool,
}

/// Some of a branch's history.
#[derive(Debug, Default)]
pub struct Walk {
    pub commits: HashSet<ObjectId>,
    /// How often the trailers name each proposal. Unlike commit ids, trailers survive a rebase.
    pub proposals: HashMap<Uuid, usize>,
}

impl Repo {
    /// The commits reachable from `tips`, back to the first that is older than `since`.
    pub fn walk(&self, tips: impl IntoIterator<Item = ObjectId>, since: Option<Time>) -> Result<Walk> {
        let mut walk = Walk::default();
        let mut pending = Vec::from_iter(tips);
        let lead = format!("\n{PROPOSAL}: ");
        while let Some(id) = pending.pop() {
            // A shallow clone lacks the parents of its oldest commits.
            let Some(commit) = walk.commits.insert(id).then(|| self.git.find_commit(id).ok()).flatten()
            else {
                continue;
            };
            let named = memchr::memmem::find_iter(&commit.data, &lead)
                .filter_map(|at| commit.data[at + lead.len()..].get(..36));
            named
                .filter_map(|id| Uuid::try_parse_ascii(id).ok())
                .for_each(|id| *walk.proposals.entry(id).or_default() += 1);
            if since.is_none_or(|since| commit.time().is_ok_and(|time| time.seconds >= since.timestamp())) {
                pending.extend(commit.parent_ids().map(gix::Id::detach));
            }
        }
        Ok(walk)
    }

    /// When a commit was made.
    pub fn time_of(&self, commit: ObjectId) -> Result<Time> {
        let time = self.git.find_commit(commit).git("read a commit")?.time().git("read a commit")?;
        Ok(Time::from_timestamp_secs(time.seconds).unwrap_or_default())
    }

    /// The first commit older than `since`, following first parents from `tip`. It stops earlier at the
    /// oldest commit that has the file `marker`.
    pub fn baseline(&self, tip: ObjectId, since: Time, marker: &str) -> Result<ObjectId> {
        let mut current = tip;
        while self.time_of(current)? >= since {
            let parent =
                self.git.find_commit(current).git("read a commit")?.parent_ids().next().map(gix::Id::detach);
            match parent.filter(|parent| self.git.has_object(parent)) {
                Some(parent) if Trees::of(self, Some(parent))?.entry(marker)?.is_some() => current = parent,
                _ => break,
            }
        }
        Ok(current)
    }

    /// The changes to `asset`, which is at `scope` in the repository, newest first.
    pub fn log(&self, asset: &AssetRef, scope: &str) -> Result<Vec<Entry>> {
        if self.head()?.is_none() {
            return Ok(Vec::new());
        }
        let format = "--format=%H%n%at%n%an%n%s%n%(trailers:only,unfold)";
        let log =
            command::run(self.stash.workdir(), &["log", "-z", "--no-show-signature", format, "--", scope])?;
        Ok(log.split_terminator('\0').flat_map(|record| parse(record, asset)).collect())
    }

    /// The paths that the commit in progress would change. In a pre-commit hook, git may name a
    /// temporary index in the environment. Empty for renga's own commits, and during a merge, squash or
    /// the like, whose files were reviewed on their branch.
    pub fn staged_paths(&self) -> Result<HashSet<String>> {
        let is_rengas_commit = self.stash.env.raw(command::IN_HOOK).is_some();
        if self.operation_under_way().is_some()
            || is_rengas_commit
            || self.stash.git_dir().join("SQUASH_MSG").exists()
        {
            return Ok(HashSet::new());
        }
        let index = self.stash.env.raw("GIT_INDEX_FILE").and_then(|path| std::fs::canonicalize(path).ok());
        let mut git =
            command::git(self.stash.workdir(), &["diff", "--cached", "--name-only", "--no-renames", "-z"]);
        git.envs(
            index
                .filter(|index| index.starts_with(self.stash.git_dir()))
                .map(|index| ("GIT_INDEX_FILE", index)),
        );
        Ok(command::finish(git)?.split_terminator('\0').map(str::to_owned).collect())
    }

    /// The id of every blob and tree that has been at or below `scope` in the history of `tips`.
    pub fn objects_below(&self, tips: &[ObjectId], scope: &str) -> Result<HashSet<ObjectId>> {
        if tips.is_empty() {
            return Ok(HashSet::new());
        }
        let listing = ["rev-list", "--objects", "--no-object-names", "--full-history", "--missing=allow-any"];
        let mut git = command::git(self.stash.workdir(), &listing);
        git.args(tips.iter().map(ToString::to_string))
            .arg("--")
            .args(Some(scope).filter(|scope| !scope.is_empty()));
        Ok(command::finish(git)?.lines().filter_map(|id| id.parse().ok()).collect())
    }

    /// The newest commits that changed `scope`.
    pub fn commits_touching(&self, scope: &str, most: usize) -> Result<Vec<ObjectId>> {
        let list = command::run(
            self.stash.workdir(),
            &["rev-list", &format!("--max-count={most}"), "--branches", "HEAD", "--", scope],
        )?;
        Ok(list.lines().filter_map(|id| id.parse().ok()).collect())
    }
}

/// A commit from before a stash was widened names an asset from the old root.
fn is_ref_of(asset: &AssetRef, stated: &str) -> bool {
    [stated, &format!("{stated}.md")].iter().any(|end| crate::asset::path::ends_with(asset.as_str(), end))
}

fn parse(record: &str, asset: &AssetRef) -> Vec<Entry> {
    let mut lines = record.lines();
    let mut next = || lines.next().unwrap_or_default().to_owned();
    let commit = Entry {
        commit: next(),
        date: next().parse().ok().and_then(Time::from_timestamp_secs).unwrap_or_default(),
        author: next(),
        subject: next(),
        ..Entry::default()
    };
    let mut entries: Vec<Entry> = Vec::new();
    let mut current = None;
    for (key, value) in lines.filter_map(|line| line.split_once(": ")) {
        match (key, &mut current) {
            (PROPOSAL, _) => {
                entries.extend(current.replace(Entry { proposal: Some(value.to_owned()), ..commit.clone() }))
            }
            (REF, _) if !is_ref_of(asset, value) => current = None,
            (GENERATOR, Some(entry)) => entry.generator = Some(value.to_owned()),
            (CONFIDENCE, Some(entry)) => entry.confidence = value.parse().ok(),
            (REVERTS, Some(entry)) => entry.reverts = true,
            (AUTOMATIC, Some(entry)) => entry.automatic = true,
            _ => {}
        }
    }
    entries.extend(current);
    entries.reverse();
    if entries.is_empty() { vec![commit] } else { entries }
}
