//! What the benchmarks share with each other and with the tests. Each uses only some of it.
#![allow(dead_code)]

#[path = "../../tests/renga/support/corpus.rs"]
pub mod corpus;
#[path = "../../tests/renga/support/env.rs"]
pub mod env;
pub mod fixture;
#[path = "../../tests/renga/support/logs.rs"]
pub mod logs;
#[path = "../../tests/renga/support/mcp.rs"]
pub mod mcp;
#[path = "../../tests/renga/support/org.rs"]
pub mod org;
#[path = "../../tests/renga/support/planted.rs"]
pub mod planted;
#[path = "../../tests/renga/support/terminal.rs"]
pub mod terminal;
#[path = "../../tests/renga/support/web.rs"]
pub mod web;

use std::time::Instant;

/// The words after `--` on the command line.
pub fn arguments() -> Vec<String> {
    std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect()
}

/// Whether a group was named, or none was.
pub fn is_wanted(group: &str) -> bool {
    let named = arguments();
    named.is_empty() || named.iter().any(|name| name == group)
}

pub fn milliseconds<T>(work: impl FnOnce() -> T) -> f64 {
    let started = Instant::now();
    work();
    started.elapsed().as_secs_f64() * 1e3
}

pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}
