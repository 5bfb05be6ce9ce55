//! The version of everything that renga stores, and refusing what a newer one wrote.

use std::fmt::Display;

use serde::Deserialize;

use crate::error::{Code, Error, Result};
use crate::json;

pub const FORMAT: u32 = 1;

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
