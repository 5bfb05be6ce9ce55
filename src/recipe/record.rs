//! What this clone knows of a recipe beyond its files: its trials, and when it was last wanted.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::asset::{AssetRef, Digest};
use crate::base::clock::Time;
use crate::base::error::Result;
use crate::review::Workspace;

/// Beyond this many trials, the oldest that passed make room.
const MOST_TRIALS: usize = 100;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Record {
    pub last_used: Option<Time>,
    /// Why it was last wanted. This is shown to people, and goes into no skill, prompt or command.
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
    /// Of every file that the recipe had.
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
    /// From 1. A result that is not met is the last step's.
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
    pub fn verdict_on(&self, content: Digest) -> Option<&Trial> {
        self.trials.iter().rfind(|trial| {
            trial.content == content && (trial.failure.is_some() || trial.purpose == Purpose::Verify)
        })
    }

    pub(super) fn add(&mut self, trial: Trial) {
        let spare = self.trials.iter().position(|old| old.failure.is_none() && old.purpose == Purpose::Run);
        spare.filter(|_| self.trials.len() >= MOST_TRIALS).map(|place| self.trials.remove(place));
        self.trials.push(trial);
    }
}

fn note_name(asset: &AssetRef) -> String {
    format!("recipe {asset}")
}

impl Workspace {
    pub(super) fn recipe_record(&self, asset: &AssetRef) -> Result<Record> {
        Ok(self.queue.note(&note_name(asset))?.unwrap_or_default())
    }

    /// Also notes that the recipe was used now.
    pub(super) fn update_record(&self, asset: &AssetRef, change: impl FnOnce(&mut Record)) -> Result<()> {
        self.queue.write(|| {
            let mut record = Record { last_used: Some(self.now), ..self.recipe_record(asset)? };
            change(&mut record);
            self.queue.set_note(&note_name(asset), &record)
        })
    }
}
