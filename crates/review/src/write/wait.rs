//! Waiting for a lock that another process holds.

use std::time::{Duration, Instant};

use renga_core::error::Result;

/// Calls `attempt` until it succeeds or `patience` runs out.
pub fn retry(patience: Duration, mut attempt: impl FnMut() -> Result<bool>) -> Result<bool> {
    let started = Instant::now();
    while !attempt()? {
        if started.elapsed() >= patience {
            return Ok(false);
        }
        std::thread::sleep(Duration::from_millis(1));
    }
    Ok(true)
}
