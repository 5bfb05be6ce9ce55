//! Moving the queues of the stashes that a wider one has taken over.
//!
//! Every clone does this for itself, when it first sees the wider policy. Ids stay as they are, and
//! paths gain the old stash's folder, so the clones' queues still merge.

use std::collections::BTreeSet;
use std::fs;

use serde_json::Value;

use renga_core::asset::path;
use renga_core::error::{IoContext, Result};
use renga_core::queue::{Queue, Recorder};
use renga_core::settings::POLICY_FILE;
use renga_core::stash::{Stash, folder};

use crate::write::StashLock;

pub(crate) fn absorb_former_queues(stash: &Stash, queue: &Recorder) -> Result<()> {
    for (prefix, former) in stash.former_stashes()? {
        let (from, to) = (former.state_dir(), stash.state_dir());
        let is_left = || Queue::exists(&from) && !former.root().join(POLICY_FILE).exists();
        let Some(_lock) =
            is_left().then(|| StashLock::acquire(stash, queue)).transpose()?.filter(|_| is_left())
        else {
            continue;
        };
        let old = Queue::open(&from)?;
        let is_whole = queue.write(|| copy_queue(&old, &prefix, queue))?;
        drop(old);
        if queue.is_dry_run() {
            continue;
        }
        for (name, _) in folder::entries(&from)?
            .iter()
            .filter(|(name, _)| KEPT_FILES.iter().any(|kept| name.starts_with(kept)))
        {
            if !to.join(name).exists() {
                fs::rename(from.join(name), to.join(name)).cannot("move", from.join(name))?;
            }
        }
        // Renamed first, so that a crash never leaves half a queue. A damaged one is kept there.
        let done = from.with_file_name(format!("absorbed-{}", uuid::Uuid::new_v4()));
        fs::rename(&from, &done).cannot("move", &from)?;
        let _ = is_whole.then(|| fs::remove_dir_all(done));
    }
    Ok(())
}

/// The databases beside the queue that are not caches.
const KEPT_FILES: [&str; 2] = ["uses.db", "logs.db"];

/// Returns whether every event could be read.
fn copy_queue(old: &Queue, prefix: &str, queue: &Recorder) -> Result<bool> {
    let (mut proposals, mut seen, mut is_whole) = (Vec::new(), BTreeSet::new(), true);
    old.each_event(0, |_, event| {
        let Some(event) = event.and_then(|event| event.under(prefix).ok()) else {
            is_whole = false;
            return Ok(());
        };
        for digest in event.action.digests() {
            old.get(digest)?.map(|bytes| queue.put(&bytes)).transpose()?;
        }
        proposals.extend(seen.insert(event.proposal).then_some(event.proposal));
        queue.insert(&event).map(drop)
    })?;
    proposals.into_iter().try_for_each(|id| queue.derive(id))?;
    // Each expiry has been noted afresh by the copy; the old notes say which are still unreported.
    queue.take_unreported_expiries()?;
    for (name, mut value) in old.lasting_notes()? {
        let name = name.replacen(" skills/", &format!(" {prefix}/skills/"), 1);
        move_refs(&mut value, prefix);
        if queue.note::<Value>(&name)?.is_none() {
            queue.set_note(&name, &value)?;
        }
    }
    Ok(is_whole)
}

/// In a note, a skill's ref is a key or a `ref` field.
fn move_refs(value: &mut Value, prefix: &str) {
    let moved = |text: String| if text.starts_with("skills/") { path::join(prefix, &text) } else { text };
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| move_refs(item, prefix)),
        Value::Object(fields) => {
            for (key, mut field) in std::mem::take(fields) {
                match &mut field {
                    Value::String(text) if key == "ref" => *text = moved(std::mem::take(text)),
                    other => move_refs(other, prefix),
                }
                fields.insert(moved(key), field);
            }
        }
        _ => {}
    }
}
