//! The database of skill uses. Each is stored once, so reading a log again does not raise the totals.
//!
//! Uses outlive the logs and their excerpts, and hold no text of either.

use std::path::Path;

use rusqlite::Connection;

use crate::asset::{AssetRef, marker, path};
use crate::clock::DAY;
use crate::error::Result;
use crate::queue::side;
use crate::settings::Origin;
use crate::text;

pub const FILE: &str = "uses.db";
const SCHEMA: &str = "
    CREATE TABLE uses (record INTEGER PRIMARY KEY, key TEXT NOT NULL, skill TEXT NOT NULL, at INTEGER NOT NULL,
        origin TEXT NOT NULL, log INTEGER NOT NULL, plugin TEXT NOT NULL DEFAULT '', path TEXT NOT NULL DEFAULT '',
        is_typed INTEGER NOT NULL DEFAULT 0, ref TEXT);
    CREATE INDEX uses_by_skill ON uses (skill, at);
    CREATE INDEX uses_by_log ON uses (log);
    CREATE INDEX uses_by_ref ON uses (ref, at);
";
const FROM_FORMAT_1: &str = "
    ALTER TABLE uses ADD COLUMN plugin TEXT NOT NULL DEFAULT '';
    ALTER TABLE uses ADD COLUMN path TEXT NOT NULL DEFAULT '';
    ALTER TABLE uses ADD COLUMN is_typed INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE uses ADD COLUMN ref TEXT;
    UPDATE uses SET ref = 'skills/' || skill;
    CREATE INDEX uses_by_ref ON uses (ref, at);
";

/// What a log says of the skill or the command that was used. What it leaves unsaid is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Called {
    /// The last part of the name, as a marker's id.
    pub skill: String,
    /// What came before that part: a plugin's name, or a command's folder.
    pub plugin: String,
    /// The skill's folder.
    pub path: String,
}

impl Called {
    pub fn named(name: &str) -> Self {
        let plugin = name.rsplit_once(':').map_or("", |(plugin, _)| plugin);
        Self { skill: marker::id_of(name), plugin: path::fold(&text::clip(plugin, 255)), path: String::new() }
    }
}

/// The name as an agent shows it, such as `codetools:review`.
impl std::fmt::Display for Called {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}{}{}", self.plugin, if self.plugin.is_empty() { "" } else { ":" }, self.skill)
    }
}

#[derive(Debug)]
pub struct Use {
    /// Identifies the log record. It is equal in a forked conversation's copy, so only the first is stored.
    pub record: i64,
    /// SHA-1 of `session:entry:occurrence`.
    pub key: String,
    pub called: Called,
    /// The person typed its name; otherwise the agent chose it.
    pub is_typed: bool,
    /// In milliseconds.
    pub at: i64,
    pub origin: Origin,
}

#[derive(Debug)]
pub enum Report {
    Used(Use),
    /// The log record with this id turned out not to be a use.
    Void(i64),
    /// A later record gave the folder of the skill that this one used.
    Located(i64, String),
}

/// The uses of one skill on one day.
pub struct Day {
    /// The ref of the asset, or for a use that counts for none, the name that it was called by.
    pub name: String,
    pub is_of_an_asset: bool,
    pub uses: usize,
    pub typed: usize,
    /// The time of the last, in milliseconds.
    pub last: i64,
}

pub struct Uses(Connection);

impl Uses {
    pub fn open(dir: &Path, is_dry_run: bool) -> Result<Self> {
        side::open(&dir.join(FILE), SCHEMA, FROM_FORMAT_1, is_dry_run).map(Self)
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
            Report::Used(Use {
                record,
                key,
                called: Called { skill, plugin, path },
                is_typed,
                at,
                origin,
            }) => {
                let mut insert = self
                    .0
                    .prepare_cached("INSERT OR IGNORE INTO uses VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, NULL)")?;
                let added = insert.execute((
                    record,
                    key,
                    skill,
                    at,
                    origin.to_string(),
                    log,
                    plugin,
                    path,
                    is_typed,
                ))?;
                if added == 0 {
                    let mut update = self.0.prepare_cached(
                        "UPDATE uses SET plugin = ?, path = max(path, ?), is_typed = ? WHERE record = ?",
                    )?;
                    update.execute((plugin, path, is_typed, record))?;
                }
                added as isize
            }
            Report::Located(record, path) => {
                self.0
                    .prepare_cached("UPDATE uses SET path = ? WHERE record = ?")?
                    .execute((path, record))?;
                0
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

    /// Counts each use for the asset that `asset_of` gives, if any.
    pub fn attribute(&self, asset_of: impl Fn(&Called) -> Option<AssetRef>) -> Result<()> {
        let mut select = self.0.prepare("SELECT DISTINCT skill, plugin, path, ref FROM uses")?;
        let read = |row: &rusqlite::Row| {
            Ok((Called { skill: row.get(0)?, plugin: row.get(1)?, path: row.get(2)? }, row.get(3)?))
        };
        let known: Vec<(Called, Option<String>)> = select.query_map([], read)?.collect::<Result<_, _>>()?;
        let batch = self.transaction()?;
        for (called, was) in known {
            let asset = asset_of(&called).map(String::from);
            if asset != was {
                let mut update = self
                    .0
                    .prepare_cached("UPDATE uses SET ref = ? WHERE skill = ? AND plugin = ? AND path = ?")?;
                update.execute((asset, called.skill, called.plugin, called.path))?;
            }
        }
        batch.commit()
    }

    pub fn total(&self, asset: &AssetRef) -> Result<usize> {
        let mut select = self.0.prepare_cached("SELECT count(*) FROM uses WHERE ref = ?")?;
        Ok(select.query_row([asset.as_str()], |row| row.get(0))?)
    }

    /// The uses per asset or name and day, sorted by that and then by date.
    pub fn days(&self, asset: Option<&AssetRef>, origin: Option<Origin>) -> Result<Vec<Day>> {
        let of_asset = if asset.is_some() { "ref = ?1" } else { "?1 IS NULL" };
        let mut select = self.0.prepare(&format!(
            "SELECT coalesce(ref, ltrim(plugin || ':', ':') || skill), ref IS NOT NULL, count(*), sum(is_typed), max(at)
             FROM uses WHERE {of_asset} AND (?2 IS NULL OR origin = ?2) GROUP BY 1, 2, at / {DAY} ORDER BY 1, 2, 5"
        ))?;
        let day = |row: &rusqlite::Row| {
            Ok(Day {
                name: row.get(0)?,
                is_of_an_asset: row.get(1)?,
                uses: row.get(2)?,
                typed: row.get(3)?,
                last: row.get(4)?,
            })
        };
        let values = (asset.map(AssetRef::as_str), origin.map(|origin| origin.to_string()));
        Ok(select.query_map(values, day)?.collect::<Result<_, _>>()?)
    }
}
