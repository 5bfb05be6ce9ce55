//! The version of everything that renga stores, and refusing what a newer one wrote.

use std::fmt::Display;

use rusqlite::{Connection, TransactionBehavior};
use serde::Deserialize;

use crate::error::{Code, Error, Result};
use crate::json;

pub const FORMAT: u32 = 2;
/// What is shared with others is marked with this format for as long as that can hold it, so that their
/// older releases go on reading it.
pub const FIRST_FORMAT: u32 = 1;

/// Refuses `what` if it is in a later format than this release reads.
pub fn require_known(what: impl Display, version: i64) -> Result<()> {
    if version <= FORMAT.into() {
        return Ok(());
    }
    Err(Error::new(
        Code::NewerFormat,
        format!("{what} is in format {version}, from a newer renga; this one reads format {FORMAT}"),
        "Upgrade renga. Nothing was changed.",
    ))
}

/// The `format` of a JSON object. It is read first, since the rest of a newer one may not parse.
pub fn stated_in(object: &str) -> Result<i64> {
    #[derive(Deserialize)]
    struct Header {
        format: i64,
    }
    json::parse_line(object).map(|Header { format }| format)
}

pub(super) fn of_database(db: &Connection) -> rusqlite::Result<i64> {
    db.query_row("PRAGMA user_version", [], |row| row.get(0))
}

/// Brings a database that was found in `version` to this format, by running `from_format_1`.
pub(super) fn upgrade(db: &mut Connection, version: i64, from_format_1: &str) -> rusqlite::Result<()> {
    if version >= FORMAT.into() {
        return Ok(());
    }
    let transaction = db.transaction_with_behavior(TransactionBehavior::Immediate)?;
    // Another process may have done it while this one waited.
    if of_database(&transaction)? == 1 {
        transaction.execute_batch(&format!("{from_format_1} PRAGMA user_version = {FORMAT}"))?;
    }
    transaction.commit()
}
