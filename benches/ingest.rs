//! Times `renga ingest` against `jq`, on copies of the corpus's logs that each have ids of their own.
//!
//! It needs `RENGA_CORPUS`, `jq` and GNU `time`. `cargo bench --bench ingest -- MEGABYTES` sets the size.

#![allow(clippy::disallowed_methods, reason = "variables say where the corpus and the tools are")]

mod support;

use std::io::Write;

use support::corpus::{corpus, write_copies_of_logs};
use support::env::{Env, RENGA};
use support::{median, milliseconds};

/// Milliseconds, and the peak of memory in MiB.
fn ingest(env: &Env, path: &str) -> (f64, f64) {
    let mut peak = String::new();
    let time = milliseconds(|| peak = env.run_program("time", &["-f", "%M", RENGA, "ingest", path], "").err);
    (time, peak.trim().parse::<f64>().expect("ingest succeeds") / 1024.0)
}

fn main() {
    let megabytes: usize = support::arguments().first().map_or(1000, |size| size.parse().unwrap());
    let env = Env::with(&[]);
    let logs = write_copies_of_logs(&env.at("../logs"), &corpus().join("logs"), megabytes * 1_000_000);
    env.run_program("sync", &[], "");
    let by_jq = milliseconds(|| {
        env.run_program("sh", &["-c", "find ../logs -type f -exec jq -c .type {} + >/dev/null"], "")
    });
    let afresh = |_| {
        env.ok(&["ingest", "--forget"]);
        ingest(&env, "../logs")
    };
    let firsts: Vec<(f64, f64)> = (0..3).map(afresh).collect();
    let first = median(firsts.iter().map(|(time, _)| *time));
    let again = median((0..11).map(|run| {
        let record =
            format!(r#"{{"type":"user","uuid":"new{run}","message":{{"content":"One more thing."}}}}"#);
        writeln!(std::fs::File::options().append(true).open(&logs[0]).unwrap(), "{record}").unwrap();
        milliseconds(|| env.ok(&["ingest", "../logs"]))
    }));
    let long_line = format!(r#"{{"type":"user","message":{{"content":"{}"}}}}"#, "x".repeat(100_000_000));
    env.write("../long.jsonl", std::fs::read_to_string(&logs[0]).unwrap() + &long_line + "\n");
    let kept = std::fs::metadata(env.path(".git/renga/stash/logs.db")).unwrap().len() / 1_000_000;
    println!("{megabytes} MB in {} logs, of which {kept} MB are kept.\n", logs.len());
    println!("| Command | ms | Baseline | ms | Ratio | Target |\n|---|--:|---|--:|--:|--:|");
    println!("| `ingest` | {first:.0} | `jq -c .type` | {by_jq:.0} | {:.2} | 0.25 |", first / by_jq);
    println!(
        "| `ingest`, one log longer | {again:.0} | the first | {first:.0} | {:.3} | 0.02 |",
        again / first
    );
    let (peak, with_long_line) =
        (firsts.iter().map(|(_, peak)| *peak).fold(0.0, f64::max), ingest(&env, "../long.jsonl").1);
    println!(
        "\nPeak memory: {peak:.0} MiB, and {with_long_line:.0} MiB with a line of 100 MB (target 200 MiB)."
    );
}
