//! What this clone knows of a team, without asking the remote.

use renga_core::Reader;
use renga_core::error::Result;
use renga_core::queue::{Channel, Filter, Proposal};

/// The queue's note that holds its position at the last sync.
pub const SYNCED_TO: &str = "synced-to";

/// The queue's note that lists the proposals that the last sync held back until a branch is pushed.
pub const KEPT_BACK: &str = "kept-back";

/// The queue's note that names the remote of the last sync.
pub const SYNCED_WITH: &str = "synced-with";

/// The queue's note that this stash began here, and is not a clone of another.
pub const STARTED_HERE: &str = "started-here";

/// Whether teammates may be waiting for decisions: the stash has been synced, or its repository has a remote.
pub fn may_have_a_team(reader: &Reader) -> Result<bool> {
    Ok(is_shared(reader)? || !reader.repo()?.git.remote_names().is_empty())
}

/// Whether this stash has ever exchanged its queue with a remote.
pub fn is_shared(reader: &Reader) -> Result<bool> {
    Ok(reader.queue.note::<String>(SYNCED_WITH)?.is_some())
}

/// Whether this is a clone of someone's stash that has never fetched their queue.
pub fn has_yet_to_sync(reader: &Reader) -> Result<bool> {
    Ok(reader.queue.note::<bool>(STARTED_HERE)?.is_none() && !is_shared(reader)? && may_have_a_team(reader)?)
}

/// The captured edits that have not been through a sync. The working tree no longer has them.
pub fn only_here(reader: &Reader) -> Result<Vec<Proposal>> {
    let synced_to = reader.queue.note(SYNCED_TO)?.unwrap_or(0);
    let mut captured =
        reader.queue.proposals(&Filter { channel: Some(Channel::Capture), ..Filter::pending() })?;
    let kept: Vec<uuid::Uuid> = reader.queue.note(KEPT_BACK)?.unwrap_or_default();
    captured.retain(|proposal| {
        kept.contains(&proposal.id)
            || reader.queue.position_of(proposal.id).is_ok_and(|position| position > synced_to)
    });
    Ok(captured)
}

/// How many accepts and reverts the queue has after `position`.
pub(crate) fn landings_after(reader: &Reader, position: i64) -> Result<usize> {
    let mut landings = 0;
    reader.queue.each_event(position, |_, event| {
        landings += usize::from(event.is_some_and(|event| event.action.landing().is_some()));
        Ok(())
    })?;
    Ok(landings)
}
