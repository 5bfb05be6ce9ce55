//! Times each command, MCP tool and page on stashes of unusual shapes, to find what is slow.
//!
//! `cargo bench --bench survey` runs them all, and `-- real decided` only those. `real` needs `RENGA_CORPUS`.

mod support;

use serde_json::json;
use support::env::{Env, RENGA};
use support::fixture::{self, edited, path};
use support::mcp::Mcp;
use support::web::Web;

const RUNS: usize = 5;

/// `#` is the run's number, and `ID` a pending proposal that is this run's own.
const COMMANDS: [&str; 27] = [
    "status",
    "proposal list",
    "proposal show ID",
    "proposal diff ID",
    "proposal edit ID --from ../draft.md --dry-run",
    "proposal submit skills/new# --from ../new.md",
    "proposal accept ID",
    "proposal revert ID",
    "proposal reopen ID",
    "proposal reject ID --reason No.",
    "proposal purge ID --yes",
    "proposal stats",
    "proposal drain",
    "proposal check --max-pending 1000000",
    "proposal export",
    "search word",
    "ask review the tests",
    "show skills/s0",
    "log skills/s0",
    "remember Note#. --name note#",
    "install skills/s# --to ./../copies",
    "overlaps",
    "recipe list",
    "ingest",
    "improve",
    "usage",
    "doctor",
];

fn with_real_skills() -> Env {
    let env = fixture::stash(30, 30);
    for collection in std::fs::read_dir(support::corpus::corpus().join("skills")).unwrap() {
        env.run_program("cp", &["-r", collection.unwrap().path().to_str().unwrap(), "skills/"], "");
    }
    env.commit_all();
    env
}

fn with_decided() -> Env {
    let env = fixture::stash(100, 30);
    let line = |number: usize| {
        json!({ "ref": format!("lessons/l{number}"), "content": format!("Lesson {number}.\n"), "generator": "old" }).to_string() + "\n"
    };
    env.run_program(
        RENGA,
        &["proposal", "submit", "--batch", "-"],
        (0..100_000).map(line).collect::<String>(),
    );
    env.run(&["proposal", "reject", "--generator", "old", "--reason", "No.", "--yes"]);
    assert_eq!(env.list(&[]).len(), 30);
    env
}

/// Each skill that is timed has 500 files.
fn with_wide_skills() -> Env {
    let env = fixture::stash(100, 30);
    for (skill, file) in (0..=RUNS).flat_map(|skill| (1..500).map(move |file| (skill, file))) {
        env.write(&format!("skills/s{skill}/references/r{file}.md"), fixture::skill(skill * 500 + file));
    }
    env.commit_all();
    env
}

fn in_a_large_repository() -> Env {
    let project = Env::empty();
    project.git(&["init", "-q"]);
    (0..100_000).for_each(|number| project.write(&format!("src/d{}/f{number}.c", number / 100), "int x;\n"));
    project.commit_all();
    let env = project.at(".claude");
    fixture::fill(&env, 100, 30);
    env
}

/// Medians in milliseconds, by name.
fn survey(env: &Env) -> Vec<(String, f64)> {
    std::thread::sleep(std::time::Duration::from_millis(1100));
    env.git(&["status"]);
    env.run_program("sync", &[], "");
    env.write("../draft.md", edited(0, "B"));
    env.write("../new.md", fixture::skill(usize::MAX));
    let id = |run| env.list(&["--ref", &path(run)])[0]["id"].as_str().unwrap().to_owned();
    let ids: Vec<String> = (0..=RUNS).map(id).collect();
    let fill = |text: &str, run: usize| text.replace("ID", &ids[run]).replace('#', &run.to_string());
    let mut rows = Vec::new();
    let mut row = |name: String, work: &mut dyn FnMut(usize)| {
        let times: Vec<f64> = (0..=RUNS).map(|run| support::milliseconds(|| work(run))).collect();
        rows.push((name, support::median(times.into_iter().skip(1))));
    };

    let (web, mut mcp) = (Web::start(env), Mcp::start(env));
    for page in ["inbox", "proposal/ID", "catalogue", "asset/skills/s0", "insight"] {
        row(format!("page: {page}"), &mut |run| drop(web.get(&fill(page, run))));
    }
    let edits = json!([{ "old_text": "\n20. ", "new_text": "\n20. Note C: " }]);
    let tools = [
        ("search", json!({ "query": "word" })),
        ("ask", json!({ "text": "review the tests" })),
        ("read", json!({ "ref": "skills/s#" })),
        ("propose", json!({ "ref": "skills/s#", "edits": edits })),
        ("my_proposals", json!({})),
    ];
    for (tool, arguments) in tools {
        row(format!("MCP `{tool}`"), &mut |run| {
            let answer = mcp.ask("tools/call", json!({ "name": tool, "arguments": fill(&arguments.to_string(), run).parse::<serde_json::Value>().unwrap() }));
            assert!(answer.contains("\"isError\":false"), "{answer}");
        });
    }
    for command in COMMANDS {
        let words = if command.starts_with("proposal") || command.starts_with("recipe") { 2 } else { 1 };
        row(format!("`{}`", command.split(' ').take(words).collect::<Vec<_>>().join(" ")), &mut |run| {
            let output = env.command(RENGA, &Vec::from_iter(fill(command, run).split(' '))).output().unwrap();
            assert!(output.status.success(), "{command}: {output:?}");
        });
    }
    row("`git status`, to compare".to_owned(), &mut |_| drop(env.git(&["status"])));
    rows
}

fn main() {
    let mut shapes = vec![
        ("small", (|| fixture::stash(100, 30)) as fn() -> Env),
        ("large", || fixture::stash(10_000, 10_000)),
        ("real", with_real_skills),
        ("decided", with_decided),
        ("wide", with_wide_skills),
        ("monorepo", in_a_large_repository),
    ];
    shapes.retain(|(name, _)| support::is_wanted(name));
    let columns: Vec<_> = shapes.iter().map(|(_, make)| survey(&make())).collect();
    let names: Vec<&str> = shapes.iter().map(|(name, _)| *name).collect();
    println!("| ms | {} |\n|---|{}", names.join(" | "), "--:|".repeat(names.len()));
    for (place, (name, _)) in columns[0].iter().enumerate() {
        println!(
            "| {name} |{}",
            columns.iter().map(|column| format!(" {:.1} |", column[place].1)).collect::<String>()
        );
    }
}
