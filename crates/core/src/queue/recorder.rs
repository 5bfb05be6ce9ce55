//! Appending events, and keeping each proposal's row in step with them.

use std::rc::Rc;

use rusqlite::params;
use uuid::Uuid;

use super::event::{Action, Event};
use super::history::UNREPORTED;
use super::proposal::{CONTESTED, CREATES, ERASED, PAUSES_GENERATOR, PURGED, WAS_EDITED};
use super::{Queue, Status};
use crate::clock::Time;
use crate::error::{Error, Result};

/// The handle that appends events to a queue. It cannot be made from a borrowed [`Queue`].
#[derive(Clone)]
pub struct Recorder(Rc<Queue>);

impl std::ops::Deref for Recorder {
    type Target = Queue;

    fn deref(&self) -> &Queue {
        &self.0
    }
}

impl Recorder {
    pub fn of(queue: Queue) -> Self {
        Self(Rc::new(queue))
    }

    pub fn for_reading(&self) -> Rc<Queue> {
        self.0.clone()
    }

    /// Stores an event and updates its proposal's row. Returns false if the event was already stored.
    /// Call this inside [`Queue::write`].
    pub fn append(&self, event: &Event) -> Result<bool> {
        let is_new = self.insert(event)?;
        if is_new {
            self.derive(event.proposal)?;
        }
        Ok(is_new)
    }

    /// Stores an event without updating its proposal's row, and returns whether it was new. Call
    /// [`Self::derive`] after a proposal's last event.
    pub fn insert(&self, event: &Event) -> Result<bool> {
        let body = serde_json::to_string(event).map_err(Error::bug)?;
        let mut insert =
            self.db().prepare_cached("INSERT OR IGNORE INTO events (proposal, id, body) VALUES (?, ?, ?)")?;
        let is_new = insert.execute([event.proposal.to_string(), event.id.to_string(), body])? == 1;
        if is_new && event.action == Action::Expired {
            self.set_note(&format!("{UNREPORTED}{}", event.proposal), &true)?;
        }
        if !matches!(event.action, Action::Submitted(_) | Action::Held { .. } | Action::Expired) {
            self.clear_note(super::notes::CACHE_NOTE)?;
        }
        Ok(is_new)
    }

    /// Marks a proposal's row as pending since `since`, to correct for a wrong clock. Its next event
    /// overrides this.
    pub fn wait_from(&self, id: Uuid, since: Time) -> Result<()> {
        let mut update = self
            .db()
            .prepare_cached("UPDATE proposals SET status = 'pending', updated_at = ? WHERE id = ?")?;
        update.execute((since.timestamp_millis(), id.to_string()))?;
        Ok(())
    }

    /// Rewrites a proposal's row from its events.
    pub fn derive(&self, id: Uuid) -> Result<()> {
        let history = self.history(id)?;
        if let Some((event, submission)) = history.submitted() {
            let mut insert = self.db().prepare_cached(
                "INSERT OR IGNORE INTO proposals (id, ref, generator, channel, confidence, reason, run, added, removed,
                     created_at, edit_key, content_key, watched, type) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            )?;
            insert.execute(params![
                id.to_string(),
                submission.asset.as_str(),
                &*submission.generator,
                submission.channel.to_string(),
                submission.confidence,
                submission.reason,
                submission.run.as_ref().map(ToString::to_string),
                submission.size.added,
                submission.size.removed,
                event.at.timestamp_millis(),
                submission.edit_key,
                submission.content_key(),
                submission.watched_paths().join("\n"),
                submission.asset.stored_type().map(crate::asset::AssetType::singular),
            ])?;
        }
        let Some(latest) = history.latest() else {
            return Ok(());
        };
        let flags = [
            (history.is_contested(), CONTESTED),
            (history.has(&Action::Purged), PURGED),
            (history.has(&Action::Erased), ERASED),
            (matches!(latest.action, Action::Superseded { .. }), WAS_EDITED),
            (
                history.status() == Status::Pending
                    && history.submitted().is_some_and(|(_, submission)| submission.creates()),
                CREATES,
            ),
            (history.pauses_generator(), PAUSES_GENERATOR),
        ];
        let mut update = self.db().prepare_cached(
            "UPDATE proposals SET status = ?, updated_at = ?, note = ?, commit_id = ?, auto_at = ?, flags = ? WHERE id = ?",
        )?;
        update.execute(params![
            history.status().to_string(),
            latest.at.timestamp_millis(),
            history.note(),
            latest.action.landing().and_then(|landing| Some(landing.commit?.to_string())),
            history.last_automatic_accept().map(|time| time.timestamp_millis()),
            flags.iter().filter(|(is_set, _)| *is_set).map(|(_, flag)| flag).sum::<i64>(),
            id.to_string(),
        ])?;
        Ok(())
    }
}
