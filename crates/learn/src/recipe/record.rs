//! What this clone records about a recipe besides its files: its trials, and when it was last used.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use renga_core::Reader;
use renga_core::asset::{AssetRef, Digest};
use renga_core::clock::Time;
use renga_core::error::Result;

/// Past this many trials, each new one evicts the oldest successful run. Failures and verifications are kept.
const MOST_TRIALS: usize = 100;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Record {
    pub last_used: Option<Time>,
    /// Why it was last used. This is shown to people, and goes into no skill, prompt or command.
    pub intent: Option<String>,
    /// Oldest first.
    pub trials: Vec<Trial>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Trial {
    pub id: String,
    pub at: Time,
    pub purpose: Purpose,
    pub version: usize,
    /// The digest of all the recipe's files at the time.
    pub content: Digest,
    pub inputs: BTreeMap<String, String>,
    pub failure: Option<Failure>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Purpose {
    Run,
    Verify,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    /// The step that failed, counted from 1. An unmet final result counts against the last step.
    pub step: usize,
    pub expected: String,
    pub actual: String,
}

impl std::fmt::Display for Failure {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "at step {}, expected that {}, but {}", self.step, self.expected, self.actual)
    }
}

impl Trial {
    pub fn outcome(&self) -> &'static str {
        match (&self.failure, self.purpose) {
            (Some(_), _) => "failed",
            (None, Purpose::Verify) => "verified",
            (None, Purpose::Run) => "ran as expected",
        }
    }
}

impl Record {
    /// The trial that says whether `content` works: its last failure or verification.
    pub(crate) fn verdict_on(&self, content: Digest) -> Option<&Trial> {
        self.trials.iter().rfind(|trial| {
            trial.content == content && (trial.failure.is_some() || trial.purpose == Purpose::Verify)
        })
    }

    pub fn add(&mut self, trial: Trial) {
        let spare = self.trials.iter().position(|old| old.failure.is_none() && old.purpose == Purpose::Run);
        spare.filter(|_| self.trials.len() >= MOST_TRIALS).map(|place| self.trials.remove(place));
        self.trials.push(trial);
    }
}

fn note_name(asset: &AssetRef) -> String {
    format!("recipe {asset}")
}

pub(crate) fn recipe_record(reader: &Reader, asset: &AssetRef) -> Result<Record> {
    Ok(reader.queue.note(&note_name(asset))?.unwrap_or_default())
}

/// Applies `change` to the recipe's record, and sets its last use to now.
pub(crate) fn update_record(
    reader: &Reader,
    asset: &AssetRef,
    change: impl FnOnce(&mut Record),
) -> Result<()> {
    reader.queue.write(|| {
        let mut record = Record { last_used: Some(reader.now), ..recipe_record(reader, asset)? };
        change(&mut record);
        reader.queue.set_note(&note_name(asset), &record)
    })
}
