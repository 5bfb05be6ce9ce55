//! The database of skill uses. Each is stored once, so reading a log again does not raise the totals.
//!
//! Uses outlive the logs and their excerpts, and hold no text of either.

use std::path::Path;

use rusqlite::Connection;

use crate::clock::DAY;
use crate::error::Result;
use crate::queue::side;
use crate::settings::Origin;

pub const FILE: &str = "uses.db";
const SCHEMA: &str = "
    CREATE TABLE uses (record INTEGER PRIMARY KEY, key TEXT NOT NULL, skill TEXT NOT NULL, at INTEGER NOT NULL,
        origin TEXT NOT NULL, log INTEGER NOT NULL);
    CREATE INDEX uses_by_skill ON uses (skill, at);
    CREATE INDEX uses_by_log ON uses (log);
";

#[derive(Debug)]
pub struct Use {
    /// Identifies the log record. It is equal in a forked conversation's copy, so only the first is stored.
    pub record: i64,
    /// SHA-1 of `session:entry:occurrence`.
    pub key: String,
    pub skill: String,
    /// In milliseconds.
    pub at: i64,
    pub origin: Origin,
}

#[derive(Debug)]
pub enum Report {
    Used(Use),
    /// The log record with this id turned out not to be a use.
    Void(i64),
}

/// The uses of one skill on one day.
pub struct Day {
    pub skill: String,
    pub uses: usize,
    /// The time of the last, in milliseconds.
    pub last: i64,
}

pub struct Uses(Connection);

impl Uses {
    pub fn open(dir: &Path, is_dry_run: bool) -> Result<Self> {
        side::open(&dir.join(FILE), SCHEMA, is_dry_run).map(Self)
    }

    /// Opens the database if it exists, which it does after the first ingest.
    pub fn open_if_any(dir: &Path) -> Result<Option<Self>> {
        dir.join(FILE).exists().then(|| Self::open(dir, false)).transpose()
    }

    pub fn transaction(&self) -> Result<side::Batch<'_>> {
        side::Batch::begin(&self.0)
    }

    /// Adds or removes a use, and returns the change in the number of uses.
    pub fn record(&self, log: i64, report: &Report) -> Result<isize> {
        Ok(match report {
            Report::Used(Use { record, key, skill, at, origin }) => {
                let mut insert =
                    self.0.prepare_cached("INSERT OR IGNORE INTO uses VALUES (?, ?, ?, ?, ?, ?)")?;
                insert.execute((record, key, skill, at, origin.to_string(), log))? as isize
            }
            Report::Void(record) => {
                -(self.0.prepare_cached("DELETE FROM uses WHERE record = ?")?.execute([record])? as isize)
            }
        })
    }

    /// Changes the origin of a log's uses. Community logs do not count, so their uses are deleted.
    pub fn reassign(&self, log: i64, origin: Origin) -> Result<()> {
        match origin {
            Origin::Community => self.0.execute("DELETE FROM uses WHERE log = ?", [log])?,
            _ => self.0.execute("UPDATE uses SET origin = ? WHERE log = ?", (origin.to_string(), log))?,
        };
        Ok(())
    }

    pub fn total(&self, skill: &str) -> Result<usize> {
        Ok(self
            .0
            .prepare_cached("SELECT count(*) FROM uses WHERE skill = ?")?
            .query_row([skill], |row| row.get(0))?)
    }

    /// The uses per skill and day, sorted by skill and then by date.
    pub fn days(&self, skill: Option<&str>, origin: Option<Origin>) -> Result<Vec<Day>> {
        let of_skill = if skill.is_some() { "skill = ?1" } else { "?1 IS NULL" };
        let mut select = self.0.prepare(&format!(
            "SELECT skill, count(*), max(at) FROM uses WHERE {of_skill} AND (?2 IS NULL OR origin = ?2)
             GROUP BY skill, at / {DAY} ORDER BY 1, 3"
        ))?;
        let day = |row: &rusqlite::Row| Ok(Day { skill: row.get(0)?, uses: row.get(1)?, last: row.get(2)? });
        Ok(select
            .query_map((skill, origin.map(|origin| origin.to_string())), day)?
            .collect::<Result<_, _>>()?)
    }
}
