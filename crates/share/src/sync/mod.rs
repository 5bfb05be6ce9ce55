//! The team's queue: one git ref that holds events and content. Merging two queues is a set union.

mod bookmark;
pub mod check;
mod incoming;
mod layout;
mod outgoing;
mod published;
mod remote;
mod renamed;

use std::fs::File;

use serde::Serialize;

use renga_core::Reader;
use renga_core::error::{Error, Result};
use renga_core::proposal::listing::Listed;
use renga_core::queue::{Filter, Proposal};
use renga_core::system::disk;
use renga_review::Decider;
use renga_review::audit::sync_state::{KEPT_BACK, SYNCED_TO, SYNCED_WITH};
use renga_review::upkeep::expire::expire_overdue;

use self::bookmark::Bookmark;
use self::incoming::take_in;
use self::outgoing::offer_to_team;
use self::published::Published;
use self::remote::Remote;
use self::renamed::shared_queue;

pub use self::incoming::SetAside;
pub use self::layout::QUEUE_REF;
pub use self::outgoing::KeptLocal;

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

/// Fetches, merges and pushes the queue. Before the first push to a remote, `confirm` is shown what would be
/// sent. The proposals in `shared` are sent even if they would otherwise stay in this clone.
pub fn sync(
    decider: &Decider,
    remote: Option<&str>,
    shared: &[Proposal],
    confirm: &mut dyn FnMut(&Synced) -> Result<()>,
) -> Result<Synced> {
    let remote = Remote::find(decider, remote)?;
    let _one_at_a_time = sync_lock(decider)?;
    let mut bookmark: Bookmark = decider.queue.note(&remote.note_name(&decider.stash))?.unwrap_or_default();
    let mut synced = Synced { remote: remote.shown_name(), ..Synced::default() };
    let mut tip = remote.fetch(decider)?;
    let published = Published::on(&remote, decider);
    for attempt in 1.. {
        let theirs = shared_queue(decider, tip)?;
        let (fetched, set_aside) = take_in(decider, &theirs, &mut bookmark)?;
        synced.fetched_events += fetched;
        synced.set_aside = set_aside;
        expire_overdue(decider)?;

        let offer = offer_to_team(decider, &theirs, &published, &bookmark, shared)?;
        (synced.pushed_events, synced.pushed, synced.kept_local) =
            (offer.events, offer.proposals.clone(), offer.kept_local.clone());
        let (position, waiting) = (offer.position, offer.waiting.clone());
        if let Some((commit, objects)) =
            offer.into_commit(decider, &theirs, tip)?.filter(|_| !decider.is_dry_run())
        {
            if !std::mem::replace(&mut bookmark.has_pushed, true) {
                confirm(&synced)?;
            }
            decider.store_objects(objects)?;
            if let Err(error) = remote.push(decider, commit, tip) {
                let moved = remote.fetch(decider)?;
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
    decider.queue.write(|| {
        decider.queue.set_note(&remote.note_name(&decider.stash), &bookmark)?;
        decider.queue.set_note(SYNCED_TO, &bookmark.offered)?;
        decider.queue.set_note(KEPT_BACK, &bookmark.waiting)?;
        decider.queue.set_note(SYNCED_WITH, &remote.shown_name())
    })?;
    let listed =
        |filter: Filter| Ok::<_, Error>(decider.queue.proposals(&filter)?.into_iter().map(Listed::from));
    synced.contested = listed(Filter { contested: true, ..Filter::default() })?.collect();
    synced.to_erase = listed(Filter { purged: true, ..Filter::default() })?
        .filter(|listed| !listed.proposal.erased)
        .collect();
    Ok(synced)
}

/// Takes the lock that keeps syncs from overlapping, since every remote is fetched into the same local ref.
fn sync_lock(reader: &Reader) -> Result<Option<File>> {
    (!reader.is_dry_run()).then(|| disk::lock(&reader.stash.shared_dir().join("sync.lock"))).transpose()
}
