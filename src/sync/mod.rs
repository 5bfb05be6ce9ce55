//! The team's queue: one git ref that holds events and content. Merging two queues is a set union.

pub mod check;
mod incoming;
mod layout;
mod outgoing;
mod published;
mod remote;
mod renamed;

use std::collections::BTreeSet;
use std::fs::File;

use gix::ObjectId;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

pub use incoming::SetAside;
pub use layout::QUEUE_REF;
pub use outgoing::KeptLocal;
use published::Published;
use remote::Remote;

use crate::base::disk;
use crate::base::error::{Error, Result};
use crate::queue::{Filter, Proposal};
use crate::review::team::{KEPT_BACK, SYNCED_TO, SYNCED_WITH};
use crate::review::{Listed, Workspace};
use crate::source::write::store_objects;

/// Each lost race means that someone else's push got in, so a few tries are enough.
const MOST_ATTEMPTS: usize = 12;

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Synced {
    pub remote: String,
    pub fetched_events: usize,
    pub pushed_events: usize,
    /// The proposals that those pushed events belong to.
    pub pushed: Vec<Listed>,
    pub kept_local: Vec<KeptLocal>,
    pub set_aside: Vec<SetAside>,
    pub contested: Vec<Listed>,
    /// Purged by a teammate, and still held here.
    pub to_erase: Vec<Listed>,
}

/// How far this clone has got with one remote, so that a sync costs what has changed.
#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Bookmark {
    /// The last commit of the ref that was read.
    read: Option<String>,
    /// The position in the local queue up to which everything has been offered.
    offered: i64,
    /// Files that could not be taken in. They are tried, and named, every time.
    set_aside: BTreeSet<String>,
    /// Proposals that wait for a branch to be pushed. They are offered every time.
    #[serde(default)]
    waiting: BTreeSet<Uuid>,
    has_pushed: bool,
}

impl Workspace {
    /// Fetches, merges and pushes. Before the first push to a remote, `confirm` is shown what would go.
    /// Those in `shared` go even if they would otherwise stay in this clone.
    pub fn sync(
        &self,
        remote: Option<&str>,
        shared: &[Proposal],
        confirm: &mut dyn FnMut(&Synced) -> Result<()>,
    ) -> Result<Synced> {
        let remote = Remote::find(self, remote)?;
        let _one_at_a_time = self.sync_lock()?;
        let mut bookmark: Bookmark = self.queue.note(&remote.note_name(&self.stash))?.unwrap_or_default();
        let mut synced = Synced { remote: remote.shown_name(), ..Synced::default() };
        let mut tip = remote.fetch(self)?;
        let published = Published::on(&remote, self);
        for attempt in 1.. {
            let theirs = self.shared_queue(tip)?;
            let (fetched, set_aside) = self.take_in(&theirs, &mut bookmark)?;
            synced.fetched_events += fetched;
            synced.set_aside = set_aside;
            self.expire()?;

            let offer = self.offer(&theirs, &published, &bookmark, shared)?;
            (synced.pushed_events, synced.pushed, synced.kept_local) =
                (offer.events, offer.proposals.clone(), offer.kept_local.clone());
            let (position, waiting) = (offer.position, offer.waiting.clone());
            if let Some((commit, objects)) =
                offer.into_commit(self, &theirs, tip)?.filter(|_| !self.is_dry_run())
            {
                if !std::mem::replace(&mut bookmark.has_pushed, true) {
                    confirm(&synced)?;
                }
                store_objects(&self.lock()?, self.repo()?, objects)?;
                if let Err(error) = remote.push(self, commit, tip) {
                    let moved = remote.fetch(self)?;
                    if moved == tip || attempt == MOST_ATTEMPTS {
                        return Err(error);
                    }
                    tip = moved;
                    continue;
                }
                bookmark.read = Some(commit.to_string());
            }
            (bookmark.offered, bookmark.waiting) = (position, waiting);
            break;
        }
        self.queue.write(|| {
            self.queue.set_note(&remote.note_name(&self.stash), &bookmark)?;
            self.queue.set_note(SYNCED_TO, &bookmark.offered)?;
            self.queue.set_note(KEPT_BACK, &bookmark.waiting)?;
            self.queue.set_note(SYNCED_WITH, &remote.shown_name())
        })?;
        let listed =
            |filter: Filter| Ok::<_, Error>(self.queue.proposals(&filter)?.into_iter().map(Listed::from));
        synced.contested = listed(Filter { contested: true, ..Filter::default() })?.collect();
        synced.to_erase = listed(Filter { purged: true, ..Filter::default() })?
            .filter(|listed| !listed.proposal.erased)
            .collect();
        Ok(synced)
    }

    /// All remotes are fetched into the one local ref, so syncs must not overlap.
    fn sync_lock(&self) -> Result<Option<File>> {
        (!self.is_dry_run()).then(|| disk::lock(&self.stash.shared_dir().join("sync.lock"))).transpose()
    }
}

impl Bookmark {
    fn read_commit(&self) -> Option<ObjectId> {
        self.read.as_ref()?.parse().ok()
    }
}
