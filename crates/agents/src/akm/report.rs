//! What a migration carried over, and what it left.

use std::path::PathBuf;

use serde::Serialize;

use renga_core::privacy::secrets;
use renga_core::text::one_line;

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Migrated {
    pub from: PathBuf,
    /// How many assets this run added.
    pub assets: usize,
    pub proposals: usize,
    /// How many of the pending proposals have a base that akm did not keep.
    pub unknown_base: usize,
    pub settings: Vec<String>,
    pub not_carried: Vec<NotCarried>,
}

impl Migrated {
    pub(crate) fn leave(&mut self, what: impl AsRef<str>, why: impl AsRef<str>) {
        let [what, why] = [what.as_ref(), why.as_ref()].map(|text| secrets::redact(&one_line(text)));
        self.not_carried.push(NotCarried { what, why });
    }
}

#[derive(Debug, Serialize)]
pub struct NotCarried {
    pub what: String,
    pub why: String,
}
