//! Finishing or undoing an interrupted write, depending on whether its commit reached the branch.

use gix::ObjectId;
use serde::{Deserialize, Serialize};

use renga_core::error::Result;
use renga_core::git::{self, Checkout, CommitId, Repo};
use renga_core::limits;
use renga_core::queue::{Event, Queue, Recorder, StoredFile};
use renga_core::stash::Stash;

use super::branch;
use super::index::{self, IndexEdit};
use super::staging::{self, Owner, Staging};
use super::wait::retry;
use super::worktree::Worktree;

/// The name of the queue's note that holds the [`Intent`].
pub(crate) const INTENT: &str = "intent";

/// What a write is about to do. It is on disk before anything else changes.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Intent {
    pub owner: Owner,
    pub branch: String,
    pub commit: Option<CommitId>,
    pub files: Vec<IntentFile>,
    pub events: Vec<Event>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct IntentFile {
    pub path: String,
    pub before: Option<StoredFile>,
    pub after: Option<StoredFile>,
    pub own_folders: usize,
    pub old_blob: Option<String>,
    pub new_blob: Option<String>,
}

impl Intent {
    pub fn commit_id(&self) -> Option<ObjectId> {
        Some(self.commit?.0)
    }

    /// Records the events if the write landed, or drops its unused content if not, and clears the intent.
    pub fn close(&self, queue: &Recorder, landed: bool) -> Result<()> {
        queue.write(|| {
            if landed {
                self.events.iter().try_for_each(|event| queue.append(event).map(drop))?;
            } else {
                queue.drop_unused_content(&Default::default())?;
            }
            queue.clear_note(INTENT)
        })
    }
}

pub(crate) fn is_needed(stash: &Stash, queue: &Recorder) -> Result<bool> {
    Ok(staging::is_in_use(stash) || queue.note::<serde::de::IgnoredAny>(INTENT)?.is_some())
}

/// Finishes or undoes any interrupted write, and returns whether this stash had one that landed.
/// Call this with the stash lock held.
pub fn run(stash: &Stash, queue: &Recorder) -> Result<bool> {
    if !is_needed(stash, queue)? {
        return Ok(false);
    }
    // The dead write may be that of another worktree or another stash, whose locks block this one.
    let owner = Staging::abandoned_by(stash).map_or_else(|| stash.clone(), |owner| owner.stash(stash));
    if owner.prefix() != stash.prefix() && Queue::exists(&owner.state_dir()) {
        settle(&owner, &Recorder::of(Queue::open(&owner.state_dir())?))?;
        return settle(stash, queue);
    }
    settle(&owner, queue)
}

fn settle(stash: &Stash, queue: &Recorder) -> Result<bool> {
    let Some(intent) = queue.note::<Intent>(INTENT)? else {
        return Staging::sweep(stash, None).map(|()| false);
    };
    let stash = intent.owner.stash(stash);
    let repo = Repo::open(&stash)?;
    let branch_file = branch::file(&repo, &intent.branch);
    Staging::sweep(&stash, Some(&branch_file))?;

    if repo.has_reftable {
        // The git that the dead write started may still be moving the branch.
        retry(limits::GIT_LOCK_WAIT, || Ok(!branch_file.with_added_extension("lock").exists()))?;
    }
    let mut staging = Staging::begin(&repo)?;
    // The crash may have come between moving the branch and syncing the move.
    staging.touch(branch_file.parent().unwrap_or(&branch_file));
    let tip = repo.tip(&intent.branch)?;
    let landed = intent.commit_id().is_none_or(|commit| repo.contains(tip, commit));
    align_with_head(&intent, &repo, &mut staging, queue)?;
    staging.unlock()?;
    staging.sync()?;
    intent.close(queue, landed)?;
    Ok(landed)
}

/// Brings the index and the files in line with whatever HEAD now has. Anything that is neither
/// as the write found it nor as it meant to leave it is someone's later work, and is not touched.
fn align_with_head(intent: &Intent, repo: &Repo, staging: &mut Staging, queue: &Recorder) -> Result<()> {
    let mut checkout = Checkout::read(repo)?;
    let worktree = Worktree::open(&repo.stash)?;
    let blob = |entry: Option<git::Entry>| entry.map(|entry| entry.id.to_string());
    let mut index_edits = Vec::new();
    let mut files = Vec::new();
    for file in &intent.files {
        let committed = checkout.trees.entry(&file.path)?;
        let indexed = checkout.index.entry_by_path(file.path.as_str().into()).and_then(git::staged);
        if indexed != committed && [&file.old_blob, &file.new_blob].contains(&&blob(indexed)) {
            index_edits.push(IndexEdit { path: &file.path, entry: committed, stat: Default::default() });
        }
        // A change of mode or line endings alone leaves the blob as it was, so it proves nothing.
        let is_in_head = blob(committed) == file.new_blob
            && (file.old_blob != file.new_blob
                || intent.commit_id().is_none_or(|commit| repo.contains(checkout.head, commit)));
        let is_gone = file.after.is_none() && worktree.holds(&file.path, None)?;
        if is_in_head
            && file.before != file.after
            && (is_gone || worktree.holds(&file.path, file.before.map(|before| before.sha256))?)
        {
            let staged = file.after.map(|after| worktree.stage(staging, &file.path, &queue.get_file(after)?));
            files.push((file, staged.transpose()?));
        } else if let Some(folder) = repo.stash.workdir().join(&file.path).parent() {
            staging.touch(folder);
        }
    }
    let index =
        (!index_edits.is_empty()).then(|| staging.stage(&index::edited(&mut checkout, &index_edits)?, 0o666));
    let index = index.transpose()?;
    staging.sync()?;
    if let Some(index) = index {
        staging.place_index(&index, &repo.stash)?;
    }
    files.into_iter().try_for_each(|(file, staged)| match staged {
        Some((staged, _)) => worktree.put(staging, &staged, &file.path),
        None => worktree.remove(staging, &file.path, file.own_folders),
    })
}
