//! The time limit on searching for a minimal diff.

use std::time::Instant;

use crate::limits;

/// A deadline for all the diffs of one change. After it they are still correct, but may not be minimal.
pub fn deadline() -> Instant {
    Instant::now() + limits::DIFF_EFFORT
}
