//! Times whole processes of the release build against plain git, turn about, and prints medians.
//!
//! `cargo bench` runs it all. `cargo bench --bench speed -- small` runs one group: `small`, `large`,
//! `monorepo`, `inbox` or `bulk`. `RENGA_BENCH_SCALE=10` makes the large and bulk stashes ten times as big.

#![allow(clippy::disallowed_methods, reason = "variables say where the corpus and the tools are")]

mod support;

use std::process::Command;
use std::time::Instant;

use serde_json::{Value, json};
use support::env::{Env, RENGA};
use support::fixture::{self, edited, path};
use support::is_wanted;
use support::mcp::Mcp;
use support::web::Web;

/// Milliseconds from start to exit. What it prints is read, as a user's pipe would.
fn time(command: &mut Command) -> f64 {
    let started = Instant::now();
    let output = command.output().unwrap();
    let elapsed = started.elapsed().as_secs_f64() * 1e3;
    let is_diff = command.get_args().any(|argument| argument == "--no-index");
    assert!(output.status.success() || is_diff, "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    elapsed
}

fn renga(env: &Env, args: &[&str]) -> f64 {
    time(&mut env.command(RENGA, args))
}

fn git(env: &Env, args: &[&str]) -> f64 {
    time(&mut env.command("git", args))
}

struct Table {
    stash: String,
    runs: usize,
}

impl Table {
    /// Each side is given the number of its run. The first run warms up and is not counted.
    fn row(
        &self,
        name: &str,
        baseline: &str,
        target: f64,
        mut ours: impl FnMut(usize) -> f64,
        mut theirs: impl FnMut(usize) -> f64,
    ) {
        let pairs: Vec<(f64, f64)> = (0..=self.runs).map(|run| (ours(run), theirs(run))).collect();
        let median = |side: fn(&(f64, f64)) -> f64| support::median(pairs[1..].iter().map(side));
        let (ours, theirs) = (median(|pair| pair.0), median(|pair| pair.1));
        let verdict = if ours / theirs <= target { "" } else { " (missed)" };
        println!(
            "| {name} | {} | {ours:.1} | {baseline} | {theirs:.1} | {:.2} | {target}{verdict} |",
            self.stash,
            ours / theirs
        );
    }
}

/// The rows that hold at any size.
fn daily(table: &Table, env: &Env, ids: &[String], is_small: bool) {
    env.write("../a.md", fixture::skill(0));
    env.write("../b.md", edited(0, "A"));
    let diff = |_| git(&env.home(), &["diff", "--no-index", "a.md", "b.md"]);
    if is_small {
        table.row("`proposal list`", "diff", 3.0, |_| renga(env, &["proposal", "list"]), diff);
        table.row(
            "`search`",
            "diff",
            3.0,
            |run| renga(env, &["search", &fixture::word(run + 2), &fixture::word(run + 300)]),
            diff,
        );
        table.row("`status`", "diff", 3.0, |_| renga(env, &["status"]), diff);
    }
    table.row("`proposal show`", "diff", 3.0, |run| renga(env, &["proposal", "show", &ids[run]]), diff);
    table.row("`proposal diff`", "diff", 3.0, |run| renga(env, &["proposal", "diff", &ids[run]]), diff);
    for event in ["SessionStart", "PreToolUse"] {
        let input = json!({ "hook_event_name": event, "cwd": env.dir, "tool_name": "Edit", "tool_input": { "file_path": env.path(&path(1)) } });
        env.write("../hook.json", input.to_string());
        let hook = |_| {
            time(env.command(RENGA, &["hook"]).stdin(std::fs::File::open(env.path("../hook.json")).unwrap()))
        };
        table.row(&format!("hook: {event}"), "diff", 3.0, hook, diff);
    }

    env.run_program("sqlite3", &["../base.db", "PRAGMA journal_mode = WAL; CREATE TABLE t (x)"], "");
    let insert =
        |run| {
            diff(run)
                + time(&mut env.command(
                    "sqlite3",
                    &["../base.db", "PRAGMA synchronous = FULL; INSERT INTO t VALUES (1)"],
                ))
        };
    let submit = |run: usize, note: &str| {
        env.write("../draft.md", edited(run, note));
        renga(
            env,
            &[
                "proposal",
                "submit",
                &path(run),
                "--from",
                "../draft.md",
                "--generator",
                "extra",
                "--reason",
                "A step was missing.",
            ],
        )
    };
    table.row("`proposal submit`", "diff + insert", 2.0, |run| submit(run, "B"), insert);
    let extra = ids_of(env, "extra");
    table.row(
        "`proposal reject`",
        "diff + insert",
        2.0,
        |run| renga(env, &["proposal", "reject", &extra[run], "--reason", "No."]),
        insert,
    );

    let create = |run: usize| {
        env.write("../draft.md", fixture::skill(usize::MAX - run));
        renga(
            env,
            &[
                "proposal",
                "submit",
                &format!("skills/new{run}"),
                "--from",
                "../draft.md",
                "--generator",
                "new",
            ],
        )
    };
    table.row("`proposal submit`, a new skill", "diff + insert", 2.0, create, insert);

    let mut server = Mcp::start(env);
    let query = |run| fixture::word(run + 300);
    table.row(
        "MCP `search`",
        "the CLI",
        1.0,
        |run| call(&mut server, "search", json!({ "query": query(run) })),
        |run| renga(env, &["search", &query(run), "--json"]),
    );
    table.row(
        "MCP `read`",
        "the CLI",
        1.0,
        |run| call(&mut server, "read", json!({ "ref": path(run) })),
        |run| renga(env, &["show", &path(run), "--json"]),
    );
    let edits = json!([{ "old_text": "\n20. ", "new_text": "\n20. Note C: " }]);
    table.row(
        "MCP `propose`",
        "the CLI",
        1.0,
        |run| call(&mut server, "propose", json!({ "ref": path(run), "edits": edits })),
        |run| submit(run, "D"),
    );
    let list = |_| {
        renga(
            env,
            &["proposal", "list", "--generator", "agent", "--status", "all", "--limit", "20", "--json"],
        )
    };
    table.row("MCP `my_proposals`", "the CLI", 1.0, |_| call(&mut server, "my_proposals", json!({})), list);

    let twin = fixture::copy(env, "twin");
    let commit = |run: usize, note: &str| {
        twin.write(&path(run), edited(run, note));
        git(&twin, &["commit", "-qm", "Edit", "--only", &path(run)])
    };
    let target = if is_small { 1.25 } else { 0.3 };
    for verb in ["accept", "revert"] {
        table.row(
            &format!("`proposal {verb}`"),
            "commit",
            target,
            |run| renga(env, &["proposal", verb, &ids[run]]),
            |run| commit(run, verb),
        );
    }
}

/// Each page beside the commands that show the same.
fn pages(table: &Table, env: &Env, ids: &[String]) {
    let web = Web::start(env);
    let row = |name: &str, page: &dyn Fn(usize) -> String, command: &dyn Fn(usize) -> String| {
        let get = |run| support::milliseconds(|| web.get(&page(run)));
        let cli = |run| command(run).split("; ").map(|one| renga(env, &Vec::from_iter(one.split(' ')))).sum();
        table.row(&format!("page: {name}"), "the CLI", 1.0, get, cli);
    };
    let word = |run| fixture::word(run + 300);
    row("inbox", &|_| "inbox".into(), &|_| "proposal list --limit 50".into());
    row("a proposal", &|run| format!("proposal/{}", ids[run]), &|run| format!("proposal show {}", ids[run]));
    row("search", &|run| format!("catalogue?q={}", word(run)), &|run| {
        format!("search --limit 50 {}", word(run))
    });
    row("a skill", &|run| format!("asset/skills/s{run}"), &|run| format!("show skills/s{run}"));
    row("insight", &|_| "insight".into(), &|_| "usage; proposal stats".into());
}

fn large(table: &Table, env: &Env, skills: usize) {
    let status = |_| git(env, &["status"]);
    table.row("`proposal list`", "status", 1.0, |_| renga(env, &["proposal", "list"]), status);
    table.row(
        "`proposal list --json`",
        "status",
        0.28,
        |_| renga(env, &["proposal", "list", "--json"]),
        status,
    );
    table.row("`status`", "status", 0.8, |_| renga(env, &["status"]), status);
    let search = |run: usize| renga(env, &["search", &fixture::word(run + 2), &fixture::word(run + 300)]);
    table.row("`search`", "status", 0.22, search, status);
    let after_edit = |run| {
        env.write(&path(skills - 1), edited(skills - 1, run));
        search(run)
    };
    table.row("`search` after a hand edit", "status", 0.22, after_edit, status);
    env.git(&["checkout", "--", "."]);

    let first_search = |run| {
        std::fs::remove_file(env.path(".git/renga/stash/search.db")).unwrap();
        search(run)
    };
    let add_all = |run| {
        let git_dir = format!("--git-dir=../new{run}.git");
        env.git(&[&git_dir, "init", "-q"]);
        // Synced, this baseline would take several times as long.
        git(env, &[&git_dir, "--work-tree=.", "-c", "core.fsync=none", "add", "-A"])
    };
    Table { stash: table.stash.clone(), runs: 3 }.row("first `search`", "add", 0.6, first_search, add_all);

    env.run_program("sync", &[], "");
    env.git(&["init", "-q", "--bare", "../remote.git"]);
    env.git(&["remote", "add", "origin", "../remote.git"]);
    env.git(&["push", "-q", "origin", "main"]);
    env.ok(&["sync", "--yes"]);
    let sync = |run: usize| {
        env.submit(&path(100 + run), edited(100 + run, "E"), &[]);
        renga(env, &["sync"])
    };
    let push_and_fetch = |run: usize| {
        env.write("README.md", run.to_string());
        env.commit_all();
        git(env, &["push", "-q", "origin", "main"]) + git(env, &["fetch", "-q", "origin"])
    };
    table.row("`sync` of one proposal", "push + fetch", 2.0, sync, push_and_fetch);
}

/// One stash for a repository of 100,000 other files, with an instruction file in every tenth folder.
fn monorepo() {
    let env = Env::empty();
    for number in 0..100_000 {
        let name = if number % 1000 == 0 {
            "AGENTS.md".to_owned()
        } else {
            format!("f{number}.{}", ["c", "h", "json", "md"][number % 4])
        };
        env.write(&format!("packages/p{}/d{}/{name}", number / 2000, number / 100), "- A line.\n");
    }
    env.git(&["init", "-q"]);
    env.commit_all();
    fixture::fill(&env, 100, 30);
    let (table, ids) =
        (Table { stash: "100, among 100,000 files".to_owned(), runs: 25 }, ids_of(&env, "bench"));
    table.row("`status`", "status", 0.8, |_| renga(&env, &["status"]), |_| git(&env, &["status"]));
    table.row(
        "`search`",
        "status",
        0.22,
        |run| renga(&env, &["search", &fixture::word(run + 2)]),
        |_| git(&env, &["status"]),
    );
    daily(&table, &env, &ids, false);
}

fn inbox() {
    let first = fixture::stash(100, 30);
    for number in 1..20 {
        fixture::copy(&first, &format!("other{number}")).ok(&["status"]);
    }
    let (table, status) = (Table { stash: "20 × 100".to_owned(), runs: 25 }, |_| renga(&first, &["status"]));
    table.row("`status --all`", "`status` in one", 5.0, |_| renga(&first, &["status", "--all"]), status);
}

fn bulk(scale: usize) {
    let (skills, edits) = (1000 * scale, 500 * scale);
    let start = fixture::stash(skills, edits);
    let accept = |run| {
        renga(
            &fixture::copy(&start, &format!("ours{run}")),
            &["proposal", "accept", "--generator", "bench", "--yes"],
        )
    };
    let commit = |run| {
        let twin = fixture::copy(&start, &format!("theirs{run}"));
        (0..edits).for_each(|number| twin.write(&path(number), edited(number, "A")));
        git(&twin, &["commit", "-qam", "Edits"])
    };
    Table { stash: skills.to_string(), runs: 5 }.row(
        &format!("bulk accept of {edits}"),
        "commit -a",
        0.3,
        accept,
        commit,
    );
}

/// The most that any of the daily commands holds, by GNU time.
fn peak_memory(env: &Env, id: &str) -> String {
    std::fs::remove_file(env.path(".git/renga/stash/search.db")).unwrap();
    let commands: [&[&str]; 5] = [
        &["search", "word"],
        &["proposal", "list"],
        &["proposal", "list", "--json"],
        &["status"],
        &["proposal", "accept", id],
    ];
    let peak = |command: &[&str]| {
        let output = env.command("time", &[&["-f", "%M", RENGA], command].concat()).output().ok()?;
        Some((
            String::from_utf8_lossy(&output.stderr).lines().last()?.parse::<usize>().ok()?,
            command[..command.len().min(2)].join(" "),
        ))
    };
    let most = commands.into_iter().filter_map(peak).max();
    most.map_or("not measured: GNU time is missing".to_owned(), |(size, command)| {
        format!("{:.1} MiB, in `{command}`", size as f64 / 1024.0)
    })
}

fn ids_of(env: &Env, generator: &str) -> Vec<String> {
    let listed = env.list(&["--generator", generator, "--sort", "age", "--limit", "30"]);
    listed.iter().map(|proposal| proposal["id"].as_str().unwrap().to_owned()).collect()
}

fn call(server: &mut Mcp, tool: &str, arguments: Value) -> f64 {
    support::milliseconds(|| {
        let answer = server.ask("tools/call", json!({ "name": tool, "arguments": arguments }));
        assert!(answer.contains("\"isError\":false"), "{answer}");
    })
}

fn main() {
    let scale: usize = std::env::var("RENGA_BENCH_SCALE").map_or(1, |scale| scale.parse().unwrap());
    println!("| Command | Skills | ms | Baseline | ms | Ratio | Target |\n|---|--:|--:|---|--:|--:|--:|");
    let mut memory = Vec::new();
    for (group, skills, pending, target) in
        [("small", 100, 30, 20), ("large", 10_000 * scale, 10_000 * scale, 60)]
    {
        if is_wanted(group) {
            let env = fixture::stash(skills, pending);
            let (table, ids) = (Table { stash: skills.to_string(), runs: 25 }, ids_of(&env, "bench"));
            pages(&table, &env, &ids);
            daily(&table, &env, &ids, group == "small");
            if group == "large" {
                large(&table, &env, skills);
            }
            memory.push(format!(
                "Peak memory at {skills} skills: {} (target {target} MiB).",
                peak_memory(&env, &ids[29])
            ));
        }
    }
    if is_wanted("monorepo") {
        monorepo();
    }
    if is_wanted("inbox") {
        inbox();
    }
    if is_wanted("bulk") {
        bulk(scale);
    }
    println!("\n{}", memory.join("\n"));
}
