//! How long a diff may look for its shortest answer.

use std::time::Instant;

use crate::limits;

/// When the diffs of one change, together, must settle for a longer answer.
pub fn deadline() -> Instant {
    Instant::now() + limits::DIFF_EFFORT
}
