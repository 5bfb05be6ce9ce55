//! How well `renga improve` finds planted procedures with no language model, and how its time grows.
//!
//! It needs `RENGA_CORPUS` and `RENGA_MODELS`. `cargo bench --bench distill -- GROUP` runs one of
//! `tuning`, `held-out` and `growth`.

#![allow(clippy::disallowed_methods, reason = "variables say where the corpus and the tools are")]

mod support;

use support::corpus::write_copies_of_logs;
use support::env::Env;
use support::planted::{self, HELD_OUT, TUNING};

const SEEDS: u64 = 5;

fn evaluate(name: &str, set: &str, model: &str) {
    let run = |seed| {
        let env = Env::with(&[]);
        env.pull(model);
        planted::plant(&env, set, seed);
        let score = planted::score(&env, set);
        eprintln!("{score:?}");
        [score.exactly_once, score.missed.len(), score.repeated.len(), score.others.len()]
    };
    let scores: Vec<[usize; 4]> = (0..SEEDS).map(run).collect();
    let column =
        |place: usize| scores.iter().map(|score| score[place].to_string()).collect::<Vec<_>>().join(", ");
    println!("| {name} | `{model}` | {} |", [0, 1, 2, 3].map(column).join(" | "));
}

fn growth() {
    for megabytes in [100, 1000] {
        let env = Env::with(&[]);
        planted::plant(&env, TUNING, 0);
        write_copies_of_logs(&env.at("../copies"), &env.dir.join("../logs"), megabytes * 1_000_000);
        let time = support::milliseconds(|| env.ok(&["improve", "../copies"]));
        println!("`improve` on {megabytes} MB of new logs: {time:.0} ms.");
    }
}

fn main() {
    let is_wanted = |group: &str| support::arguments().first().is_none_or(|wanted| wanted == group);
    println!(
        "| Set | Embedding model | Exactly once, of 20 | Missed | Repeated | Anything else |\n|---|---|---|---|---|---|"
    );
    for (name, set, model) in [
        ("tuning", TUNING, "none"),
        ("tuning", TUNING, "multilingual"),
        ("held-out", HELD_OUT, "none"),
        ("held-out", HELD_OUT, "multilingual"),
    ] {
        if is_wanted(name) {
            evaluate(name, set, model);
        }
    }
    if is_wanted("growth") {
        growth();
    }
}
