//! Times each command, MCP tool and page on stashes of unusual shapes, to find what is slow.
//!
//! `cargo bench --bench survey` runs them all, and `-- real decided` only those. `real` needs `RENGA_CORPUS`.

#![allow(clippy::disallowed_methods, reason = "variables say where the corpus and the tools are")]

mod support;

use serde_json::json;
use support::env::{Env, RENGA};
use support::fixture::{self, edited, path};
use support::mcp::Mcp;
use support::milliseconds;
use support::terminal::Terminal;
use support::web::Web;

const RUNS: usize = 3;

/// A command to time, after a line of shell that is not timed. They run in this order, and later
/// ones use what earlier ones made. `#` is the run's number, and `ID` a proposal that is this run's own.
const COMMANDS: [(&str, &str); 54] = [
    ("status", ""),
    ("proposal list", ""),
    ("proposal show ID", ""),
    ("proposal diff ID", ""),
    ("proposal edit ID --from ../draft.md --dry-run", ""),
    ("proposal submit skills/new# --from ../new.md", ""),
    ("proposal accept ID", ""),
    ("proposal revert ID", ""),
    ("proposal reopen ID", ""),
    ("proposal reject ID --reason No.", ""),
    ("proposal purge ID --yes", ""),
    ("proposal capture", "echo Edit#. >> skills/s0/SKILL.md"),
    ("proposal expire", ""),
    ("proposal stats", ""),
    ("proposal drain", ""),
    ("proposal check --max-pending 1000000", ""),
    ("proposal export $HOME/queue.jsonl", "rm -f ~/queue.jsonl"),
    ("proposal restore $HOME/queue.jsonl --stash $HOME/other", "rm -rf ~/other; renga init ~/other"),
    ("search word", ""),
    ("ask review the tests", ""),
    ("propose lesson asked# --task Write. --model echo", ""),
    ("model status --model echo", ""),
    ("model pull none", ""),
    ("show skills/s0", ""),
    ("log skills/s0", ""),
    ("remember Note#. --name note#", ""),
    ("import $HOME/imported#", "cp -r skills/s# ~/imported#"),
    ("install skills/s# --to $HOME/copies", ""),
    ("connect claude --yes", "renga connect claude --remove --yes"),
    ("overlaps", ""),
    ("recipe remember $HOME/recipe.yaml --id pack", ""),
    ("recipe list", ""),
    ("recipe show pack", "renga proposal accept skills/pack || true"),
    ("recipe identity $HOME/recipe.yaml", ""),
    ("recipe run pack --yes", ""),
    ("recipe export pack --as python", ""),
    ("ingest", ""),
    ("improve", ""),
    ("usage", ""),
    ("doctor", ""),
    ("demo $HOME/demo#", ""),
    ("man $HOME/man", ""),
    ("completions bash", ""),
    (
        "sync",
        "echo Sync#. | renga proposal submit lessons/sync# --from -; test -d ~/remote.git || (git init --bare ~/remote.git; git remote add origin ~/remote.git; renga sync --yes)",
    ),
    (
        "init $HOME/fresh",
        "test -d ~/fresh || (mkdir ~/fresh; cp -r skills ~/fresh); rm -rf ~/fresh/.git ~/fresh/renga.toml",
    ),
    ("migrate akm --from $HOME/fresh --stash $HOME/other", "rm -rf ~/other; renga init ~/other"),
    (
        "hub init --stash $HOME/hub --catalogue $HOME/catalogue.git --ledger $HOME/ledger.git",
        "rm -rf ~/hub; test -d ~/ledger.git || (git clone --bare ~/fresh ~/catalogue.git; git init --bare ~/ledger.git; git init --bare ~/outbox.git)",
    ),
    ("hub add member $HOME/outbox.git --stash $HOME/hub", ""),
    ("org join $HOME/catalogue.git --outbox $HOME/outbox.git", ""),
    ("publish skills/s# --yes", ""),
    ("hub run --stash $HOME/hub", "renga publish skills/imported# --yes"),
    ("org pull", ""),
    ("org take skills/s#", ""),
    ("gifts", ""),
];

const RECIPE: &str = "{name: Pack, description: Packs., steps: [{run: touch /dev/null}, {run: 'true'}], \
expect: [{succeeds: true}], observed: It worked.}";
const MODEL: &str =
    r#"models.echo = { command = "echo", args = ['{"ready": true, "description": "D.", "steps": ["S."]}'] }"#;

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
#[derive(Default)]
struct Rows(Vec<(String, f64)>);

impl Rows {
    /// `time` is given the number of its run. The first run warms up and is not counted.
    fn add(&mut self, name: String, time: impl FnMut(usize) -> f64) {
        let times: Vec<f64> = (0..=RUNS).map(time).collect();
        self.0.push((name, support::median(times.into_iter().skip(1))));
    }
}

fn survey(env: &Env) -> Rows {
    std::thread::sleep(std::time::Duration::from_millis(1100));
    env.git(&["status"]);
    env.run_program("sync", &[], "");
    env.write("../draft.md", edited(0, "B"));
    env.write("../new.md", fixture::skill(usize::MAX));
    env.home().write("recipe.yaml", RECIPE);
    env.home().write(".config/renga/config.toml", MODEL);
    let id = |run| env.list(&["--ref", &path(run)])[0]["id"].as_str().unwrap().to_owned();
    let ids: Vec<String> = (0..2 * (RUNS + 1)).map(id).collect();
    let home = env.home().dir.display().to_string();
    let fill = |text: &str, run: usize| {
        text.replace("ID", &ids[run]).replace('#', &run.to_string()).replace("$HOME", &home)
    };

    let mut rows = Rows::default();
    servers(env, &fill, &mut rows);
    rows.add("`review`, to its first screen".to_owned(), |_| {
        let mut terminal = None;
        milliseconds(|| terminal.insert(Terminal::start(env, &["review"])).shows(&["q quit"]))
    });
    for (command, before) in COMMANDS {
        let is_grouped =
            ["proposal ", "recipe ", "model ", "hub ", "org "].iter().any(|group| command.starts_with(group));
        let name: Vec<&str> = command.split(' ').take(1 + usize::from(is_grouped)).collect();
        rows.add(format!("`{}`", name.join(" ")), |run| {
            let prepared = env.run_program(
                "sh",
                &["-ec", &fill(before, run).replace("renga ", &format!("{RENGA} "))],
                "",
            );
            assert_eq!(prepared.code, Some(0), "{before}: {prepared:?}");
            let mut command = env.command(RENGA, &Vec::from_iter(fill(command, run).split(' ')));
            milliseconds(|| {
                let output = command.output().unwrap();
                assert!(output.status.success(), "{command:?}: {output:?}");
            })
        });
    }
    rows.add("`git status`, to compare".to_owned(), |_| milliseconds(|| env.git(&["status"])));
    rows
}

fn servers(env: &Env, fill: &dyn Fn(&str, usize) -> String, rows: &mut Rows) {
    let (web, mut mcp) = (Web::start(env), Mcp::start(env));
    for page in [
        "inbox",
        "proposal/ID",
        "proposal/ID/edit",
        "bulk?generator=bench",
        "catalogue",
        "asset/skills/s0",
        "ask",
        "insight",
    ] {
        rows.add(format!("page: {}", page.split('?').next().unwrap()), |run| {
            milliseconds(|| web.get(&fill(page, run)))
        });
    }
    rows.add("page: accept".to_owned(), |run| {
        let page = fill("proposal/ID", RUNS + 1 + run);
        let digest = web.digest(&page);
        milliseconds(|| assert_eq!(web.post(&format!("{page}/accept"), &[("digest", &digest)]).status, 303))
    });
    let edits = json!([{ "old_text": "\n20. ", "new_text": "\n20. Note C: " }]);
    let tools = [
        ("search", json!({ "query": "word" })),
        ("ask", json!({ "text": "review the tests" })),
        ("read", json!({ "ref": "skills/s#" })),
        ("propose", json!({ "ref": "skills/s#", "edits": edits })),
        ("remember_recipe", json!({ "yaml": RECIPE.replace("'true'", "echo n#").replace("Pack", "Echo") })),
        ("my_proposals", json!({})),
    ];
    for (tool, arguments) in tools {
        rows.add(format!("MCP `{tool}`"), |run| {
            let arguments: serde_json::Value = fill(&arguments.to_string(), run).parse().unwrap();
            milliseconds(|| {
                let answer = mcp.ask("tools/call", json!({ "name": tool, "arguments": arguments }));
                assert!(answer.contains("\"isError\":false"), "{answer}");
            })
        });
    }
}

fn main() {
    let mut shapes = vec![
        ("small", (|| fixture::stash(100, 30)) as fn() -> Env),
        ("large", || fixture::stash(10_000, 10_000)),
        ("real", with_real_skills),
        ("decided", with_decided),
        ("wide", with_wide_skills),
        ("monorepo", in_a_large_repository),
        ("huge", || fixture::stash(100_000, 100_000)),
    ];
    shapes.retain(|(name, _)| support::is_wanted(name));
    let columns: Vec<_> = shapes.iter().map(|(_, make)| survey(&make()).0).collect();
    let names: Vec<&str> = shapes.iter().map(|(name, _)| *name).collect();
    println!("| ms | {} |\n|---|{}", names.join(" | "), "--:|".repeat(names.len()));
    for (place, (name, _)) in columns[0].iter().enumerate() {
        println!(
            "| {name} |{}",
            columns.iter().map(|column| format!(" {:.1} |", column[place].1)).collect::<String>()
        );
    }
}
