//! Stashes in repositories of every shape.

use std::os::unix::fs::symlink;

use serde_json::json;

use crate::support::*;

fn marketplace() -> Env {
    project(&[
        (
            ".claude-plugin/marketplace.json",
            r#"{"plugins": [{"name": "operations", "source": "./plugins/ops"}]}"#,
        ),
        ("plugins/ops/skills/deploy/SKILL.md", &skill("deploy", &[])),
        ("plugins/ops/skills/deploy/AGENTS.md", "Part of the skill.\n"),
        ("plugins/ops/commands/ship.md", "Ship it.\n"),
        ("plugins/ops/agents/critic.md", "Find faults.\n"),
        ("plugins/ops/README.md", "For people.\n"),
        ("scripts/ci/lint.sh", "true\n"),
        ("tests/fixtures/demo/SKILL.md", &skill("demo", &[])),
        ("vendor/lib/AGENTS.md", "Theirs.\n"),
        ("apps/web/CLAUDE.md", "- Use tabs.\n"),
        (".cursor/rules/style.mdc", "---\nglobs: *.ts\n---\nBe brief.\n"),
    ])
    .init()
}

fn review_check(env: &Env, since: &str) -> Ran {
    env.pipe(&["proposal", "check", "--require-review", "--since", since], "")
}

#[test]
fn init_finds_what_agents_load_and_leaves_out_code_fixtures_and_vendored_files() {
    let env = marketplace();
    let expected = [
        ".cursor/rules/style.mdc",
        "apps/web/CLAUDE.md",
        "plugins/ops/agents/critic.md",
        "plugins/ops/commands/ship.md",
        "plugins/ops/skills/deploy",
    ];
    assert_eq!(env.refs(), expected);
    assert_eq!(env.ok(&["status"])["uncovered"], json!([]));
    insta::assert_snapshot!(env.read("renga.toml"));
    assert_eq!(env.ok(&["init"])["files"], json!([]));
    env.assert_tidy();
}

#[test]
fn a_skill_at_the_top_goes_through_the_queue_and_a_hand_edit_fails_the_check() {
    let env = project(&[("pdf/SKILL.md", &pdf(&[]))]).init();
    let start = env.git(&["rev-parse", "HEAD"]);
    env.decide("accept", &env.submit("pdf", pdf(&[(1, "New.")]), &[])).ok();
    assert_eq!(env.try_submit("skills/zip", skill("zip", &[]), &[]).ok()["ref"], "zip");
    env.try_submit("src", skill("src", &[]), &[]).failed(2, &["a folder of other files"]);
    env.write("src/main.rs", "// Not an asset.\n");
    env.commit_all();
    review_check(&env, &start).ok();
    env.write("pdf/notes.md", "By hand.\n");
    assert_eq!(each(items(&env.ok(&["status"])["uncommitted"]), "path"), ["pdf/notes.md"]);
    env.commit_all();
    review_check(&env, &start).failed(1, &["pdf/notes.md"]);
}

#[test]
fn a_unique_ending_names_an_asset_and_a_shared_one_is_refused() {
    let env = marketplace();
    for name in
        ["deploy", "skills/deploy", "skill:deploy", "deploy/SKILL.md", &env.path("plugins/ops/skills/deploy")]
    {
        assert_eq!(env.ok(&["show", name])["ref"], "plugins/ops/skills/deploy", "{name}");
    }
    assert_eq!(env.ok(&["show", "commands/ship"])["type"], "command");
    assert_eq!(env.try_submit("CLAUDE.md", "- New.\n", &[]).ok()["ref"], "CLAUDE.md");
    env.write("plugins/web/skills/deploy/SKILL.md", skill("deploy", &[]));
    env.run(&["show", "deploy"]).failed(2, &["plugins/ops/skills/deploy", "plugins/web/skills/deploy"]);
    env.try_submit("plugins/ops/skills/deploy/AGENTS.md", "Other.\n", &[])
        .failed(2, &["a file of the skill"]);
    env.try_submit("src/main.rs", "", &[]).failed(2, &["layout does not cover"]);
    env.try_submit("scripts/ci/lint.sh", "false\n", &[]).failed(2, &["layout does not cover"]);
}

#[test]
fn what_the_layout_misses_is_named_until_init_covers_it() {
    let env = marketplace();
    let start = env.git(&["rev-parse", "HEAD"]);
    env.write("tools/.gemini/commands/go.toml", "prompt = \"Go.\"\n");
    env.write("plugins/ops/skills/.backup/deploy/SKILL.md", skill("deploy", &[]));
    let uncovered = json!(["plugins/ops/skills/.backup/deploy/SKILL.md", "tools/.gemini/commands/go.toml"]);
    assert_eq!(env.ok(&["status"])["uncovered"], uncovered);
    env.commit_all();
    let checked = review_check(&env, &start);
    assert_eq!((checked.code, json!(each(items(&checked.json()["problems"]), "file"))), (Some(1), uncovered));
    env.ok(&["init", "--yes"]);
    assert_eq!(env.ok(&["show", "go.toml"])["type"], "command");
    assert_eq!(env.ok(&["status"])["uncovered"], json!(["plugins/ops/skills/.backup/deploy/SKILL.md"]));
}

#[test]
fn a_pull_request_cannot_escape_the_check_by_narrowing_the_layout_or_deleting_a_policy() {
    let env = marketplace();
    env.at("docs/stash").write(PDF, pdf(&[]));
    env.ok(&["init", "docs/stash", "--yes"]);
    let start = env.git(&["rev-parse", "HEAD"]);
    env.write("apps/web/CLAUDE.md", "- Use spaces.\n");
    env.write("docs/stash/skills/pdf/SKILL.md", pdf(&[(1, "By hand.")]));
    env.git(&["rm", "-q", "docs/stash/renga.toml"]);
    env.set_policy("[layout]\nexclude = ['apps', 'docs']\n");
    review_check(&env, &start).failed(1, &["apps/web/CLAUDE.md", "docs/stash/skills/pdf/SKILL.md"]);
}

#[test]
fn the_check_covers_every_stash_from_anywhere_in_the_repository() {
    let env = project(&[
        ("a/.claude/skills/pdf/SKILL.md", &pdf(&[])),
        ("b/.claude/skills/pdf/SKILL.md", &pdf(&[])),
    ]);
    ["a/.claude", "b/.claude"].iter().for_each(|stash| drop(env.ok(&["init", stash, "--yes"])));
    env.write("b/.claude/skills/pdf/SKILL.md", pdf(&[(1, "By hand.")]));
    env.commit_all();
    for folder in ["", "a"] {
        review_check(&env.at(folder), "HEAD~").failed(1, &["b/.claude/skills/pdf/SKILL.md"]);
    }
}

#[test]
fn a_bad_pattern_is_refused_with_its_line() {
    let env = stash();
    for pattern in ["../other/**", "/etc/*", ".git/hooks/*", "skills/[a", ""] {
        env.write("renga.toml", format!("[layout]\nskills = [\n  'skills/**',\n  '{pattern}',\n]\n"));
        env.run(&["status"]).failed(78, &["renga.toml:4:", "cannot be a pattern"]);
    }
}

#[test]
fn a_teammates_proposal_for_a_file_outside_the_layout_cannot_land() {
    let ours = founder();
    let theirs = ours.teammate("theirs");
    theirs.write("renga.toml", "[layout]\nscripts = ['.github/workflows/*']\n");
    let id = theirs.submit(".github/workflows/ci.yml", "on: push\n", &[]);
    theirs.sync();
    ours.sync();
    assert_eq!(ours.applies(&id), "invalid");
    ours.decide("accept", &id).failed(2, &["layout does not cover"]);
}

#[test]
fn a_skill_that_is_linked_into_an_agents_folder_is_one_asset() {
    let env = project(&[(".agents/skills/pdf/SKILL.md", &pdf(&[]))]);
    symlink("../../.agents/skills/pdf", env.at(".claude/skills").path("pdf")).unwrap();
    env.commit_all();
    let env = env.init();
    assert_eq!(env.refs(), [".agents/skills/pdf"]);
    let id = env.submit(".claude/skills/pdf", pdf(&[(1, "New.")]), &[]);
    assert_eq!(each(items(&env.ok(&["proposal", "show", &id])["context"]["loadedBy"]), "agent").len(), 6);
    env.decide("accept", &id).ok();
    review_check(&env, "HEAD~").ok();
}

#[test]
fn a_home_that_links_into_dotfiles_is_reviewed_there_from_any_folder() {
    let dotfiles = Env::empty().project(
        "dotfiles",
        &[
            ("claude/CLAUDE.md", "- Be brief.\n"),
            ("claude/skills/pdf/SKILL.md", &pdf(&[])),
            ("claude/commands/go.md", "Go.\n"),
        ],
    );
    let claude = dotfiles.home().at(".claude");
    ["CLAUDE.md", "skills", "commands"]
        .iter()
        .for_each(|name| symlink(dotfiles.path(&format!("claude/{name}")), claude.path(name)).unwrap());
    let (dotfiles, elsewhere) = (dotfiles.init(), claude.at("../../elsewhere"));
    assert_eq!(elsewhere.refs(), ["claude/CLAUDE.md", "claude/commands/go.md", "claude/skills/pdf"]);
    let id = elsewhere.submit(&claude.path("CLAUDE.md"), "- Be brief.\n- Be kind.\n", &[]);
    assert_eq!(
        elsewhere.ok(&["proposal", "show", &id])["context"]["loadedBy"][0],
        json!({ "agent": "claude", "when": "always" })
    );
    elsewhere.decide("accept", &id).ok();
    assert_eq!(claude.read("CLAUDE.md"), "- Be brief.\n- Be kind.\n");
    let edit = json!({ "hook_event_name": "PreToolUse", "tool_name": "Edit", "tool_input": { "file_path": claude.path("CLAUDE.md") } });
    assert!(elsewhere.hook(edit).contains("deny"));
    dotfiles.assert_tidy();
}

#[test]
fn a_stash_with_no_layout_is_as_it_was_until_init_extends_it() {
    let env = stash();
    env.set_policy("[check]\nmaxPending = 7 # Ours.\n");
    env.write("CLAUDE.md", "- Be brief.\n");
    env.commit_all();
    assert_eq!(env.refs(), ["skills/pdf"]);
    assert_eq!(review_check(&env, "HEAD~").ok()["uncovered"], json!(["CLAUDE.md"]));
    env.try_submit("CLAUDE.md", "- Other.\n", &[]).failed(2, &["renga init"]);
    env.ok(&["init", "--yes"]);
    assert_eq!(env.refs(), ["CLAUDE.md", "skills/pdf"]);
    assert!(env.read("renga.toml").contains("maxPending = 7 # Ours."));
}

#[test]
fn a_skill_that_the_agent_would_not_find_or_parse_has_a_caution() {
    let env = project(&[("docs/pdf/SKILL.md", &pdf(&[]))]).init().installed();
    let rules = |asset: &str, content: String| {
        each(
            items(&env.try_submit(asset, content, &[]).ok()["findings"])
                .iter()
                .filter(|found| found["level"] == "caution"),
            "rule",
        )
    };
    assert_eq!(rules(".claude/skills/ios/sign", skill("sign", &[])), ["not-loaded"]);
    assert!(rules("docs/zip", skill("zip", &[])).is_empty());
    env.ok(&["connect", "claude", "--yes"]);
    assert_eq!(rules("docs/tar", skill("tar", &[])), ["not-loaded"]);
    assert!(rules(".claude/skills/tar", skill("tar", &[])).is_empty());
    assert_eq!(rules("pdf", pdf(&[]).replacen("\n---", "\nhint: [a] [b: c]\n---", 1)), ["invalid-yaml"]);
}
