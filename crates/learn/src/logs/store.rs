//! What is kept of the logs, since agents delete theirs: excerpts with no secrets, for a limited time.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use rusqlite::{Connection, OptionalExtension, params};

use renga_core::clock::Time;
use renga_core::error::{Error, Result};
use renga_core::queue::side;
use renga_core::settings::Origin;

use super::find::Log;
use super::read::{Cursor, Part};
use super::{Conversation, key_of};

pub const FILE: &str = "logs.db";
const SCHEMA: &str = "
    CREATE TABLE logs (id INTEGER PRIMARY KEY, stamp INTEGER, origin INTEGER NOT NULL, scope INTEGER NOT NULL);
    CREATE TABLE cursors (id INTEGER PRIMARY KEY, path TEXT NOT NULL, cursor TEXT NOT NULL);
    CREATE TABLE excerpts (log INTEGER NOT NULL, conversation INTEGER NOT NULL, kept_at INTEGER NOT NULL, json TEXT NOT NULL);
    CREATE INDEX excerpts_by_log ON excerpts (log);
    CREATE INDEX excerpts_by_age ON excerpts (kept_at);
    CREATE INDEX excerpts_by_conversation ON excerpts (conversation);
";

/// How a log was last read.
#[derive(Clone, Copy, PartialEq)]
pub struct Known {
    /// `None` if the reading did not reach its end.
    pub stamp: Option<i64>,
    pub origin: Origin,
    /// Names the projects that were wanted, or is `WHOLE`.
    pub scope: i64,
}

/// The scope of a log of which nothing was left out.
pub(crate) const WHOLE: i64 = 0;

pub struct Store(Connection);

impl Conversation {
    pub fn id(&self) -> i64 {
        key_of([self.agent.to_string().as_bytes(), self.session.as_bytes(), &[self.is_automated.into()]])
    }
}

impl Store {
    pub fn open(dir: &Path, is_dry_run: bool) -> Result<Self> {
        let db = side::open(&dir.join(FILE), SCHEMA, "", is_dry_run)?;
        db.execute_batch("PRAGMA secure_delete = ON")?;
        Ok(Self(db))
    }

    pub fn transaction(&self) -> Result<side::Batch<'_>> {
        side::Batch::begin(&self.0)
    }

    pub fn known(&self) -> Result<HashMap<i64, Known>> {
        let origin = |number| {
            [Origin::Personal, Origin::Organization]
                .get::<usize>(number)
                .copied()
                .unwrap_or(Origin::Community)
        };
        let mut select = self.0.prepare("SELECT id, stamp, origin, scope FROM logs")?;
        let known = |row: &rusqlite::Row| {
            Ok((row.get(0)?, Known { stamp: row.get(1)?, origin: origin(row.get(2)?), scope: row.get(3)? }))
        };
        Ok(select.query_map([], known)?.collect::<Result<_, _>>()?)
    }

    pub fn cursor(&self, log: &Log) -> Result<Option<Cursor>> {
        let mut select = self.0.prepare_cached("SELECT cursor FROM cursors WHERE id = ?")?;
        let json: Option<String> = select.query_row([log.id], |row| row.get(0)).optional()?;
        Ok(json.and_then(|json| serde_json::from_str(&json).ok()))
    }

    pub fn put(&self, log: &Log, known: Known, part: &Part, now: Time) -> Result<()> {
        if part.is_first {
            self.0.prepare_cached("DELETE FROM excerpts WHERE log = ?")?.execute([log.id])?;
        }
        for conversation in &part.harvest.conversations {
            let json = serde_json::to_string(conversation).map_err(Error::bug)?;
            let mut insert = self.0.prepare_cached("INSERT INTO excerpts VALUES (?, ?, ?, ?)")?;
            insert.execute((log.id, conversation.id(), now.timestamp(), json))?;
        }
        let mut note = self.0.prepare_cached("INSERT OR REPLACE INTO logs VALUES (?, ?, ?, ?)")?;
        note.execute(params![log.id, known.stamp, known.origin as u8, known.scope])?;
        let cursor = serde_json::to_string(&part.cursor).map_err(Error::bug)?;
        let mut note = self.0.prepare_cached("INSERT OR REPLACE INTO cursors VALUES (?, ?, ?)")?;
        note.execute((log.id, log.path.to_string_lossy(), cursor))?;
        Ok(())
    }

    /// The logs stay known, so what has expired is not read again.
    pub fn expire(&self, kept_before: Time) -> Result<usize> {
        Ok(self.0.execute("DELETE FROM excerpts WHERE kept_at < ?", [kept_before.timestamp()])?)
    }

    /// The folders in which the kept conversations were held.
    pub fn projects(&self) -> Result<Vec<String>> {
        let mut select = self.0.prepare("SELECT DISTINCT coalesce(json ->> 'project', '') FROM excerpts")?;
        Ok(select.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?)
    }

    pub(crate) fn conversation_count(&self) -> Result<usize> {
        Ok(self.0.query_row("SELECT count(DISTINCT conversation) FROM excerpts", [], |row| row.get(0))?)
    }

    /// Calls `visit` with each conversation, one at a time. A record that its logs repeat comes once.
    pub(crate) fn each_conversation(
        &self,
        mut visit: impl FnMut(Conversation, &Path) -> Result<()>,
    ) -> Result<()> {
        let mut select =
            self.0.prepare("SELECT DISTINCT conversation FROM excerpts ORDER BY conversation")?;
        for id in select.query_map([], |row| row.get(0))? {
            self.conversation(id?)?.map(|(conversation, log)| visit(conversation, &log)).transpose()?;
        }
        Ok(())
    }

    /// With the first log that it was read from.
    pub fn conversation(&self, id: i64) -> Result<Option<(Conversation, PathBuf)>> {
        let sql = "SELECT json, path FROM excerpts JOIN cursors ON id = log WHERE conversation = ? ORDER BY path, excerpts.rowid";
        let mut select = self.0.prepare_cached(sql)?;
        let rows = select.query_map([id], |row| Ok((row.get::<_, String>(0)?, row.get::<_, String>(1)?)))?;
        let rows: Vec<_> = rows.collect::<Result<_, _>>()?;
        let parts = rows
            .iter()
            .filter_map(|(json, path)| Some((serde_json::from_str::<Conversation>(json).ok()?, path.into())));
        let mut joined = parts.reduce(|(mut whole, path), (part, _)| {
            whole.entries.extend(part.entries);
            whole.origin = whole.origin.max(part.origin);
            (whole, path)
        });
        let mut seen = std::collections::HashSet::new();
        joined.iter_mut().for_each(|(whole, _)| whole.entries.retain(|entry| seen.insert(entry.key)));
        Ok(joined)
    }
}
