//! Where things are in the queue's ref, and how an event is written there.

use gix::ObjectId;
use serde::{Deserialize, Serialize};

use renga_core::asset::Digest;
use renga_core::error::{Error, Result};
use renga_core::git::Trees;
use renga_core::json::parse_line;
use renga_core::queue::{Event, format};

pub const QUEUE_REF: &str = "refs/renga/queue";

/// One commit of the ref, and where a stash's queue is in it.
pub struct SharedQueue<'r> {
    pub commit: Option<ObjectId>,
    pub trees: Trees<'r>,
    pub layout: Layout,
    /// The queues of the stashes that this one was widened from. Clones that are behind still write there.
    pub former: Vec<Layout>,
}

impl SharedQueue<'_> {
    pub fn has(&self, file: &str) -> Result<bool> {
        Ok(self.trees.entry(file)?.is_some())
    }

    pub fn layouts(&self) -> impl Iterator<Item = &Layout> {
        [&self.layout].into_iter().chain(&self.former)
    }

    /// Whether this stash's folder, or a former one, has the file that `name` gives.
    pub fn has_anywhere(&self, name: impl Fn(&Layout) -> String) -> Result<bool> {
        self.layouts().try_fold(false, |found, layout| Ok(found || self.has(&name(layout))?))
    }
}

pub struct Layout {
    folder: String,
    /// The folder in this stash that the queue's paths start at. It is empty except for a former stash.
    pub prefix: String,
}

impl Layout {
    pub fn new(folder: &str) -> Self {
        Self::of_former(folder, String::new())
    }

    pub fn of_former(folder: &str, prefix: String) -> Self {
        Self { folder: folder.to_owned(), prefix }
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
    let mut bytes = serde_json::to_vec(&Envelope { format: event.format(), event }).map_err(Error::bug)?;
    bytes.push(b'\n');
    Ok(bytes)
}

pub fn decode(bytes: &[u8]) -> Result<Event> {
    let json = String::from_utf8_lossy(bytes);
    format::require_known("it", format::stated_in(&json)?)?;
    Ok(parse_line::<Envelope>(&json)?.event)
}
