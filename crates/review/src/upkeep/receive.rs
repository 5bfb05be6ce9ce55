//! Taking in events that were made elsewhere: by a teammate, or in an export. They are untrusted.

use std::collections::HashSet;

use uuid::Uuid;

use renga_core::asset::{AssetRef, Digest, path};
use renga_core::change::diff;
use renga_core::error::{Code, Error, Result};
use renga_core::privacy::secrets;
use renga_core::propose::fields::{check_fields, check_note};
use renga_core::queue::{Action, Event, History, StoredChange};
use renga_core::{Reader, limits, text};

use crate::decider::Decider;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sender {
    /// The user's own export, which comes back exactly as it left.
    Export,
    Team,
}

#[derive(Default)]
pub struct Received {
    pub added: usize,
    pub refused: Vec<(Uuid, Error)>,
}

fn refuse(cause: impl std::fmt::Display) -> Error {
    Error::new(Code::InvalidProposal, cause, "It was set aside; nothing else depends on it.")
}

/// Adds those of one proposal's `events` that are new and valid. `content` looks up the files that
/// they refer to. Call this with the stash lock held.
pub fn receive_events(
    decider: &Decider,
    id: Uuid,
    events: Vec<Event>,
    sender: Sender,
    content: &dyn Fn(Digest) -> Result<Option<Vec<u8>>>,
) -> Result<Received> {
    let known = decider.queue.history(id)?;
    let had_content = known.submitted().is_some() && !known.has(&Action::Erased);
    let mut ids: HashSet<Uuid> = known.events().iter().map(|event| event.id).collect();
    let stored = ids.clone();
    let new = events.into_iter().filter(|event| ids.insert(event.id));
    let offered = History::new(known.events().iter().cloned().chain(new).collect());
    // A purge or an overruled finding affects earlier events, so every event is checked before any is stored.
    let (mut received, mut sound) = (Received::default(), Vec::new());
    let mut outline = Outline::of(&known);
    for event in offered.events().iter().filter(|event| !stored.contains(&event.id)) {
        match check_place(event, id, &outline, sender) {
            Ok(()) => {
                outline.add(event);
                sound.push(event.clone());
            }
            Err(error) => received.refused.push((event.id, error)),
        }
    }
    let actions = || known.events().iter().chain(&sound).map(|event| &event.action);
    let is_purged = actions().any(|action| *action == Action::Purged);
    let is_overruled = actions()
        .filter_map(Action::landing)
        .any(|landing| landing.allowed.iter().any(|rule| rule == "secret"));
    let mut outline = Outline::of(&known);
    for mut event in sound {
        let added = decider.queue.write(|| {
            check_place(&event, id, &outline, sender)?;
            if is_purged {
                event.action.erase_text();
            } else {
                store_content(decider, &mut event, is_overruled, sender, content)?;
            }
            decider.recorder.insert(&event)
        });
        match added {
            Ok(added) => {
                received.added += usize::from(added);
                outline.add(&event);
            }
            Err(error) if matches!(error.code, Code::IoFailed | Code::Locked | Code::QueueDamaged) => {
                return Err(error);
            }
            Err(error) => received.refused.push((event.id, error)),
        }
    }
    if received.added > 0 {
        decider.recorder.derive(id)?;
    }
    let known = decider.queue.history(id)?;
    if received.added > 0 && sender == Sender::Team && !known.has(&Action::Fetched) {
        decider.record(id, Action::Fetched)?;
    }
    if known.has(&Action::Purged) && !had_content && !known.has(&Action::Erased) {
        decider.record(id, Action::Erased)?;
    }
    Ok(received)
}

fn store_content(
    reader: &Reader,
    event: &mut Event,
    is_overruled: bool,
    sender: Sender,
    content: &dyn Fn(Digest) -> Result<Option<Vec<u8>>>,
) -> Result<()> {
    let mut total = 0;
    for digest in event.action.digests() {
        if reader.queue.get(digest)?.is_some() {
            continue;
        }
        let bytes = match content(digest)?.filter(|bytes| Digest::of(bytes) == digest) {
            Some(bytes) => bytes,
            // What was damaged when it was exported comes back as a record that can be closed.
            None if sender == Sender::Export => continue,
            None => {
                return Err(refuse(format!("the content {:.12} is missing or damaged", digest.to_string())));
            }
        };
        total += bytes.len();
        if bytes.len() > limits::FILE_BYTES || total > 2 * limits::PROPOSAL_BYTES {
            return Err(limits::exceeded("its content", limits::size(limits::PROPOSAL_BYTES)));
        }
        reader.queue.put(&bytes)?;
    }
    if sender == Sender::Export {
        return Ok(());
    }
    let change = reader.queue.get_change(event.action.files())?;

    for file in
        change.files().iter().filter(|_| !is_overruled && !matches!(event.action, Action::Reverted(_)))
    {
        let [before, after] = [&file.before, &file.after]
            .map(|side| text::decode(side.as_ref().map_or(&[], |file| &file.bytes)));
        if let Some(secret) = secrets::first_new(&after, &before) {
            return Err(refuse(format!("{} holds what looks like {}", file.path, secret.what)));
        }
    }
    // Bulk accepts filter by size, so it is recomputed instead of trusting the sender.
    if let Action::Submitted(submission) = &mut event.action {
        (submission.size, submission.edit_key) = diff::measure(change.files());
    }
    Ok(())
}

/// As much of a history as it takes to check the next event.
#[derive(Default)]
struct Outline {
    asset: Option<AssetRef>,
    events: usize,
    /// The events that set a status. A new event may follow only these.
    steps: HashSet<Uuid>,
}

impl Outline {
    fn of(history: &History) -> Self {
        let mut outline = Self::default();
        history.events().iter().for_each(|event| outline.add(event));
        outline
    }

    fn add(&mut self, event: &Event) {
        if let Action::Submitted(submission) = &event.action {
            self.asset.get_or_insert_with(|| submission.asset.clone());
        }
        self.events += 1;
        self.steps.extend(event.action.status().map(|_| event.id));
    }
}

/// Whether an event is well formed, and fits onto what is `known` of its proposal.
fn check_place(event: &Event, proposal: Uuid, known: &Outline, sender: Sender) -> Result<()> {
    if event.proposal != proposal || proposal.is_nil() {
        return Err(refuse("it belongs to another proposal"));
    }
    if sender == Sender::Team && known.events >= limits::PROPOSAL_EVENTS {
        return Err(limits::exceeded(
            "its proposal's history",
            format!("{} events", limits::PROPOSAL_EVENTS),
        ));
    }
    let asset = match (&event.action, &known.asset) {
        (Action::Submitted(submission), None) if event.after.is_empty() && !submission.files.is_empty() => {
            check_fields(submission)?;
            &submission.asset
        }
        (Action::Submitted(_), _) => return Err(refuse("it is not a valid first event of its proposal")),
        (_, None) => return Err(refuse("its proposal is not in the queue")),
        (_, Some(asset)) => asset,
    };
    let is_known = |id: &Uuid| known.steps.contains(id);
    let is_first = matches!(event.action, Action::Submitted(_));
    if sender == Sender::Team && !is_first && (event.after.is_empty() || !event.after.iter().all(is_known)) {
        return Err(refuse("it follows an event that is not in the queue"));
    }
    if sender == Sender::Team && event.action.is_local() {
        return Err(refuse("events of its kind are never shared"));
    }
    let files = event.action.files();
    let is_unsafe = |file: &&StoredChange| !asset.owns(&file.path) || path::danger(&file.path).is_some();
    if let Some(file) = files.iter().find(is_unsafe) {
        return Err(refuse(format!("unsafe-path: {}", text::one_line(&file.path))));
    }
    if files.len() > limits::PROPOSAL_FILES || !files.is_sorted_by(|a, b| a.path < b.path) {
        return Err(refuse("its files are too many, repeated or out of order"));
    }

    [event.action.note(), event.by.clone()].iter().flatten().try_for_each(|text| check_note("event", text))
}
