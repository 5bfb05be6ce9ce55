//! Which asset a use counts for.

use serde_json::{Value, json};

use crate::support::*;

fn load(session: Session, name: &str, folder: Option<&str>) -> Session {
    let session = session.prompt("Go on.").call("Skill", json!({ "skill": name }), Ok("Launching."));
    folder.into_iter().fold(session, |session, folder| {
        session
            .prompt(&format!("Base directory for this skill: {folder}\n\nSteps."))
            .with("isMeta", true.into())
    })
}

/// Each used asset with its uses and how many were typed, and then what came from outside.
fn used(env: &Env, session: Session) -> (Value, Value) {
    session.within(env.path("")).save(env);
    env.ok(&["ingest", &env.home().path(".claude/projects")]);
    let usage = env.ok(&["usage"]);
    let all =
        items(&usage["skills"]).iter().chain(items(&usage["commands"])).filter(|asset| asset["uses"] != 0);
    (
        all.map(|asset| (asset["ref"].as_str().unwrap(), json!([asset["uses"], asset["typed"]]))).collect(),
        usage["elsewhere"].clone(),
    )
}

#[test]
fn a_use_counts_by_its_path_or_else_its_plugin_and_name_and_never_twice() {
    let env = project(&[
        ("plugins/ops/.claude-plugin/plugin.json", r#"{"name": "operations"}"#),
        ("plugins/ops/skills/review/SKILL.md", &skill("review", &[])),
        ("plugins/ops/skills/ship-it/SKILL.md", &skill("deploy", &[])),
        (".claude/skills/review/SKILL.md", &skill("review", &[])),
        ("skills/web/lint/SKILL.md", &skill("lint", &[])),
        ("skills/ios/lint/SKILL.md", &skill("lint", &[])),
    ])
    .init();
    env.home().write(".claude/skills/review/SKILL.md", skill("another", &[]));
    let calls = [
        ("review", None),
        ("operations:review", None),
        ("operations:deploy", None),
        ("codetools:review", None),
        ("review", Some(env.home().path(".claude/skills/review"))),
        ("lint", Some(env.path("skills/ios/lint"))),
        ("lint", None),
    ];
    let session = calls
        .iter()
        .fold(Session::new("one"), |session, (name, folder)| load(session, name, folder.as_deref()));
    let ours = json!({ ".claude/skills/review": [1, 0], "plugins/ops/skills/review": [1, 0], "plugins/ops/skills/ship-it": [1, 0], "skills/ios/lint": [1, 0] });
    assert_eq!(used(&env, session), (ours, json!({ "codetools:review": 1, "lint": 1, "review": 1 })));
}

#[test]
fn commands_count_and_typed_uses_are_told_from_the_agents_own() {
    let env = Env::with(&[(PDF, &pdf(&[])), ("commands/git/ship.md", "Ship it.\n")]);
    let typed = |session: Session, name: &str| {
        session
            .prompt(&format!("<command-name>/{name}</command-name>"))
            .prompt("Its text.")
            .with("isMeta", true.into())
            .reply("Done.")
    };
    let session = load(typed(typed(Session::new("one"), "pdf"), "git:ship"), "pdf", None);
    assert_eq!(used(&env, session).0, json!({ "skills/pdf": [2, 1], "commands/git/ship": [1, 1] }));
}
