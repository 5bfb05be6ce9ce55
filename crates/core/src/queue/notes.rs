//! A key-value table for small state, such as the write that is in progress.

use rusqlite::OptionalExtension;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Queue, damaged};
use crate::error::{Error, Result};

pub(crate) const CACHE_NOTE: &str = "cache";

impl Queue {
    pub fn note<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        let mut select = self.db().prepare_cached("SELECT value FROM notes WHERE name = ?")?;
        let value: Option<String> = select.query_row([name], |row| row.get(0)).optional()?;
        let parse = |value: String| serde_json::from_str(&value).map_err(|error| damaged(error, &self.path));
        value.map(parse).transpose()
    }

    pub fn set_note(&self, name: &str, value: &impl Serialize) -> Result<()> {
        let value = serde_json::to_string(value).map_err(Error::bug)?;
        self.db().execute("INSERT OR REPLACE INTO notes VALUES (?, ?)", [name, &value])?;
        Ok(())
    }

    /// Caches `value` until the next decision. Does nothing if an event has been added since `position`.
    pub fn set_cache(&self, position: i64, value: &impl Serialize) -> Result<()> {
        self.write(|| if self.position()? == position { self.set_note(CACHE_NOTE, value) } else { Ok(()) })
    }

    pub fn cache<T: DeserializeOwned>(&self) -> Option<T> {
        self.note(CACHE_NOTE).ok().flatten()
    }

    /// Every note but those that describe this database file.
    pub fn lasting_notes(&self) -> Result<Vec<(String, serde_json::Value)>> {
        let mut select = self.db().prepare("SELECT name, value FROM notes WHERE name NOT IN (?, ?)")?;
        let notes = select
            .query_map([CACHE_NOTE, super::AS_LEFT], |row| Ok((row.get(0)?, row.get::<_, String>(1)?)))?;
        Ok(notes
            .flatten()
            .filter_map(|(name, value)| Some((name, serde_json::from_str(&value).ok()?)))
            .collect())
    }

    pub fn clear_note(&self, name: &str) -> Result<()> {
        self.db().prepare_cached("DELETE FROM notes WHERE name = ?")?.execute([name])?;
        Ok(())
    }
}
