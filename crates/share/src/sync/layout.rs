//! Where things are in the queue's ref, and how an event is written there.

use gix::ObjectId;
use serde::{Deserialize, Serialize};

use renga_core::asset::Digest;
use renga_core::error::{Error, Result};
use renga_core::git::Trees;
use renga_core::json::parse_line;
use renga_core::queue::Event;
use renga_core::queue::format::{self, FORMAT};

pub const QUEUE_REF: &str = "refs/renga/queue";

/// One commit of the ref, and where a stash's queue is in it.
pub struct SharedQueue<'r> {
    pub commit: Option<ObjectId>,
    pub trees: Trees<'r>,
    pub layout: Layout,
}

impl SharedQueue<'_> {
    pub fn has(&self, file: &str) -> Result<bool> {
        Ok(self.trees.entry(file)?.is_some())
    }
}

pub struct Layout {
    folder: String,
}

impl Layout {
    pub fn new(folder: &str) -> Self {
        Self { folder: folder.to_owned() }
    }

    /// The file whose presence tells an empty queue from one that was never pushed.
    pub(crate) fn format_file(&self) -> String {
        format!("{}/format", self.folder)
    }

    /// The file that lists the folders that this one replaced.
    pub(crate) fn moved_file(&self) -> String {
        format!("{}/moved-from", self.folder)
    }

    pub(crate) fn events_folder(&self) -> String {
        format!("{}/events", self.folder)
    }

    pub(crate) fn event_file(&self, event: &Event) -> String {
        let proposal = event.proposal.to_string();
        format!("{}/{}/{proposal}.{}.json", self.events_folder(), &proposal[..2], event.id)
    }

    pub(crate) fn content_file(&self, digest: Digest) -> String {
        let name = digest.to_string();
        format!("{}/content/{}/{name}", self.folder, &name[..2])
    }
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
