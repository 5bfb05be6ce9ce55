//! The one path that changes the stash. `docs/architecture.md` gives its steps and their reasons.
//!
//! What can touch the working tree, the index or a branch is private to this module, and its way
//! in takes only what the validator has passed.

mod adopt;
mod branch;
mod edit;
mod hooks;
mod index;
mod lock;
mod message;
mod recover;
mod staging;
mod subject;
mod transaction;
mod wait;
mod worktree;
mod writer;

use std::collections::BTreeMap;

use renga_core::error::{Error, Result};
use renga_core::git::CommitId;
use renga_core::queue::{Event, Recorder};
use renga_core::validate::Validated;

use self::edit::Edit;
use self::transaction::Transaction;

pub use self::adopt::{PolicyEdit, adopt};
pub use self::hooks::Hooks;
pub use self::lock::{StashLock, store_objects};
pub use self::writer::{Write, Writer};

/// Makes `writes` live, in order, as one commit, and records their events and the `further` ones
/// that depend on them: all of it, or none.
///
/// Returns the commit's id, which a dry run does not have.
pub(crate) fn write_asset_to_source(
    writer: Writer,
    queue: &Recorder,
    mut writes: Vec<Write>,
    further: Vec<Event>,
) -> Result<Option<CommitId>> {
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
pub(crate) fn restore_committed(writer: Writer, queue: &Recorder, changes: &[Validated]) -> Result<()> {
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
