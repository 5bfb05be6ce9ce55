//! Appending events, and keeping each proposal's row in step with them.

use rusqlite::{Row, params};
use uuid::Uuid;

use super::event::{Action, Event};
use super::proposal::{self, CONTESTED, CREATES, ERASED, PAUSES_GENERATOR, PURGED, WAS_EDITED};
use super::{History, Queue, Status};
use crate::base::clock::Time;
use crate::base::error::{Error, Result};

/// Starts the name of a note for each expiry that no person has been told of.
const UNREPORTED: &str = "expired ";

impl Queue {
    /// A proposal's events. Any that cannot be read are left out; `doctor` reports them.
    pub fn history(&self, proposal: Uuid) -> Result<History> {
        let mut select =
            self.db().prepare_cached("SELECT body FROM events WHERE proposal = ? ORDER BY seq")?;
        let events = select.query_map([proposal.to_string()], |row| Ok(read_event(row, 0)))?;
        Ok(History::new(events.filter_map(Result::transpose).collect::<Result<_, _>>()?))
    }

    /// Stores an event. False if it was stored already. Call this inside [`Queue::write`].
    pub fn append(&self, event: &Event) -> Result<bool> {
        let is_new = self.insert(event)?;
        if is_new {
            self.derive(event.proposal)?;
        }
        Ok(is_new)
    }

    /// The same, for several events of one proposal. Call [`Self::derive`] after the last.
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

    /// Has a proposal wait from `since`, until its next event. This corrects a wrong clock's work.
    pub fn wait_from(&self, id: Uuid, since: Time) -> Result<()> {
        let mut update = self
            .db()
            .prepare_cached("UPDATE proposals SET status = 'pending', updated_at = ? WHERE id = ?")?;
        update.execute((since.timestamp_millis(), id.to_string()))?;
        Ok(())
    }

    /// The proposals that have expired since this was last called.
    pub fn take_unreported_expiries(&self) -> Result<Vec<Uuid>> {
        let mut select =
            self.db().prepare_cached("SELECT name FROM notes WHERE name > ?1 AND name < ?1 || 'z'")?;
        let names: Vec<String> =
            select.query_map([UNREPORTED], |row| row.get(0))?.collect::<Result<_, _>>()?;
        if !names.is_empty() {
            self.write(|| names.iter().try_for_each(|name| self.clear_note(name)))?;
        }
        Ok(names.iter().filter_map(|name| name[UNREPORTED.len()..].parse().ok()).collect())
    }

    /// Rewrites a proposal's row from its events.
    pub fn derive(&self, id: Uuid) -> Result<()> {
        let history = self.history(id)?;
        if let Some((event, submission)) = history.submitted() {
            let mut insert = self.db().prepare_cached(
                "INSERT OR IGNORE INTO proposals (id, ref, generator, channel, confidence, reason, run, added, removed,
                     created_at, edit_key, content_key, watched) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            )?;
            insert.execute(params![
                id.to_string(),
                submission.asset.as_str(),
                submission.generator,
                submission.channel.to_string(),
                submission.confidence,
                submission.reason,
                submission.run,
                submission.size.added,
                submission.size.removed,
                event.at.timestamp_millis(),
                submission.edit_key,
                submission.content_key(),
                submission.watched_paths().join("\n"),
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
            latest.action.landing().and_then(|landing| landing.commit.as_ref()),
            history.last_automatic_accept().map(|time| time.timestamp_millis()),
            flags.iter().filter(|(is_set, _)| *is_set).map(|(_, flag)| flag).sum::<i64>(),
            id.to_string(),
        ])?;
        Ok(())
    }

    /// Calls `visit` with each event stored after position `since`, oldest first: the id of its
    /// proposal as stored, and the event if it can be read.
    pub fn each_event(
        &self,
        since: i64,
        mut visit: impl FnMut(&str, Option<Event>) -> Result<()>,
    ) -> Result<()> {
        let mut select = self.db().prepare("SELECT proposal, body FROM events WHERE seq > ? ORDER BY seq")?;
        let mut rows = select.query([since])?;
        while let Some(row) = rows.next()? {
            visit(proposal::text(row, 0).unwrap_or_default(), read_event(row, 1))?;
        }
        Ok(())
    }

    /// The position of a proposal's first event.
    pub fn position_of(&self, proposal: Uuid) -> Result<i64> {
        Ok(self.db().query_row(
            "SELECT min(seq) FROM events WHERE proposal = ?",
            [proposal.to_string()],
            |row| row.get(0),
        )?)
    }

    /// The position of the newest event. It grows whenever anything happens.
    pub fn position(&self) -> Result<i64> {
        Ok(self.db().query_row("SELECT coalesce(max(seq), 0) FROM events", [], |row| row.get(0))?)
    }
}

fn read_event(row: &Row, column: usize) -> Option<Event> {
    serde_json::from_str(proposal::text(row, column)?).ok()
}
