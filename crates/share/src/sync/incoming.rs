//! Reading what is new in the team's queue. Invalid files are set aside, and the rest are added.

use std::collections::BTreeMap;

use serde::Serialize;
use uuid::Uuid;

use renga_core::asset::path;
use renga_core::error::{Code, Error, Result};
use renga_core::git::{Entry, Trees};
use renga_core::privacy::secrets;
use renga_core::queue::Event;
use renga_core::text::one_line;
use renga_core::{Reader, limits};
use renga_review::Decider;
use renga_review::upkeep::receive::{Sender, receive_events};

use super::bookmark::Bookmark;
use super::layout::{self, Layout, SharedQueue};

#[derive(Clone, Debug, Serialize)]
pub struct SetAside {
    /// Its path in the queue's ref.
    pub file: String,
    pub reason: String,
}

/// Adds the team's new events to the local queue. Returns how many were new, and which files were set aside.
pub(crate) fn take_in(
    decider: &Decider,
    theirs: &SharedQueue,
    bookmark: &mut Bookmark,
) -> Result<(usize, Vec<SetAside>)> {
    let (mut added, mut refused) = (0, Vec::new());
    for layout in theirs.layouts() {
        added += take_in_folder(decider, &theirs.trees, layout, bookmark, &mut refused)?;
    }
    bookmark.read = theirs.commit.map(|commit| commit.to_string());
    bookmark.set_aside = refused.iter().map(|(file, _)| file.clone()).collect();
    let name = |(file, error): (String, Error)| SetAside {
        file: secrets::redact(&one_line(&file)),
        reason: one_line(&error.message),
    };
    Ok((added, refused.into_iter().map(name).collect()))
}

fn take_in_folder(
    decider: &Decider,
    trees: &Trees,
    layout: &Layout,
    bookmark: &mut Bookmark,
    refused: &mut Vec<(String, Error)>,
) -> Result<usize> {
    let repo = decider.repo()?;
    let read = bookmark.read_commit().filter(|commit| repo.git.has_object(commit));
    let (mut files, lost_some) = new_event_files(layout, &Trees::of(repo, read)?, trees)?;
    if lost_some || read.is_none() {
        bookmark.offered = 0;
    }
    for file in bookmark.set_aside.iter().filter(|file| path::below(file, &layout.events_folder()).is_some())
    {
        files.extend(trees.entry(file)?.map(|entry| (file.clone(), entry)));
    }
    let mut by_proposal: BTreeMap<Uuid, Vec<Event>> = BTreeMap::new();
    for (file, entry) in files {
        match read_event(decider, layout, &file, entry).and_then(|event| event.under(&layout.prefix)) {
            Ok(event) => by_proposal.entry(event.proposal).or_default().push(event),
            Err(error) => refused.push((file, error)),
        }
    }
    let content = |digest| {
        let entry = trees.entry(&layout.content_file(digest))?;
        entry.map(|entry| read_blob(decider, entry, limits::FILE_BYTES)).transpose()
    };
    let mut added = 0;
    if !by_proposal.is_empty() {
        let _lock = decider.lock()?;
        decider.queue.write(|| {
            for (id, events) in by_proposal {
                let files: BTreeMap<Uuid, String> =
                    events.iter().map(|event| (event.id, layout.event_file(event))).collect();
                let received = receive_events(decider, id, events, Sender::Team, &content)?;
                added += received.added;
                refused.extend(
                    received.refused.into_iter().map(|(event, error)| (files[&event].clone(), error)),
                );
            }
            Ok(())
        })?;
    }
    Ok(added)
}

pub fn read_event(reader: &Reader, layout: &Layout, file: &str, entry: Entry) -> Result<Event> {
    let event = layout::decode(&read_small(reader, entry)?)?;
    if layout.event_file(&event) != file {
        return Err(Error::new(
            Code::InvalidProposal,
            "its name does not match its ids",
            "Remove it from the ref.",
        ));
    }
    Ok(event)
}

pub(crate) fn read_small(reader: &Reader, entry: Entry) -> Result<Vec<u8>> {
    read_blob(reader, entry, limits::EVENT_BYTES)
}

/// Reads a blob of at most `limit` bytes. The size is checked before anything is inflated.
fn read_blob(reader: &Reader, entry: Entry, limit: usize) -> Result<Vec<u8>> {
    let repo = reader.repo()?;
    match repo.git.find_header(entry.id).ok().filter(|_| entry.is_file()) {
        Some(header) if header.size() <= limit as u64 => repo.blob(entry.id),
        Some(_) => Err(limits::exceeded("the file", limits::size(limit))),
        None => Err(Error::new(Code::InvalidProposal, "it is not a file", "Remove it from the ref.")),
    }
}

/// The files that `new` has added or changed, and whether it has lost any. Only the two levels
/// of the layout are read, however deep a hostile tree goes.
fn new_event_files(layout: &Layout, old: &Trees, new: &Trees) -> Result<(BTreeMap<String, Entry>, bool)> {
    let folder = layout.events_folder();
    let (old_fans, new_fans) = (old.children(old.entry(&folder)?)?, new.children(new.entry(&folder)?)?);
    let mut lost_some = old_fans.keys().any(|fan| !new_fans.contains_key(fan));
    let mut files = BTreeMap::new();
    for (fan, entry) in new_fans.iter().filter(|(fan, entry)| old_fans.get(*fan) != Some(entry)) {
        let fan_path = path::join(&folder, fan);
        if !entry.is_tree() || fan.len() != 2 {
            files.insert(fan_path, *entry);
            continue;
        }
        let (before, after) = (old.children(old_fans.get(fan).copied())?, new.children(Some(*entry))?);
        lost_some |= before.keys().any(|name| !after.contains_key(name));
        let changed = after.iter().filter(|(name, entry)| before.get(*name) != Some(entry));
        files.extend(changed.map(|(name, entry)| (path::join(&fan_path, name), *entry)));
    }
    Ok((files, lost_some))
}
