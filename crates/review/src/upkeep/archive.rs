//! Exporting and restoring the whole queue as JSON Lines. Each line is one self-contained proposal.

use std::collections::BTreeMap;
use std::io::{BufRead, Read};
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use renga_core::asset::Digest;
use renga_core::error::{Code, Error, IoContext, Result};
use renga_core::json::parse_line;
use renga_core::queue::{Action, Event, Filter, Status, Submission, format};
use renga_core::{Reader, limits, text};

use super::receive::{Sender, receive_events};
use crate::decider::Decider;

/// Room for a proposal's two sides and its backup, in base 64.
const LINE_BYTES: usize = 4 * limits::PROPOSAL_BYTES;

#[derive(Serialize, Deserialize)]
pub struct Record {
    format: u32,
    id: Uuid,
    /// `asset` and `status` are only for people who read the export. Restoring derives them from the events.
    #[serde(rename = "ref", default)]
    asset: String,
    #[serde(default)]
    status: Status,
    events: Vec<Event>,
    content: BTreeMap<Digest, Bytes>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Bytes {
    Text(String),
    Base64(String),
}

#[derive(Debug, Default)]
pub struct Restored {
    pub proposals: usize,
    pub events: usize,
    /// The errors, each with its line number.
    pub refused: Vec<(usize, Error)>,
}

/// Passes each proposal to `write`, oldest first. Returns the ids of those whose history or content
/// is damaged.
pub fn export_queue(reader: &Reader, mut write: impl FnMut(&Record) -> Result<()>) -> Result<Vec<Uuid>> {
    reader.queue.read(|| {
        let mut damaged = Vec::new();
        for proposal in reader.queue.proposals(&Filter::default())? {
            let history = reader.queue.history(proposal.id).unwrap_or_default();
            let mut is_whole = history.submitted().is_some();
            let mut content = BTreeMap::new();
            for digest in
                history.events().iter().flat_map(|event| event.action.digests()).filter(|_| !proposal.erased)
            {
                match reader.queue.get(digest).ok().flatten().map(String::from_utf8) {
                    Some(Ok(text)) => drop(content.insert(digest, Bytes::Text(text))),
                    Some(Err(binary)) => {
                        drop(content.insert(digest, Bytes::Base64(BASE64_STANDARD.encode(binary.as_bytes()))))
                    }
                    None => is_whole = false,
                }
            }
            let events = history.events().to_vec();
            write(&Record {
                format: events.iter().map(Event::format).max().unwrap_or(format::FIRST_FORMAT),
                id: proposal.id,
                asset: proposal.asset.into(),
                status: proposal.status,
                events,
                content,
            })?;
            damaged.extend((!is_whole).then_some(proposal.id));
        }
        Ok(damaged)
    })
}

/// Adds what an export has and the queue lacks. The stash is not touched.
pub fn restore_queue(decider: &Decider, mut reader: impl BufRead, name: &Path) -> Result<Restored> {
    let _lock = decider.lock()?;
    decider.queue.write(|| {
        let mut restored = Restored::default();
        let mut line = Vec::new();
        for number in 1.. {
            line.clear();
            match reader.by_ref().take(LINE_BYTES as u64).read_until(b'\n', &mut line).cannot("read", name)? {
                0 => break,
                LINE_BYTES => {
                    return Err(limits::exceeded(format!("line {number}"), limits::size(LINE_BYTES)));
                }
                _ if line.trim_ascii().is_empty() => continue,
                _ => {}
            }
            match restore_line(decider, &text::decode(&line)) {
                Ok((events, refused)) => {
                    restored.proposals += usize::from(events > 0);
                    restored.events += events;
                    restored.refused.extend(refused.into_iter().map(|error| (number, error)));
                }
                Err(error) if error.code == Code::InvalidProposal => restored.refused.push((number, error)),
                Err(error) => return Err(error),
            }
        }
        decider.queue.forget_verdicts()?;
        Ok(restored)
    })
}

/// The folder of the stash that these events were exported from, if that was before it was widened.
fn former_stash_of<'a>(reader: &'a Reader, events: &[Event]) -> Option<&'a str> {
    let layout = &reader.policy.layout;
    let Action::Submitted(Submission { asset, .. }) = &events.first()?.action else { return None };
    layout
        .former_stashes()
        .find(|prefix| !layout.covers(asset) && asset.under(prefix).is_ok_and(|moved| layout.covers(&moved)))
}

fn restore_line(decider: &Decider, line: &str) -> Result<(usize, Vec<Error>)> {
    format::require_known("the export", format::stated_in(line)?)?;
    let Record { id, mut events, content, .. } = parse_line(line)?;
    if let Some(prefix) = former_stash_of(decider, &events) {
        events = events.into_iter().map(|event| event.under(prefix)).collect::<Result<_>>()?;
    }
    let find = |digest| match content.get(&digest) {
        Some(Bytes::Text(text)) => Ok(Some(text.clone().into_bytes())),
        Some(Bytes::Base64(code)) => Ok(BASE64_STANDARD.decode(code).ok()),
        None => Ok(None),
    };
    for digest in content.keys() {
        if find(*digest)?.is_none_or(|bytes| Digest::of(&bytes) != *digest) {
            return Err(Error::new(
                Code::InvalidProposal,
                "its content does not match its hash",
                "Restore from another copy.",
            ));
        }
    }
    let received = receive_events(decider, id, events, Sender::Export, &find)?;
    // Store the content of known events too, which repairs any that is damaged here.
    if decider.queue.find(id)?.is_some_and(|proposal| !proposal.purged) {
        for digest in decider.queue.history(id)?.events().iter().flat_map(|event| event.action.digests()) {
            find(digest)?.map(|bytes| decider.queue.put(&bytes)).transpose()?;
        }
    }
    Ok((received.added, received.refused.into_iter().map(|(_, error)| error).collect()))
}
