//! The hub, with an embedding model.
//!
//! `cargo bench --bench hub -- pairs` sorts pairs of real skills, and `-- simulation` runs 1,000 members
//! with 20 skills each. Both need `RENGA_CORPUS` and `RENGA_MODELS`.

#![allow(clippy::disallowed_methods, reason = "variables say where the corpus and the tools are")]

mod support;

use std::collections::HashMap;

use renga_core::asset::{AssetRef, AssetType, File};
use renga_core::progress::Silent;
use renga_core::settings::Hub;
use renga_search::meaning::Meanings;
use renga_share::org::hub::classify::{Features, Kinship, sort};
use serde_json::Value;
use support::corpus::{corpus, corpus_lines};
use support::env::{Env, RENGA};
use support::org::{ACCEPT_ALL, Org};

fn features(name: &str, text: &str) -> Features {
    let asset = AssetRef::new(AssetType::Skill, name).unwrap();
    Features::of(&asset, &[(asset.main_path(), File::new(text.as_bytes(), false))].into())
}

/// Each real skill's collection, name and text.
fn real_skills() -> Vec<(String, String, String)> {
    let read = |entry: &Value| {
        let dir = entry["dir"].as_str()?;
        let text = std::fs::read_to_string(corpus().join("skills").join(dir).join("SKILL.md")).ok()?;
        Some((dir.split('/').next()?.to_owned(), dir.rsplit('/').next()?.to_owned(), text))
    };
    corpus_lines("skills-index.jsonl").iter().filter_map(read).collect()
}

fn pairs() {
    let env = Env::empty();
    env.pull("multilingual");
    let meanings = Meanings::open(
        &renga_core::Environment::new(env.home().dir, []),
        &env.dir.join("vectors.db"),
        &Silent,
    )
    .unwrap();

    let (mut small, mut large) = (Vec::new(), Vec::new());
    for edit in corpus_lines("edits.jsonl") {
        let [path, before, after] = ["path", "before", "after"].map(|key| edit[key].as_str().unwrap());
        let name = path.rsplit('/').nth(1).unwrap_or("skill");
        let is_small = similar::TextDiff::from_lines(before, after).ratio() >= 0.8;
        if is_small { &mut small } else { &mut large }.push([features(name, before), features(name, after)]);
    }
    let (mut firsts, mut different, mut translations) = (HashMap::new(), Vec::new(), Vec::new());
    let mut skills = real_skills();
    skills.retain(|(collection, ..)| collection != "sloppy-history");
    skills.sort_by_key(|(collection, ..)| collection.len());
    for (collection, name, text) in &skills {
        match firsts.get(name) {
            None => {
                different.push(firsts.entry(name).or_insert((collection, features(name, text))).1.clone())
            }
            Some((origin, first)) if collection.starts_with(*origin) => {
                translations.push([first.clone(), features(name, text)])
            }
            Some(_) => {}
        }
    }

    println!(
        "| Model | `sameFrom`, `derivedFrom` | Small edits | Larger edits | Translations | Different skills |\n|---|---|--:|--:|--:|--:|"
    );
    let usual = Hub::default();
    let settings = [(0.92, 0.75), (0.85, 0.7), (0.8, 0.6), (0.7, 0.5)]
        .map(|(same_from, derived_from)| (meanings.as_ref(), Hub { same_from, derived_from, ..usual }));
    for (meanings, policy) in settings.into_iter().chain([(None, usual)]) {
        let shares = |sorted: Vec<Option<(Kinship, usize)>>| {
            let count = |kind| sorted.iter().flatten().filter(|(kinship, _)| *kinship == kind).count();
            format!("{}, {} of {}", count(Kinship::Same), count(Kinship::Derived), sorted.len())
        };
        let of_pairs = |pairs: &[[Features; 2]]| {
            shares(
                pairs
                    .iter()
                    .map(|pair| classify(&pair.each_ref(), 1, meanings, &policy).unwrap()[0])
                    .collect(),
            )
        };
        let among_all = shares(classify(&Vec::from_iter(&different), 0, meanings, &policy).unwrap());
        let model = if meanings.is_some() { "multilingual" } else { "none" };
        let [small, large, translations] = [&small, &large, &translations].map(|pairs| of_pairs(pairs));
        println!(
            "| {model} | {}, {} | {small} | {large} | {translations} | {among_all} |",
            policy.same_from, policy.derived_from
        );
    }
}

fn simulation() {
    const MEMBERS: usize = 1000;
    const SKILLS_EACH: usize = 20;
    let org = Org::new(ACCEPT_ALL);
    org.hub.pull("multilingual");
    // A model finds all gibberish alike, so the descriptions are of real words.
    let texts = corpus_lines("retrieval/queries.jsonl").iter().map(Value::to_string).collect::<String>();
    let mut words: Vec<&str> = texts
        .split(' ')
        .filter(|word| word.len() > 4 && word.chars().all(|c| c.is_ascii_lowercase()))
        .collect();
    words.sort_unstable();
    words.dedup();
    let publish = |outbox: &Env, numbers: std::ops::Range<usize>| {
        for number in numbers {
            let mut random = fastrand::Rng::with_seed(number as u64);
            let description =
                (0..20).map(|_| words[random.usize(..words.len())]).collect::<Vec<_>>().join(" ");
            let body = support::fixture::skill(number).rsplit("---\n").next().unwrap().to_owned();
            outbox.write(
                &support::fixture::path(number),
                format!("---\nname: s{number}\ndescription: {description}\n---\n{body}"),
            );
        }
        outbox.commit_all();
    };
    let outboxes: Vec<Env> = (0..MEMBERS).map(|member| org.raw_member(&format!("member-{member}"))).collect();
    (0..)
        .zip(&outboxes)
        .for_each(|(member, outbox)| publish(outbox, member * SKILLS_EACH..(member + 1) * SKILLS_EACH));

    println!("| Run | Outboxes read | Embedded | Accepted | Seconds | Peak MiB |\n|---|--:|--:|--:|--:|--:|");
    let run = |name: &str| {
        let ran = org.hub.run_program("time", &["-f", "%e %M", RENGA, "hub", "run", "--json"], "");
        let (report, (seconds, peak)) = (ran.ok(), ran.err.trim().split_once(' ').unwrap());
        let peak = peak.parse::<usize>().unwrap() / 1024;
        println!(
            "| {name} | {} | {} | {} | {seconds} | {peak} |",
            report["read"], report["embedded"], report["accepted"]
        );
    };
    run("First");
    (MEMBERS * SKILLS_EACH..)
        .zip(&outboxes[..10])
        .for_each(|(number, outbox)| publish(outbox, number..number + 1));
    run("Ten outboxes have a new skill");
    run("Nothing has changed");
}

fn main() {
    for (name, run) in [("pairs", pairs as fn()), ("simulation", simulation)] {
        if support::is_wanted(name) {
            run();
        }
    }
}
