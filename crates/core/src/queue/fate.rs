//! What became of each proposal, for statistics over a whole history.

use super::proposal::{WAS_EDITED, named, text};
use super::{Channel, Queue, Status};
use crate::error::Result;

/// The few columns that statistics need. Reading whole rows takes several times as long.
pub struct Fate<'a> {
    pub generator: &'a str,
    pub channel: Channel,
    pub confidence: Option<f64>,
    pub status: Status,
    pub was_edited: bool,
    /// Its last accept was automatic.
    pub was_automatic: bool,
}

impl Queue {
    pub fn each_fate(&self, generator: Option<&str>, mut visit: impl FnMut(Fate)) -> Result<()> {
        let mut select = self.db().prepare(&format!(
            "SELECT generator, channel, confidence, status, flags & {WAS_EDITED}, auto_at IS NOT NULL
             FROM proposals WHERE ?1 IS NULL OR generator = ?1"
        ))?;
        let mut rows = select.query([generator])?;
        while let Some(row) = rows.next()? {
            visit(Fate {
                generator: text(row, 0).unwrap_or_default(),
                channel: named(row, 1).unwrap_or_default(),
                confidence: row.get(2).unwrap_or_default(),
                status: named(row, 3).unwrap_or_default(),
                was_edited: row.get(4).unwrap_or_default(),
                was_automatic: row.get(5).unwrap_or_default(),
            });
        }
        Ok(())
    }

    /// For each proposal that was pending at `since` or later: when it came, and when it was decided.
    /// Times are in milliseconds.
    pub fn waits(&self, since: i64) -> Result<Vec<(i64, Option<i64>)>> {
        let mut select = self.db().prepare(
            "SELECT created_at, iif(status = 'pending', NULL, updated_at) FROM proposals
             WHERE status = 'pending' OR updated_at >= ?",
        )?;
        Ok(select.query_map([since], |row| Ok((row.get(0)?, row.get(1)?)))?.flatten().collect())
    }
}
