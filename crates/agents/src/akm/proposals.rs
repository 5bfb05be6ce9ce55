//! akm's proposals as renga's events, under the same ids.

use std::collections::HashMap;
use std::fs;

use uuid::Uuid;

use renga_core::asset::{AssetRef, Digest, File};
use renga_core::change::{Change, FileChange, endings};
use renga_core::clock::Time;
use renga_core::error::{Code, Error, Result};
use renga_core::privacy::secrets;
use renga_core::queue::{Action, Channel, Event, Landing, RunTag, Status, StoredChange, Submission};
use renga_core::stash::folder;
use renga_core::text;
use renga_review::Decider;
use renga_review::upkeep::receive::{Sender, receive_events};

use super::home::Home;
use super::records::Record;
use super::report::Migrated;

/// akm has no status for expiry; it rejects with exactly this reason.
const EXPIRED: &str = "expired: no action within retention window";

pub fn carry(decider: &Decider, home: &Home, records: &[Record], migrated: &mut Migrated) -> Result<()> {
    // 0.9 keeps only the hash of a base. Another proposal's text or backup may be that version.
    let texts = records
        .iter()
        .flat_map(|record| [Some(record.payload.content.as_bytes()), record.backup_bytes.as_deref()])
        .flatten();
    let versions: HashMap<Digest, &[u8]> = texts.map(|bytes| (Digest::of(bytes), bytes)).collect();
    let _lock = decider.lock()?;
    decider.queue.write(|| {
        for record in records {
            let what = format!("proposal {} ({})", record.id, record.asset);
            if let Some(ours) = decider.queue.find(record.id)? {
                if ours.status == Status::Pending
                    && record.status != "pending"
                    && record.updated_at > ours.updated_at
                {
                    migrated.leave(
                        what,
                        format!("akm has {} it since it was migrated; decide it here too", record.status),
                    );
                }
                continue;
            }
            match decider.queue.write(|| carry_one(decider, home, record, &versions)) {
                Ok(is_base_known) => {
                    migrated.proposals += 1;
                    migrated.unknown_base += usize::from(!is_base_known && record.status == "pending");
                    if !is_base_known && record.status == "accepted" {
                        migrated.leave(
                            format!("the backup of {what}"),
                            "akm did not keep it, so the proposal cannot be reverted",
                        );
                    }
                }
                Err(error) if matches!(error.code, Code::QueueDamaged | Code::Locked) => return Err(error),
                Err(error) => migrated.leave(what, error.message),
            }
        }
        Ok(())
    })
}

/// Adds one akm proposal to the queue. Returns whether its base is known.
fn carry_one(
    decider: &Decider,
    home: &Home,
    record: &Record,
    versions: &HashMap<Digest, &[u8]>,
) -> Result<bool> {
    let asset: AssetRef = record.asset.parse()?;
    let (change, is_base_known) = change_of(home, &asset, record, versions)?;
    let sides = || change.files().iter().flat_map(|file| [&file.before, &file.after]).flatten();
    if let Some(secret) = sides().find_map(|file| secrets::find(&text::decode(&file.bytes)).pop()) {
        return Err(Error::new(
            Code::InvalidProposal,
            format!("secret: it holds what looks like {}", secret.what),
            "Leave it out.",
        ));
    }
    let submission = Submission {
        confidence: record.confidence,
        run: record.source_run.clone().map(RunTag::Named),
        unknown_base: !is_base_known,
        ..Submission::new(asset, &change, &record.source, Channel::Akm)
    };
    let reason = record.review.as_ref().and_then(|review| review.reason.clone());
    let decided = record.review.as_ref().and_then(|review| review.decided_at).unwrap_or(record.updated_at);
    let landing = |change: &Change, reason| Landing {
        files: if is_base_known { StoredChange::all_of(change) } else { Vec::new() },
        reason,
        ..Landing::default()
    };
    let mut steps = vec![(record.created_at, Action::Submitted(submission))];
    match record.status.as_str() {
        "pending" => steps.push((decider.now, Action::Reopened)),
        "accepted" => steps.push((decided, Action::Accepted(landing(&change, reason)))),
        "reverted" => steps.extend([
            (decided, Action::Accepted(landing(&change, None))),
            (decided, Action::Reverted(landing(&change.reversed(), reason))),
        ]),
        "rejected" if reason.as_deref() == Some(EXPIRED) => steps.push((decided, Action::Expired)),
        "rejected" => steps.push((
            decided,
            Action::Rejected { reason: reason.unwrap_or_else(|| "rejected in akm".to_owned()) },
        )),
        other => {
            return Err(Error::usage(format!("`{other}` is not a status that akm has"), "Leave it out."));
        }
    }
    let content = |digest| Ok(sides().find(|file| file.digest() == digest).map(|file| file.bytes.to_vec()));
    let received = receive_events(decider, record.id, chain(record.id, steps), Sender::Export, &content)?;
    received.refused.into_iter().next().map_or(Ok(is_base_known), |(_, error)| Err(error))
}

/// Links `steps` into a chain of events. Their ids are derived from the proposal's, so teammates
/// who each migrate the same stash get the same events.
fn chain(proposal: Uuid, steps: Vec<(Time, Action)>) -> Vec<Event> {
    let mut events: Vec<Event> = Vec::new();
    for (at, action) in steps {
        let seed =
            Digest::of_parts([proposal.to_string(), format!("{} {:?}", events.len(), action.status())]);
        let id = uuid::Builder::from_random_bytes(std::array::from_fn(|index| seed.0[index])).into_uuid();
        events.push(Event {
            id,
            proposal,
            after: Vec::from_iter(events.last().map(|event| event.id)),
            at,
            by: None,
            action,
        });
    }
    events
}

fn change_of(
    home: &Home,
    asset: &AssetRef,
    record: &Record,
    versions: &HashMap<Digest, &[u8]>,
) -> Result<(Change, bool)> {
    let path = asset.main_path();
    let place = home.stash.join(&path);
    let live = folder::read_if_file(&place)?;
    let file = |bytes: &[u8]| File::new(bytes, live.as_ref().is_some_and(|live| live.executable));
    let operation = record.changes.first().map(|change| change.op.as_str());
    let was_written = matches!(record.status.as_str(), "accepted" | "reverted");
    let (before, is_known) = match (&record.backup_bytes, record.before_hash) {
        (Some(backup), _) => (Some(file(backup)), true),
        (None, Some(hash)) if live.as_ref().is_some_and(|live| live.digest() == hash) => (live.clone(), true),
        (None, Some(hash)) => {
            versions.get(&hash).map_or((live.clone(), false), |bytes| (Some(file(bytes)), true))
        }
        (None, None) if operation == Some("create") => (None, true),
        (None, None) if was_written => (None, operation.is_none() && !record.names_a_backup()),
        // 0.8 kept nothing of the base. A file that has not been written since is still that version.
        (None, None) => {
            let written = fs::metadata(&place).and_then(|metadata| metadata.modified()).ok().map(Time::from);
            (live.clone(), written.is_none_or(|written| written <= record.created_at))
        }
    };
    let mut after = (operation != Some("delete")).then(|| file(record.payload.content.as_bytes()));
    if let Some((before, new)) = before.as_ref().zip(after.clone()).filter(|_| !was_written) {
        after = Some(endings::follow(before, new));
    }
    let mut files =
        vec![FileChange { before: before.filter(|before| Some(before) != after.as_ref()), path, after }];
    for other in record.changes.iter().skip(1) {
        if !asset.owns(&other.path) || renga_core::asset::path::danger(&other.path).is_some() {
            return Err(Error::usage(
                format!("it also changes {}, which is not part of {asset}", other.path),
                "Leave it out.",
            ));
        }
        let before = (other.op != "create")
            .then(|| folder::read_if_file(&home.stash.join(&other.path)))
            .transpose()?
            .flatten();
        let after = other
            .after
            .as_ref()
            .map(|text| File::new(text.as_bytes(), before.as_ref().is_some_and(|file| file.executable)));
        files.push(FileChange { path: other.path.clone(), before, after });
    }
    // akm hashes and backs up the first file only.
    Ok((
        files.into_iter().collect(),
        is_known && record.changes.iter().skip(1).all(|other| other.op == "create"),
    ))
}
