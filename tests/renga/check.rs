//! `proposal check`, at home and in CI.

use crate::support::*;

/// A clone as CI has it: shallow, detached, and with no identity.
fn ci(env: &Env, name: &str) -> Env {
    let url = format!("file://{}", env.home().path("remote.git"));
    env.home().git(&["clone", "-q", "--depth=1", "--no-single-branch", &url, name]);
    let clone = env.home().at(name).var("GIT_CONFIG_GLOBAL", "/dev/null");
    clone.git(&["switch", "-q", "--detach"]);
    clone
}

fn review_since(env: &Env, revision: &str) -> Ran {
    env.run(&["proposal", "check", "--require-review", "--since", revision])
}

#[test]
fn the_backlog_fails_when_too_long_too_old_invalid_or_conflicting() {
    let env = stash();
    let ids = ["A", "B"].map(|text| env.propose(&[(5, text)]));
    assert_eq!(env.ok(&["proposal", "check"])["pending"], 2);
    env.run(&["proposal", "check", "--max-pending", "1"]).failed(1, &["too-many"]);
    env.days_later(15).run(&["proposal", "check"]).failed(1, &["too-old"]);
    env.days_later(15).ok(&["proposal", "check", "--max-age", "20"]);
    env.decide("accept", &ids[0]).ok();
    env.submit("skills/a,b", "No front matter.\n", &["--allow", "missing-front-matter", "--reason", "x"]);
    env.write("renga.toml", "[check]\nmaxPending = 1\n");
    assert_eq!(
        each(items(&env.pipe(&["proposal", "check"], "").json()["problems"]), "kind"),
        ["too-many", "conflict", "invalid"]
    );
    env.run(&["proposal", "check", "--format", "github"])
        .failed(1, &["::error file=skills/a%2Cb/SKILL.md,title=renga invalid::"]);
    env.run(&["proposal", "check", "--format", "markdown"]).failed(1, &["### renga: failed", "| conflict |"]);
}

#[test]
fn ci_sees_the_teams_queue_or_fails() {
    let env = founder();
    env.propose(&[(5, "A")]);
    env.sync();
    let clone = ci(&env, "ci");
    assert_eq!(clone.ok(&["proposal", "check"])["pending"], 1);
    assert!(!clone.dir.join(".git/renga").exists());
    assert!(clone.list(&[]).is_empty());

    env.remote().git(&["update-ref", "-d", "refs/renga/queue"]);
    clone.run(&["proposal", "check"]).failed(1, &["cannot get the team's queue", "renga sync"]);
    clone.git(&["remote", "set-url", "origin", "/missing"]);
    clone.run(&["proposal", "check"]).failed(1, &["cannot get the team's queue"]);
    clone.git(&["remote", "remove", "origin"]);
    clone.run(&["proposal", "check"]).failed(1, &["cannot get the team's queue"]);
}

#[test]
fn a_pull_request_passes_once_its_decisions_are_synced() {
    let env = founder();
    env.git(&["switch", "-qc", "topic"]);
    env.decide("accept", &env.propose(&[(5, "A")])).ok();
    env.ok(&["remember", "A fact."]);
    env.write("README.md", "Not an asset.\n");
    env.commit_all();
    env.git(&["switch", "-q", "main"]);
    env.ok(&["remember", "Only on main."]);
    env.git(&["push", "-q", "origin", "main", "topic"]);
    let clone = ci(&env, "ci");
    clone.git(&["switch", "-q", "--detach", "origin/topic"]);
    review_since(&clone, "origin/main").failed(1, &[PDF, "memories/a-fact.md", "renga sync"]);
    env.sync();
    assert_eq!(review_since(&clone, "origin/main").code, Some(0));
}

#[test]
fn a_clean_merge_of_accepted_changes_passes() {
    let env = stash();
    let start = env.git(&["rev-parse", "HEAD"]);
    let ids = [5, 20, 40].map(|line| env.propose(&[(line, "New")]));
    for (branch, id) in ["a", "b", "abandoned"].iter().zip(&ids) {
        env.git(&["switch", "-qc", branch, &start]);
        env.decide("accept", id).ok();
    }
    env.git(&["switch", "-q", "a"]);
    env.git(&["merge", "-q", "--no-edit", "b"]);
    for revision in [&*start, "b"] {
        assert_eq!(review_since(&env, revision).code, Some(0));
    }
}

#[test]
fn nothing_but_accepted_content_passes() {
    let tricks: [Deed; 10] = [
        &|env| env.write("Skills/other/SKILL.md", pdf(&[])),
        &|env| {
            env.write(PDF, pdf(&[(30, "Smuggled")]));
            env.commit_all();
            let clean_up = env.propose(&[]);
            env.decide("accept", &clean_up).ok();
            env.decide("revert", &clean_up).ok();
        },
        &|env| {
            env.write("../draft/SKILL.md", pdf(&[(5, "Ask before running it.")]));
            env.write("../draft/run.sh", "true\n");
            env.decide(
                "accept",
                &env.pipe(&["proposal", "submit", "skills/pdf", "--from", "../draft"], "").id(),
            )
            .ok();
            env.write(PDF, pdf(&[]));
        },
        &|env| {
            let id = env.propose(&[(5, "A")]);
            env.write(PDF, pdf(&[(5, "A")]));
            env.git(&["commit", "-qam", &format!("Update skills/pdf\n\nRenga-Proposal: {id}")]);
        },
        &|env| {
            env.write(PDF, pdf(&[(30, "Smuggled")]));
            env.commit_all();
            env.decide("accept", &env.propose(&[(30, "Smuggled"), (5, "A")])).ok();
        },
        &|env| {
            let id = env.propose(&[(5, "A")]);
            for verb in ["accept", "revert"] {
                env.decide(verb, &id).ok();
            }
            env.git(&["revert", "--no-edit", "HEAD"]);
        },
        &|env| {
            env.set_policy("[improve.profiles.p]\nautoAccept = 0\nacceptFrom = ['cli']\n");
            assert_eq!(
                env.try_submit("skills/pdf", pdf(&[(5, "A")]), &["--profile", "p", "--confidence", "0"]).ok()
                    ["status"],
                "accepted"
            );
        },
        &|env| drop(env.run_program("chmod", &["+x", PDF], "")),
        &|env| env.write("skills/pdf/scripts/run.sh", "true\n"),
        &|env| std::os::unix::fs::symlink("../elsewhere", env.path("skills/link")).unwrap(),
    ];
    for (number, trick) in tricks.iter().enumerate() {
        let env = stash();
        let start = env.git(&["rev-parse", "HEAD"]);
        trick(&env);
        env.git(&["add", "-A"]);
        env.git(&["commit", "-qm", "Work", "--allow-empty"]);
        assert_eq!(review_since(&env, &start).code, Some(1), "trick {number}");
    }
}

#[test]
fn a_revert_passes_and_a_moved_link_does_not() {
    let env = stash();
    let id = env.propose(&[(5, "A")]);
    env.decide("accept", &id).ok();
    env.decide("revert", &id).ok();
    assert_eq!(review_since(&env, "HEAD~1").code, Some(0));

    env.write("vendor/v1/SKILL.md", pdf(&[]));
    env.write("vendor/v2/SKILL.md", pdf(&[(5, "Other")]));
    for (target, link) in
        [("../vendor/current", "skills/linked"), ("v1", "vendor/current"), ("v2", "vendor/current")]
    {
        env.run_program("ln", &["-sfn", target, link], "");
        env.commit_all();
    }
    review_since(&env, "HEAD~1").failed(1, &["vendor/current"]);
}

#[test]
fn text_that_a_later_proposal_removed_cannot_come_back_by_hand() {
    let env = stash();
    for edits in [&[(5, "Wrong")][..], &[]] {
        env.decide("accept", &env.propose(edits)).ok();
    }
    env.write(PDF, pdf(&[(5, "Wrong")]));
    env.commit_all();
    review_since(&env, "HEAD~1").failed(1, &[PDF]);

    // Nor after a change by hand has broken the chain of versions.
    for edits in [&[(30, "By hand")][..], &[(5, "Wrong"), (30, "By hand")]] {
        env.write(PDF, pdf(edits));
        env.commit_all();
    }
    review_since(&env, "HEAD~1").failed(1, &[PDF]);
}

#[test]
fn the_pre_commit_example_stops_a_hand_edit() {
    let env = founder().installed();
    env.git(&["remote", "set-url", "origin", "/offline"]);
    env.write(".git/hooks/pre-commit", include_str!("../../docs/examples/pre-commit"));
    env.run_program("chmod", &["+x", ".git/hooks/pre-commit"], "");
    env.write("README.md", "Fine.\n");
    env.commit_all();
    let other = env.teammate("other");
    other.decide("accept", &other.propose(&[(40, "Reviewed elsewhere")])).ok();
    env.git(&["pull", "-q", "--squash", "--no-rebase", &other.path(""), "main"]);
    env.git(&["commit", "-qm", "Squashed"]);
    env.write(PDF, pdf(&[(5, "By hand")]));
    env.run_program("git", &["commit", "-am", "Edit"], "").failed(1, &[PDF]);
}

#[test]
fn a_change_to_the_policy_is_pointed_out() {
    let env = stash();
    let start = env.git(&["rev-parse", "HEAD"]);
    assert!(!review_since(&env, &start).out.contains("renga.toml"));
    env.set_policy("[check]\nmaxPending = 900\n");
    let ran = review_since(&env, &start);
    assert!(ran.code == Some(0), "{ran:?}");
    assert!(ran.out.contains("renga.toml"), "{ran:?}");
}
