//! The repository is the user's: its hooks, its way of storing refs, and who may use it.

use std::os::unix::fs::PermissionsExt;

use crate::support::*;

fn hook(env: &Env, path: &str, script: &str) {
    env.write(path, format!("#!/bin/sh\n{script}\n"));
    std::fs::set_permissions(env.path(path), std::fs::Permissions::from_mode(0o755)).unwrap();
}

const REFUSES_TODO: &str =
    "if git diff --cached | grep -q '^+.*TODO'; then echo 'No TODO, please.'; exit 1; fi";

#[test]
fn a_hook_sees_the_commit_and_its_refusal_leaves_the_proposal_pending() {
    let env = stash();
    env.git(&["config", "core.hooksPath", "../hooks"]);
    hook(&env, "../hooks/pre-commit", REFUSES_TODO);
    hook(&env, "../hooks/commit-msg", "echo 'Change-Id: I1' >> \"$1\"");
    let (before, id) = (env.git(&["rev-parse", "HEAD"]), env.propose(&[(5, "TODO")]));
    env.decide("accept", &id).failed(1, &["No TODO, please.", "--no-verify"]);
    let (web, page) = (Web::start(&env), format!("proposal/{id}"));
    assert!(
        web.post(&format!("{page}/accept"), &[("digest", &web.digest(&page))])
            .body
            .contains("No TODO, please.")
    );
    let mut terminal = Terminal::start(&env, &["review"]);
    terminal.shows(&["q quit"]);
    terminal.decide("a");
    terminal.shows(&["No TODO, please."]);
    assert_eq!([env.status_of(&id), env.git(&["rev-parse", "HEAD"])], ["pending".to_owned(), before]);
    env.assert_tidy();

    env.decide("accept", &env.propose(&[(30, "Done")])).ok();
    assert!(env.git(&["log", "-1"]).contains("Change-Id: I1"));
    env.ok(&["proposal", "accept", &id, "--no-verify"]);
}

#[test]
fn a_hook_that_alters_the_content_is_a_refusal() {
    for script in [
        "echo more >> skills/pdf/SKILL.md",
        "echo more >> skills/pdf/SKILL.md; git add -u",
        "echo a > b; git add b",
    ] {
        let env = stash();
        hook(&env, ".git/hooks/pre-commit", script);
        env.decide("accept", &env.propose(&[(5, "A")])).failed(1, &["pre-commit"]);
        assert_eq!(env.read(PDF), pdf(&[]));
        env.assert_tidy();
    }
}

#[test]
fn no_rule_skips_a_hook() {
    let env = stash();
    env.set_policy("[improve.profiles.default]\nautoAccept = 0.5\nacceptFrom = [\"cli\"]\n");
    hook(&env, ".git/hooks/pre-commit", REFUSES_TODO);
    let submit = |asset, text| {
        env.submit(asset, text, &["--confidence", "0.9", "--profile", "default", "--no-verify"])
    };
    let ids = [submit("lessons/a", "Fine.\n"), submit("lessons/b", "TODO.\n")];
    env.run(&["proposal", "drain", "--no-verify", "--yes"]);
    assert_eq!(ids.map(|id| env.status_of(&id)), ["accepted", "pending"]);
}

#[test]
fn sync_pushes_no_branch_so_no_hook_stops_it() {
    let env = founder();
    hook(&env, ".git/hooks/pre-push", "exit 1");
    env.propose(&[(5, "A")]);
    assert_eq!(env.sync()["pushedEvents"], 1);
}

/// What git would do by default, for each kind of repository that is not the usual one.
fn other_kinds() -> [Env; 2] {
    [("GIT_DEFAULT_REF_FORMAT", "reftable"), ("GIT_DEFAULT_HASH", "sha256")]
        .map(|(name, value)| Env::empty().var(name, value))
}

#[test]
fn the_daily_flow_works_with_a_reftable_and_with_sha_256() {
    for env in other_kinds() {
        env.home().ok(&["demo", "demo"]);
        env.write(PDF, pdf(&[]));
        env.ok(&["init"]);
        hook(&env, ".git/hooks/pre-commit", REFUSES_TODO);
        env.git(&["init", "-q", "--bare", "../remote.git"]);
        env.git(&["remote", "add", "origin", "../remote.git"]);
        env.git(&["push", "-qu", "origin", "main"]);
        let ids = [(5, "A"), (30, "B")]
            .map(|edit| env.submit("skills/pdf", pdf(&[edit]), &["--generator", "distill"]));
        assert!(env.run(&["proposal", "diff", &ids[0]]).out.contains("+A"));
        env.ok(&["proposal", "accept", "--generator", "distill", "--yes"]);
        env.decide("revert", &ids[0]).ok();
        assert_eq!(env.read(PDF), pdf(&[(30, "B")]));
        env.sync();
        env.git(&["push", "-q"]);
        let other = env.teammate("other");
        other.ok(&["proposal", "check", "--require-review", "--since", "HEAD~2"]);
        other.sync();
        assert_eq!(ids.map(|id| other.status_of(&id)), ["reverted", "accepted"]);
        env.assert_tidy();
    }
}

#[test]
fn an_organisation_works_with_a_reftable_and_with_sha_256() {
    for env in other_kinds() {
        let (home, [catalogue, ledger, outbox]) = (env.home(), ["c.git", "l.git", "o.git"]);
        for name in [catalogue, ledger, outbox] {
            home.git(&["init", "-q", "--bare", name]);
        }
        home.ok(&["hub", "init", "--stash", "hub", "--catalogue", catalogue, "--ledger", ledger]);
        home.ok(&["hub", "add", "--stash", "hub", "someone", outbox]);
        env.ok(&["init"]);
        env.ok(&["org", "join", &home.path(catalogue), "--outbox", &home.path(outbox)]);
        env.share("tea", &skill("tea", &[]));
        let hub = home.at("hub");
        assert_eq!(hub.ok(&["hub", "run"])["proposed"], 1);
        hub.decide("accept", "skills/tea").ok();
        hub.ok(&["hub", "run"]);
        assert_eq!(env.ok(&["org", "pull"])["skills"], 1);
    }
}

#[test]
fn a_groups_repository_stays_open_to_the_group() {
    let env = Env::empty();
    env.git(&["init", "-q", "--shared=group"]);
    env.ok(&["init", "--yes"]);
    env.decide("accept", &env.submit("lessons/a", "A.\n", &[])).ok();
    let closed = env.run_program(
        "find",
        &[".git", "(", "!", "-perm", "-g+r", "-o", "-type", "d", "!", "-perm", "-g+w", ")"],
        "",
    );
    assert_eq!(closed.out, "");
}

#[test]
fn a_renamed_stash_has_one_queue_by_either_name() {
    let project = Env::empty();
    project.git(&["init", "-q"]);
    project.ok(&["init", ".claude", "--yes"]);
    project.git(&["init", "-q", "--bare", "../remote.git"]);
    project.git(&["remote", "add", "origin", "../remote.git"]);
    project.git(&["push", "-qu", "origin", "main"]);
    let behind = project.teammate("behind");
    let first = behind.submit("lessons/a", "To be purged.\n", &[]);
    behind.sync();
    project.git(&["mv", ".claude", ".agents"]);
    project.commit_all();
    project.git(&["push", "-q"]);
    project.teammate("ci").run(&["proposal", "check", "--max-pending", "0"]).failed(1, &[]);

    project.submit("lessons/b", "B.\n", &[]);
    project.sync();
    behind.submit("lessons/c", "C.\n", &[]);
    behind.sync();
    project.sync();
    assert_eq!([&project, &behind].map(|env| env.list(&[]).len()), [3, 3]);
    project.ok(&["proposal", "purge", &first, "--yes"]);
    project.sync();
    assert!(!project.shared_text().contains("To be purged"));
}

#[test]
fn a_hook_reaches_none_of_the_users_untracked_files() {
    let env = stash();
    env.write("notes.md", "Mine.\n");
    hook(&env, ".git/hooks/pre-commit", "grep -q Mine notes.md && echo Formatted > notes.md");
    env.decide("accept", &env.propose(&[(5, "A")])).ok();
    assert_eq!(env.read("notes.md"), "Mine.\n");
}

#[test]
fn a_hook_in_a_folder_that_ignores_itself_may_stage_everything() {
    let env = stash();
    env.git(&["config", "core.hooksPath", ".husky/_"]);
    env.write(".husky/_/.gitignore", "*");
    hook(&env, ".husky/_/pre-commit", "git add -A");
    env.decide("accept", &env.propose(&[(5, "A")])).ok();
}

#[test]
fn the_example_hook_lets_an_accept_through_and_stops_a_hand_edit() {
    for env in other_kinds() {
        let env = env.installed();
        env.write(PDF, pdf(&[]));
        env.ok(&["init"]);
        hook(&env, ".git/hooks/pre-commit", include_str!("../../docs/examples/pre-commit"));
        env.decide("accept", &env.propose(&[(5, "A")])).ok();
        env.write(PDF, pdf(&[]));
        assert_eq!(env.run_program("git", &["commit", "-am", "By hand"], "").code, Some(1));
    }
}
