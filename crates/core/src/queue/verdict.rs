//! A cache of whether each proposal applies, so that a listing need not merge them all again.

use rusqlite::Row;
use uuid::Uuid;

use super::proposal::{by_name, text};
use super::{Applies, Queue};
use crate::error::Result;

/// The suffix in the `applies` column for a proposal that has a caution.
const CAUTION: &str = ", caution";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Verdict {
    /// The paths that the verdict depends on, one to a line.
    watched: String,
    pub applies: Option<Applies>,
    pub has_caution: bool,
    /// A hash of those paths' metadata, if it was old enough to trust.
    pub stamp: Option<i64>,
    /// A hash of their content, for when only the metadata has changed.
    pub seen: Option<i64>,
}

impl Verdict {
    pub(crate) fn watching(paths: &[String]) -> Self {
        Self { watched: paths.join("\n"), ..Self::default() }
    }

    pub(crate) fn watched(&self) -> impl Iterator<Item = &str> + Clone {
        self.watched.lines()
    }

    pub(crate) fn from_row(row: &Row, first: usize) -> Self {
        let judged = text(row, first + 1).unwrap_or_default();
        Self {
            watched: row.get(first).unwrap_or_default(),
            applies: by_name(judged.trim_end_matches(CAUTION)),
            has_caution: judged.ends_with(CAUTION),
            stamp: row.get(first + 2).unwrap_or_default(),
            seen: row.get(first + 3).unwrap_or_default(),
        }
    }
}

impl Queue {
    pub fn remember_verdict(&self, id: Uuid, verdict: &Verdict) -> Result<()> {
        let mut update =
            self.db().prepare_cached("UPDATE proposals SET applies = ?, stamp = ?, seen = ? WHERE id = ?")?;
        update.execute((
            verdict
                .applies
                .map(|applies| format!("{applies}{}", if verdict.has_caution { CAUTION } else { "" })),
            verdict.stamp,
            verdict.seen,
            id.to_string(),
        ))?;
        Ok(())
    }

    pub fn forget_verdicts(&self) -> Result<()> {
        self.run("UPDATE proposals SET applies = NULL WHERE applies IS NOT NULL")
    }
}
