//! Where things are in the queue's ref, and how an event is written there.

use serde::{Deserialize, Serialize};

use crate::asset::Digest;
use crate::base::error::{Error, Result};
use crate::base::json::parse_line;
use crate::queue::Event;
use crate::queue::format::{self, FORMAT};

use crate::source::Stash;

pub const QUEUE_REF: &str = "refs/renga/queue";

/// Its presence tells an empty queue from one that was never pushed.
pub fn format_file(stash: &Stash) -> String {
    format!("{}/format", stash.key())
}

pub fn events_folder(stash: &Stash) -> String {
    format!("{}/events", stash.key())
}

pub fn event_file(stash: &Stash, event: &Event) -> String {
    let proposal = event.proposal.to_string();
    format!("{}/{}/{proposal}.{}.json", events_folder(stash), &proposal[..2], event.id)
}

pub fn content_file(stash: &Stash, digest: Digest) -> String {
    let name = digest.to_string();
    format!("{}/content/{}/{name}", stash.key(), &name[..2])
}

#[derive(Serialize, Deserialize)]
struct Envelope {
    format: u32,
    #[serde(flatten)]
    event: Event,
}

pub fn encode(event: Event) -> Result<Vec<u8>> {
    let mut bytes = serde_json::to_vec(&Envelope { format: FORMAT, event }).map_err(Error::bug)?;
    bytes.push(b'\n');
    Ok(bytes)
}

pub fn decode(bytes: &[u8]) -> Result<Event> {
    let json = String::from_utf8_lossy(bytes);
    format::require_known("it", format::stated_in(&json)?)?;
    Ok(parse_line::<Envelope>(&json)?.event)
}
