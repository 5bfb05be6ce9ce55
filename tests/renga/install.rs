//! Installing skills for agents.

use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::support::*;

const COPY: &str = ".agents/skills/pdf";

fn with_script() -> Env {
    let env = stash();
    env.write("skills/pdf/scripts/run.sh", "#!/bin/sh\n```\n");
    env.run_program("chmod", &["+x", "skills/pdf/scripts/run.sh"], "");
    env.commit_all();
    env
}

fn install(env: &Env, to: &str) -> Ran {
    env.pipe(&["install", "skills/pdf", "--to", to], "")
}

fn stale(env: &Env) -> Vec<String> {
    each(items(&env.ok(&["status"])["staleInstalls"]), "state")
}

#[test]
fn a_copy_is_installed_followed_and_removed() {
    let env = with_script();
    env.ok(&["install", "skills/pdf", "--to", "codex", "--dry-run"]);
    assert!(!env.home().dir.join(".agents").exists());
    assert_eq!(
        each(&[install(&env, "codex").ok(), install(&env, "codex").ok()], "outcome"),
        ["installed", "unchanged"]
    );
    let copy = env.home().at(COPY);
    let added = copy.read("SKILL.md").strip_prefix(&pdf(&[])).unwrap().trim().to_owned();
    assert!(added.lines().count() == 1);
    assert!(added.ends_with("⟦RENGA-USE id=pdf ts=<ISO8601> ws=<project>⟧"));
    assert_eq!(std::fs::metadata(copy.path("scripts/run.sh")).unwrap().permissions().mode() & 0o777, 0o755);

    let id = env.propose(&[(5, "Wrong.")]);
    env.decide("accept", &id).ok();
    env.ok(&["install", "--update"]);
    assert!(copy.read("SKILL.md").contains("Wrong."));
    assert!(stale(&env).is_empty());
    env.decide("revert", &id).ok();
    assert_eq!(stale(&env), ["out-of-date"]);
    env.git(&["rm", "-rq", "skills/pdf"]);
    env.commit_all();
    assert_eq!(stale(&env), ["no-longer-live"]);
    copy.write("mine.txt", "Mine.");
    env.ok(&["install", "--update"]);
    assert_eq!(files_under(&copy.dir), [copy.dir.join("mine.txt")]);
    assert_eq!(env.ok(&["install"])["installed"], json!([]));
}

#[test]
fn what_renga_did_not_write_is_never_replaced_or_removed() {
    let env = with_script();
    let copy = env.home().at(COPY);
    copy.write("SKILL.md", "Mine.");
    install(&env, "codex").failed(1, &["was not written by renga"]);
    assert_eq!(copy.snapshot().len(), 1);
    std::fs::remove_file(copy.path("SKILL.md")).unwrap();
    std::os::unix::fs::symlink(env.at("../elsewhere").dir, copy.path("scripts")).unwrap();
    install(&env, "codex").failed(1, &["was not written by renga"]);
    std::fs::remove_file(copy.path("scripts")).unwrap();
    install(&env, "codex").ok();
    copy.write("scripts/run.sh", "Changed.");
    env.decide("accept", &env.propose(&[(5, "New.")])).ok();
    let before = copy.snapshot();
    for args in [&["install", "--update"][..], &["install", "skills/pdf", "--remove"]] {
        env.pipe(args, "").failed(1, &["has been changed since"]);
    }
    assert!(copy.snapshot() == before);
}

#[test]
fn an_install_that_is_killed_at_any_step_is_finished_by_the_next() {
    for step in 1..=10 {
        let env = with_script();
        env.var("RENGA_FAIL_AT", format!("{step}:crash")).run(&["install", "skills/pdf", "--to", "../out"]);
        install(&env, "../out").ok();
        assert_eq!(env.at("../out").snapshot().len(), 2);
        env.ok(&["install", "skills/pdf", "--remove", "--to", "../out"]);
        assert!(!env.dir.join("../out/pdf").exists());
    }
}

#[test]
fn a_stash_is_reached_only_through_its_queue() {
    let env = with_script();
    let claude = env.home().at(".claude");
    claude.ok(&["init"]);
    let id = install(&env, "claude").ok()["proposal"]["id"].as_str().unwrap().to_owned();
    assert_eq!(install(&env, "../.claude/skills").ok()["proposal"]["id"], id);
    assert!(!claude.dir.join("skills/pdf").exists());
    claude.decide("accept", &id).ok();
    assert_eq!(install(&claude, "opencode").ok()["proposal"], json!(null));

    claude.decide("accept", &claude.submit("skills/new", skill("new", &[]), &[])).ok();
    let offered = claude.ok(&["install", "skills/new", "--to", "claude"]);
    assert_eq!(
        (&offered["outcome"], &offered["proposal"]["proposal"]["size"]),
        (&json!("already-read"), &json!({ "added": 2, "removed": 0 }))
    );
    assert!(claude.run(&["ingest"]).code == Some(0));
    assert!(claude.ok(&["usage"])["neverUsed"] == json!(["skills/new", "skills/pdf"]));
    let prompt = env.run(&["install", "skills/pdf", "--prompt"]).out;
    assert!(prompt.contains("RENGA-USE id=pdf"));
    assert!(prompt.contains("(executable):\n\n````\n#!/bin/sh\n```\n````\n"));
}

#[test]
fn only_what_is_committed_is_copied() {
    let env = stash();
    assert_eq!(install(&env, "codex").ok()["uncommitted"], false);
    env.write(PDF, pdf(&[(1, "By hand")]));
    env.write("skills/pdf/.env", "Mine.");
    assert_eq!(install(&env, "codex").ok()["uncommitted"], true);
    assert!(!env.home().read(&format!("{COPY}/SKILL.md")).contains("By hand"));
    assert_eq!(files_under(&env.home().dir.join(COPY)).len(), 1);
}

#[test]
fn a_revert_says_that_a_copy_still_has_the_change() {
    let env = stash();
    let id = env.propose(&[(5, "Wrong.")]);
    assert!(!env.run(&["proposal", "accept", &id]).err.contains("install --update"));
    install(&env, "codex").ok();
    assert!(env.run(&["proposal", "revert", &id]).err.contains("install --update"));
}
