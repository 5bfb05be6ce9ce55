//! Places where a test can make renga crash or fail. Release builds contain none.
//!
//! `RENGA_FAIL_AT=N:MODE` acts at the Nth point that a process passes. `crash` kills it, `error`
//! fails that step alone, and `full` fails that step and every later one, as a full disk does.

// A test sets this from outside, and it must reach code that has no `Environment`.
#![expect(clippy::disallowed_methods)]

use crate::error::Result;

const VARIABLE: &str = "RENGA_FAIL_AT";

pub fn is_armed() -> bool {
    cfg!(debug_assertions) && std::env::var_os(VARIABLE).is_some()
}

#[cfg(not(debug_assertions))]
#[inline(always)]
pub fn pass(_step: &str) -> Result<()> {
    Ok(())
}

#[cfg(debug_assertions)]
pub fn pass(step: &str) -> Result<()> {
    use std::io::ErrorKind;
    use std::sync::atomic::{AtomicUsize, Ordering};

    use crate::error::IoContext;

    static PASSED: AtomicUsize = AtomicUsize::new(0);

    let setting = std::env::var(VARIABLE).unwrap_or_default();
    let Some((Ok(target), mode)) = setting.split_once(':').map(|(n, mode)| (n.parse::<usize>(), mode)) else {
        return Ok(());
    };
    let count = PASSED.fetch_add(1, Ordering::SeqCst) + 1;
    if count == target {
        eprintln!("failpoint: {step}");
    }
    match mode {
        "crash" if count == target => {
            use rustix::process::{Signal, getpid, kill_process};
            kill_process(getpid(), Signal::KILL).cannot("crash at", step)
        }
        "error" if count == target => Err(ErrorKind::Other).cannot("pass", step),
        "full" if count >= target => Err(ErrorKind::StorageFull).cannot("pass", step),
        _ => Ok(()),
    }
}
