//! The one path that changes the stash. `docs/architecture.md` gives its steps and their reasons.
//!
//! What can touch the working tree, the index or a branch is private to this module, and its way
//! in takes only what the validator has passed.

mod adopt;
mod branch;
mod hooks;
mod index;
mod lock;
mod message;
mod recover;
mod staging;
mod transaction;
mod worktree;

use std::collections::BTreeMap;

pub use adopt::{adopt, replace_policy};
pub use hooks::Hooks;
pub use lock::StashLock;
pub use message::Subject;
use staging::Staging;
pub use staging::store_objects;
use transaction::{Edit, Transaction};

use super::git::{Checkout, Repo};
use crate::base::clock::Time;
use crate::base::error::{Error, Result};
use crate::queue::{Event, Queue, StoredChange};
use crate::validate::Validated;

/// Holds git's index lock from before anything is read until the write has ended.
pub struct Writer<'a> {
    checkout: Checkout<'a>,
    branch: String,
    time: Time,
    /// `None` in a dry run, which locks and writes nothing.
    staging: Option<Staging>,
    hooks: Hooks,
}

impl<'a> Writer<'a> {
    /// Refuses if the repository cannot take a commit now.
    pub fn begin(lock: &'a StashLock, repo: &'a Repo, time: Time, hooks: Hooks) -> Result<Self> {
        repo.ready_branch()?;
        repo.signatures(time)?;
        let staging = lock.is_held().then(|| Staging::begin(repo)).transpose()?;
        // Asked again: git may have switched branches while this waited for its lock.
        let branch = repo.ready_branch()?;
        Ok(Self { checkout: Checkout::read(repo)?, branch, time, staging, hooks })
    }

    pub fn checkout(&self) -> &Checkout<'a> {
        &self.checkout
    }

    /// In full: `refs/heads/main`.
    pub fn branch(&self) -> &str {
        &self.branch
    }

    /// Refuses if the asset has uncommitted changes or cannot be written.
    ///
    /// `events` are recorded if, and only if, the commit is made. The accept or the revert among
    /// them is given the backup and the commit's id.
    pub fn prepare(&self, validated: Validated, subject: Subject, mut events: Vec<Event>) -> Result<Write> {
        self.checkout.require_committed(validated.asset(), validated.change())?;
        let landings = events.iter_mut().filter_map(|event| event.action.landing_mut());
        landings.for_each(|landing| landing.files = StoredChange::all_of(validated.change()));
        let edits = Edit::all_of(&self.checkout.repo.stash, &validated)?;
        Ok(Write { validated, subject, events, edits })
    }
}

/// One proposal's part in a commit.
pub struct Write {
    validated: Validated,
    subject: Subject,
    events: Vec<Event>,
    edits: Vec<Edit>,
}

/// Makes `writes` live, in order, as one commit, and records their events and the `further` ones
/// that depend on them: all of it, or none.
///
/// Returns the commit's id, which a dry run does not have.
pub fn write_asset_to_source(
    writer: Writer,
    queue: &Queue,
    mut writes: Vec<Write>,
    further: Vec<Event>,
) -> Result<Option<String>> {
    let edits = combine(writes.iter_mut().flat_map(|write| write.edits.drain(..)))?;
    let message = Some(message::compose(&writes, &writer.checkout.repo.stash));
    let (changes, events): (Vec<_>, Vec<_>) =
        writes.into_iter().map(|write| (write.validated, write.events)).unzip();
    let store_content = || changes.iter().try_for_each(|validated| queue.put_change(validated.change()));
    Transaction { edits, message, events: events.into_iter().flatten().chain(further).collect() }.run(
        writer,
        queue,
        store_content,
    )
}

/// Puts assets back as they are committed, for `proposal capture`.
/// Each change must lead from what is live to what HEAD has.
pub fn restore_committed(writer: Writer, queue: &Queue, changes: &[Validated]) -> Result<()> {
    let mut edits = Vec::new();
    for validated in changes {
        edits.extend(Edit::all_of(&writer.checkout.repo.stash, validated)?);
    }
    let store_content = || changes.iter().try_for_each(|validated| queue.put_change(validated.change()));
    Transaction { edits, message: None, events: Vec::new() }.run(writer, queue, store_content).map(drop)
}

/// One edit for each file, however many proposals touch it.
fn combine(edits: impl Iterator<Item = Edit>) -> Result<Vec<Edit>> {
    let mut combined: BTreeMap<String, Edit> = BTreeMap::new();
    for edit in edits {
        match combined.get_mut(&edit.path) {
            None => drop(combined.insert(edit.path.clone(), edit)),
            Some(earlier) if earlier.after == edit.before => earlier.after = edit.after,
            Some(_) => {
                return Err(Error::bug(format!("two writes to {} do not follow each other", edit.path)));
            }
        }
    }
    Ok(combined.into_values().collect())
}
