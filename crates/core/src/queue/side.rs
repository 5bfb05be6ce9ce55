//! The SQLite databases beside the queue. They are owner-only and versioned, and a damaged one is
//! reported rather than rebuilt.

use std::path::Path;

use rusqlite::{Connection, TransactionBehavior};

use super::format::{self, FORMAT};
use crate::error::{Code, Error, Result};
use crate::limits;
use crate::system::disk;

/// Opens a database, creating it with `schema` or upgrading it with `from_format_1` if needed. In a dry
/// run, writes are visible to this connection and never committed.
pub fn open(file: &Path, schema: &str, from_format_1: &str, is_dry_run: bool) -> Result<Connection> {
    let opened = match (file.exists(), is_dry_run) {
        (false, true) => Connection::open_in_memory(),
        (false, false) => disk::create_private_file(file).map(|()| Connection::open(file))?,
        (true, _) => Connection::open(file),
    };
    let prepared = opened.and_then(|mut db| Ok((prepare(&mut db, schema, FORMAT.into())?, db)));
    match prepared.map_err(Error::from) {
        Err(error) if error.code == Code::QueueDamaged => Err(Error::new(
            Code::IoFailed,
            format!("{} is damaged", file.display()),
            "Move it away, and run `renga ingest --forget`. The next ingest reads the logs that are left.",
        )),
        prepared => {
            let (version, mut db) = prepared?;
            format::require_known(file.display(), version)?;
            format::upgrade(&mut db, version, from_format_1)?;
            db.execute_batch(if is_dry_run { "BEGIN" } else { "" })?;
            Ok(db)
        }
    }
}

/// A savepoint, so that it can nest in a dry run's transaction. If it is not committed, closing the
/// database rolls it back.
pub struct Batch<'a>(&'a Connection);

impl<'a> Batch<'a> {
    pub fn begin(db: &'a Connection) -> Result<Self> {
        Ok(db.execute_batch("SAVEPOINT batch").map(|()| Self(db))?)
    }

    pub fn commit(self) -> Result<()> {
        Ok(self.0.execute_batch("RELEASE batch")?)
    }
}

/// Gives an empty database its tables, and returns its version.
pub fn prepare(db: &mut Connection, schema: &str, version: i64) -> rusqlite::Result<i64> {
    db.busy_timeout(limits::LOCK_WAIT)?;
    let stored = format::of_database;
    if let found @ 1.. = stored(db)? {
        return Ok(found);
    }
    let transaction = db.transaction_with_behavior(TransactionBehavior::Immediate)?;
    if stored(&transaction)? == 0 {
        transaction.execute_batch(&format!("{schema} PRAGMA user_version = {version}"))?;
    }
    transaction.commit().and_then(|()| stored(db))
}
