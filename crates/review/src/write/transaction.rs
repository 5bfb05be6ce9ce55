//! The steps of a write, in the order that makes a crash at any of them harmless.

use std::path::PathBuf;

use gix::ObjectId;
use gix::objs::Kind;
use gix::objs::tree::EntryKind;

use renga_core::asset::File;
use renga_core::clock::Time;
use renga_core::error::{Code, Error, Result};
use renga_core::git::objects::{NewObjects, new_commit};
use renga_core::git::{Checkout, CommitId, Entry, GitContext};
use renga_core::queue::{Event, Recorder, StoredFile};
use renga_core::system::{failpoint, parallel};

use super::branch::Move;
use super::edit::Edit;
use super::hooks::{self, Candidate, Hooks};
use super::index::{self, IndexEdit};
use super::recover::{self, INTENT, Intent, IntentFile};
use super::staging::{Owner, Staging};
use super::worktree::Worktree;
use super::writer::Writer;

pub struct Transaction {
    pub edits: Vec<Edit>,
    /// `None` makes no commit: the edits bring the working tree and the index back to HEAD.
    pub message: Option<String>,
    pub events: Vec<Event>,
}

/// Everything that a write will rename into place, already written out.
struct Staged {
    objects: Vec<(PathBuf, PathBuf)>,
    index: PathBuf,
    files: Vec<Option<PathBuf>>,
}

impl Transaction {
    /// Performs the write, and returns its commit if it made one. `store_content` puts the backups
    /// in the queue, in the same database transaction that records the intent.
    pub fn run(
        mut self,
        writer: Writer,
        queue: &Recorder,
        store_content: impl FnOnce() -> Result<()>,
    ) -> Result<Option<CommitId>> {
        let Writer { mut checkout, branch, time, staging, hooks } = writer;
        let repo = checkout.repo;
        let worktree = Worktree::open(&repo.stash)?;
        self.edits.sort_by_key(|edit| (edit.after.is_some(), edit.is_main == edit.after.is_some()));
        self.require_unchanged(&worktree)?;
        let Some(mut staging) = staging else {
            queue.write(|| {
                store_content()
                    .and_then(|()| self.events.iter().try_for_each(|event| queue.append(event).map(drop)))
            })?;
            return Ok(None);
        };

        let mut objects = NewObjects::new(repo);
        let entries = self.new_entries(&checkout, &mut objects)?;
        let tree = self.add_tree(&checkout, &entries, &mut objects)?;
        if let Some((tree, installed)) =
            tree.zip((hooks == Hooks::Run).then(|| hooks::Installed::find(repo)).flatten())
        {
            staging.store(&repo.stash, std::mem::replace(&mut objects, NewObjects::new(repo)))?;
            let paths = self.edits.iter().map(|edit| edit.path.as_str()).collect();
            let candidate = Candidate {
                branch: &branch,
                tree,
                paths,
                message: self.message.as_deref().unwrap_or_default(),
            };
            self.message = Some(installed.run(repo, staging.dir(), &candidate)?);
        }
        let commit = tree.map(|tree| self.add_commit(&checkout, tree, &mut objects, time)).transpose()?;
        let intent = self.intent(&checkout, &branch, commit, &entries)?;
        let staged = self.stage(&mut checkout, &worktree, &mut staging, objects, &entries)?;
        if let Some(commit) = commit.filter(|_| !repo.has_reftable) {
            staging.stage_branch(format!("{commit}\n").as_bytes())?;
        }
        let (synced, recorded) = overlap(
            || staging.sync(),
            || queue.write(|| store_content().and_then(|()| queue.set_note(INTENT, &intent))),
        );
        recorded?;

        let published =
            synced.and_then(|()| self.publish(&checkout, &worktree, &mut staging, &staged, &intent, time));
        let is_published = published.is_ok();
        let ((), written) = overlap(|| drop(staging), || published.and_then(|()| intent.close(queue, true)));
        if let Err(error) = written {
            // Settle it now, as the next command would.
            match recover::run(&repo.stash, queue) {
                Ok(true) => {}
                Ok(false) => return Err(error),
                Err(_) => {
                    let next = if is_published {
                        "The change is committed, and the next renga command records it."
                    } else {
                        "The next renga command finishes or undoes this write."
                    };
                    return Err(error.and_then(next));
                }
            }
        }
        Ok(intent.commit)
    }

    fn require_unchanged(&self, worktree: &Worktree) -> Result<()> {
        for edit in self.edits.iter().filter(|edit| edit.changes_disk()) {
            if !worktree.holds(&edit.path, edit.before.as_ref().map(File::digest))? {
                let message =
                    format!("{} was edited while renga was writing, so nothing was changed", edit.path);
                return Err(Error::new(
                    Code::UncommittedChanges,
                    message,
                    "Look at it with `git status`, then run the command again.",
                ));
            }
        }
        Ok(())
    }

    /// What each edited path is to be in the tree and the index.
    fn new_entries(&self, checkout: &Checkout, objects: &mut NewObjects) -> Result<Vec<Option<Entry>>> {
        let entry = |edit: &Edit| {
            let committed = checkout.trees.entry(&edit.path)?;
            let (Some(after), Some(_)) = (&edit.after, &self.message) else {
                return Ok(committed.filter(|_| self.message.is_none()));
            };
            if edit.is_link {
                return Ok(Some(Entry {
                    kind: EntryKind::Link,
                    id: objects.add(Kind::Blob, after.bytes.to_vec())?,
                }));
            }
            let id = objects.add(Kind::Blob, checkout.stored_form(&edit.path, &after.bytes)?)?;
            // Where modes are not kept on disk, the committed one stands unless the edit changes it.
            let keeps_mode = edit.before.as_ref().is_some_and(|before| before.executable == after.executable);
            Ok(Some(
                match committed
                    .filter(|committed| keeps_mode && !checkout.trusts_modes && committed.is_file())
                {
                    Some(committed) => Entry { id, ..committed },
                    None => Entry::file(id, after.executable),
                },
            ))
        };
        self.edits.iter().map(entry).collect()
    }

    /// Adds the new tree to `objects` and returns its id, or `None` if no commit is to be made.
    fn add_tree(
        &self,
        checkout: &Checkout,
        entries: &[Option<Entry>],
        objects: &mut NewObjects,
    ) -> Result<Option<ObjectId>> {
        let edits = self.edits.iter().map(|edit| edit.path.as_str()).zip(entries.iter().copied());
        self.message.is_some().then(|| objects.add_tree(checkout.trees.root(), edits)).transpose()
    }

    fn add_commit(
        &mut self,
        checkout: &Checkout,
        tree: ObjectId,
        objects: &mut NewObjects,
        time: Time,
    ) -> Result<ObjectId> {
        let message = self.message.as_deref().unwrap_or_default();
        let mut commit = new_commit(tree, checkout.head, checkout.repo.signatures(time)?, message);
        let signed =
            checkout.repo.git.commit_signing_options_if_enabled().and_then(|options| match options {
                Some(options) => commit.clone().sign(options).map(Some),
                None => Ok(None),
            });
        let hint = "commit.gpgsign is set: check that `git commit -S` works here.";
        commit = signed
            .git("sign the commit")
            .map_err(|error| Error::new(error.code, error.message, hint))?
            .unwrap_or(commit);
        let id = objects.add_object(&commit)?;
        let landings = self.events.iter_mut().filter_map(|event| event.action.landing_mut());
        landings.for_each(|landing| landing.commit = Some(CommitId(id)));
        Ok(id)
    }

    fn intent(
        &mut self,
        checkout: &Checkout,
        branch: &str,
        commit: Option<ObjectId>,
        entries: &[Option<Entry>],
    ) -> Result<Intent> {
        let file = |(edit, entry): (&Edit, &Option<Entry>)| IntentFile {
            path: edit.path.clone(),
            before: edit.before.as_ref().map(StoredFile::from),
            after: edit.after.as_ref().map(StoredFile::from),
            own_folders: edit.own_folders,
            old_blob: checkout
                .index
                .entry_by_path(edit.path.as_str().into())
                .map(|entry| entry.id.to_string()),
            new_blob: entry.map(|entry| entry.id.to_string()),
        };
        Ok(Intent {
            owner: Owner::of(&checkout.repo.stash),
            branch: branch.to_owned(),
            commit: commit.map(CommitId),
            files: self.edits.iter().zip(entries).map(file).collect(),
            events: std::mem::take(&mut self.events),
        })
    }

    fn stage(
        &self,
        checkout: &mut Checkout,
        worktree: &Worktree,
        staging: &mut Staging,
        objects: NewObjects,
        entries: &[Option<Entry>],
    ) -> Result<Staged> {
        let objects = staging.stage_objects(&checkout.repo.stash, objects)?;
        let mut files = Vec::new();
        let mut index_edits = Vec::new();
        for (edit, entry) in self.edits.iter().zip(entries) {
            let new = edit.after.as_ref().filter(|_| edit.changes_disk());
            let (staged, stat) =
                new.map(|file| worktree.stage(staging, &edit.path, file)).transpose()?.unzip();
            files.push(staged);
            index_edits.push(IndexEdit { path: &edit.path, entry: *entry, stat: stat.unwrap_or(edit.stat) });
        }
        let index = staging.stage(&index::edited(checkout, &index_edits)?, 0o666)?;
        Ok(Staged { objects, index, files })
    }

    fn publish(
        &self,
        checkout: &Checkout,
        worktree: &Worktree,
        staging: &mut Staging,
        staged: &Staged,
        intent: &Intent,
        time: Time,
    ) -> Result<()> {
        let repo = checkout.repo;
        staged.objects.iter().try_for_each(|(from, to)| staging.place(from, to))?;
        staging.sync()?;

        let subject = self.message.as_deref().and_then(|message| message.lines().next()).unwrap_or_default();
        let who = repo.signatures(time)?.1;
        let moving = intent.commit_id().map(|new| Move {
            branch: &intent.branch,
            old: checkout.head,
            new,
            who,
            subject,
        });
        let locked = moving.as_ref().map(|moving| moving.lock(repo, staging)).transpose()?;
        self.require_unchanged(worktree)?;
        // The index goes first. `git commit` reads it before locking it, and with the new HEAD and
        // the old index it would silently undo this commit.
        staging.place_index(&staged.index, &repo.stash)?;
        if let Some((moving, locked)) = moving.zip(locked) {
            moving.advance(repo, locked, staging)?;
            staging.sync()?;
        }

        for ((edit, file), staged) in self.edits.iter().zip(&intent.files).zip(&staged.files) {
            if edit.changes_disk() && worktree.holds(&edit.path, file.before.map(|before| before.sha256))? {
                match staged {
                    Some(staged) => worktree.put(staging, staged, &edit.path)?,
                    None => worktree.remove(staging, &edit.path, edit.own_folders)?,
                }
            }
        }
        staging.unlock()?;
        staging.sync()
    }
}

/// Runs two independent steps in parallel, so that their disk waits overlap. While a failpoint is
/// armed they run in order, since failpoints are counted.
fn overlap<A: Send, B>(aside: impl FnOnce() -> A + Send, here: impl FnOnce() -> B) -> (A, B) {
    if failpoint::is_armed() { (aside(), here()) } else { parallel::join(aside, here) }
}
