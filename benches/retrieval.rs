//! How well and how fast each embedding model ranks. It needs `RENGA_CORPUS` and `RENGA_MODELS`.
//!
//! `cargo bench --bench retrieval -- MODEL…` takes the names that `renga model pull` does.

#![allow(clippy::disallowed_methods, reason = "variables say where the corpus and the tools are")]

mod support;

use renga_core::asset::front_matter::Document;
use serde_json::{Value, json};
use support::corpus::{corpus, corpus_lines, mean};
use support::env::Env;
use support::mcp::Mcp;
use support::{median, milliseconds};

struct Skill {
    source: String,
    name: String,
    is_english: bool,
    text: String,
}

fn real_skills() -> Vec<Skill> {
    let read = |entry: &Value| {
        let dir = entry["dir"].as_str()?.trim_start_matches("skills/");
        let (source, name) = dir.split_once('/')?;
        let text = std::fs::read_to_string(corpus().join("skills").join(dir).join("SKILL.md")).ok()?;
        Some(Skill {
            source: source.to_owned(),
            name: name.to_owned(),
            is_english: entry["lang"] == "en",
            text,
        })
    };
    corpus_lines("skills-index.jsonl").iter().filter_map(read).collect()
}

fn stash_of<'a>(skills: impl Iterator<Item = &'a Skill>) -> Env {
    let env = Env::empty();
    env.ok(&["init"]);
    skills.for_each(|skill| {
        env.write(&format!("skills/{}/{}/SKILL.md", skill.source, skill.name), &skill.text)
    });
    env
}

/// How many translated descriptions find their original in the top three, and of how many.
fn translations(env: &Env, skills: &[Skill]) -> (usize, usize) {
    let mut server = Mcp::start(env);
    let finds_original = |skill: &Skill| {
        let (source, _) =
            skill.source.split_once('-').filter(|(source, _)| ["ecc", "superpowers"].contains(source))?;
        skills.iter().find(|other| other.is_english && other.source == source && other.name == skill.name)?;
        let description = Some(Document::parse(&skill.text).summary())
            .filter(|text| text.chars().any(|c| c > '\u{3000}'))?;
        let found = server.call("search", json!({ "query": description, "limit": 3 }));
        Some(found["hits"].as_array()?.iter().any(|hit| hit["name"] == format!("{source}/{}", skill.name)))
    };
    let results: Vec<bool> = skills.iter().filter_map(finds_original).collect();
    (results.iter().filter(|is_found| **is_found).count(), results.len())
}

/// The time to embed 1,000 real descriptions, and to answer by the CLI and by a running MCP server.
fn times(skills: &[Skill], model: &str) -> [f64; 3] {
    let env = stash_of([].iter());
    env.pull(model);
    for (number, skill) in skills.iter().cycle().take(1000).enumerate() {
        env.write(&format!("skills/{}-{number}/SKILL.md", skill.name), &skill.text);
    }
    env.ok(&["search"]);
    let embedding = milliseconds(|| env.ok(&["overlaps"]));
    let queries = &corpus_lines("retrieval/queries.jsonl")[..11];
    let mut server = Mcp::start(&env);
    let by_cli =
        queries.iter().map(|labelled| milliseconds(|| env.ok(&["ask", labelled["query"].as_str().unwrap()])));
    let by_mcp = queries
        .iter()
        .map(|labelled| milliseconds(|| server.call("ask", json!({ "text": labelled["query"] }))));
    [embedding, median(by_cli), median(by_mcp)]
}

fn main() {
    let named = support::arguments();
    let models =
        if named.is_empty() { ["none", "multilingual", "english"].map(str::to_owned).into() } else { named };
    let (tools, skills) = (Env::of_labelled_tools(), real_skills());
    let english = stash_of(skills.iter().filter(|skill| skill.is_english));
    println!("| Model | nDCG@5 | Held-out half | Translations | Embed 1,000, s | `ask`, ms | By MCP, ms |");
    println!("|---|--:|--:|--:|--:|--:|--:|");
    for model in models {
        tools.pull(&model);
        english.pull(&model);
        let gains = tools.gains();
        let (all, held_out) = (mean(gains.iter().copied()), mean(gains.iter().copied().skip(1).step_by(2)));
        let (found, of) = translations(&english, &skills);
        let [embedding, by_cli, by_mcp] = times(&skills, &model);
        let seconds = embedding / 1e3;
        println!(
            "| `{model}` | {all:.3} | {held_out:.3} | {found} of {of} | {seconds:.1} | {by_cli:.0} | {by_mcp:.0} |"
        );
    }
}
