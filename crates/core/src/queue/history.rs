//! Reading events.

use rusqlite::Row;
use uuid::Uuid;

use super::event::Event;
use super::{History, Queue, proposal};
use crate::error::Result;

/// The prefix of the notes that mark expiries not yet reported to a person.
pub(super) const UNREPORTED: &str = "expired ";

impl Queue {
    /// A proposal's events. Any that cannot be read are left out; `doctor` reports them.
    pub fn history(&self, proposal: Uuid) -> Result<History> {
        let mut select =
            self.db().prepare_cached("SELECT body FROM events WHERE proposal = ? ORDER BY seq")?;
        let events = select.query_map([proposal.to_string()], |row| Ok(read_event(row, 0)))?;
        Ok(History::new(events.filter_map(Result::transpose).collect::<Result<_, _>>()?))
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
