//! The public record of each catalogue skill. Records are kept on a branch of their own, so the daily
//! counts stay out of the skills' history.

use chrono::NaiveDate;
use serde::{Deserialize, Serialize};

use crate::asset::{AssetRef, File};

pub const BRANCH: &str = "renga-records";
pub const FILE: &str = "records.jsonl";

#[derive(Debug, Serialize, Deserialize)]
pub struct Record {
    #[serde(rename = "ref")]
    pub asset: AssetRef,
    pub handles: Vec<String>,
    pub uses: usize,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub parents: Vec<AssetRef>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub gifts: Vec<GiftEvent>,
    /// For a skill that is not live: what has become of its proposal.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unlisted: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GiftEvent {
    #[serde(flatten)]
    pub occasion: Occasion,
    pub date: NaiveDate,
    /// The handles that the skill had on that day.
    pub to: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Occasion {
    FirstUse,
    Uses { uses: usize },
    BuiltOn { derived: AssetRef },
}

/// The text of the records file. Each line is a record that starts with its ref, so one can be found
/// without parsing the rest.
#[derive(Default)]
pub struct Records(pub String);

impl Records {
    pub fn to_file(records: &[Record]) -> File {
        let line = |record| serde_json::to_string(&record).expect("keys are text") + "\n";
        File::new(records.iter().map(line).collect::<String>().into_bytes(), false)
    }

    pub fn of(&self, asset: &AssetRef) -> Option<Record> {
        self.mentioning(&format!("{{\"ref\":{}", serde_json::json!(asset))).next()
    }

    pub fn uses(&self, asset: &AssetRef) -> usize {
        self.of(asset).map_or(0, |record| record.uses)
    }

    /// The records whose line contains `text`. Lines that this release cannot parse are skipped.
    pub fn mentioning<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Record> {
        memchr::memmem::find_iter(self.0.as_bytes(), text).filter_map(|at| {
            let start = self.0[..at].rfind('\n').map_or(0, |end| end + 1);
            serde_json::from_str(self.0[start..].lines().next()?).ok()
        })
    }

    pub fn all(&self) -> impl Iterator<Item = Record> {
        self.0.lines().filter_map(|line| serde_json::from_str(line).ok())
    }
}
