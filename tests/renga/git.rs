//! The repository is the user's: unusual ones work, and busy ones are left alone.

use crate::support::*;

fn round_trip(env: &Env) {
    let id = env.propose(&[(5, "A")]);
    let new = env.submit("skills/new", skill("new", &[]), &[]);
    for (verb, id) in [("accept", &id), ("accept", &new), ("revert", &new)] {
        env.decide(verb, id).ok();
        env.assert_tidy();
    }
    assert_eq!(env.read(PDF), pdf(&[(5, "A")]));
}

#[test]
fn other_work_stays_staged_and_modified() {
    let env = stash();
    for name in ["staged", "modified"] {
        env.write(name, "one\n");
    }
    env.commit_all();
    for name in ["staged", "modified", "untracked", "intended"] {
        env.write(name, "two\n");
    }
    env.git(&["add", "staged"]);
    env.git(&["add", "--intent-to-add", "intended"]);
    let before = env.git(&["status", "--porcelain"]);
    env.decide("accept", &env.propose(&[(5, "A")])).ok();
    assert_eq!(env.git(&["status", "--porcelain"]), before);
    assert_eq!(env.git(&["show", "--format=", "--name-only"]), PDF);
    env.git(&["commit", "-qm", "The rest"]);
    assert_eq!(env.git(&["show", "--format=", "--name-only"]), "staged");
    assert!(env.git(&["reflog", "-2"]).contains("renga: Update skills/pdf"));
}

#[test]
fn an_edit_in_the_same_second_as_the_index_stays_visible() {
    let env = stash();
    env.git(&["config", "core.trustctime", "false"]);
    let id = env.propose(&[(5, "A")]);
    let time = std::time::SystemTime::now() - std::time::Duration::from_secs(60);
    let set_time = |path| std::fs::File::open(env.path(path)).unwrap().set_modified(time).unwrap();
    env.write("racy", "one\n");
    set_time("racy");
    env.commit_all();
    env.write("racy", "two\n");
    ["racy", ".git/index"].into_iter().for_each(set_time);
    env.decide("accept", &id).ok();
    assert_eq!(env.git(&["status", "--porcelain"]), " M racy");
}

#[test]
fn every_kind_of_repository_works() {
    let kinds: [(&[&str], &[&[&str]]); 7] = [
        (&[], &[]),
        (&["--object-format=sha256"], &[]),
        (&[], &[&["sparse-checkout", "set", ".claude"]]),
        (&[], &[&["sparse-checkout", "set", "--sparse-index", ".claude"]]),
        (&[], &[&["update-index", "--index-version", "4"], &["update-index", "--untracked-cache"]]),
        (&[], &[&["update-index", "--split-index"]]),
        (&[], &[&["switch", "-c", "topic/deep"], &["gc"]]),
    ];
    for (init, commands) in kinds {
        let project = Env::empty();
        project.git(&[&["init", "-q"], init].concat());
        let env = project.at(".claude");
        env.write(PDF, pdf(&[]));
        env.ok(&["init", "--yes"]);
        project.write("src/main.c", "");
        project.commit_all();
        commands.iter().for_each(|command| drop(project.git(command)));
        round_trip(&env);
        assert_eq!(
            project.git(&["ls-files"]),
            format!(".claude/renga.toml\n.claude/{PDF}\nsrc/main.c"),
            "{commands:?}"
        );
    }
}

#[test]
fn a_large_commit_goes_in_a_pack_that_git_reads() {
    for format in ["sha1", "sha256"] {
        let env = Env::empty().var("GIT_DEFAULT_HASH", format);
        (0..120).for_each(|number| {
            env.write(&format!("skills/s{number}/SKILL.md"), skill(&format!("s{number}"), &[]))
        });
        env.ok(&["init"]);
        assert!(env.git(&["count-objects", "-v"]).contains("packs: 1"));
        env.assert_tidy();
    }
}

#[test]
fn a_repository_with_no_commit_takes_its_first() {
    let env = Env::empty();
    env.git(&["init", "-q"]);
    env.write("renga.toml", "");
    env.decide("accept", &env.propose(&[])).ok();
    assert_eq!(env.git(&["show", "--format=", "--name-only"]), PDF);
}

#[test]
fn linked_worktrees_share_the_queue() {
    let env = stash();
    env.git(&["worktree", "add", "-q", "../linked"]);
    let linked = env.at("../linked");
    round_trip(&linked);
    assert_eq!(env.read(PDF), pdf(&[]));
    assert_eq!(env.list(&["--status", "all"]).len(), 2);
}

#[test]
fn a_repository_that_cannot_take_a_commit_is_left_as_it_is() {
    let obstacles: [(Deed, &str); 7] = [
        (&|env| env.write(".git/MERGE_HEAD", env.git(&["rev-parse", "HEAD"])), "a merge is under way"),
        (&|env| drop(env.at(".git/rebase-merge")), "a rebase is under way"),
        (&|env| drop(env.git(&["switch", "--detach"])), "detached"),
        (&|env| env.write(".git/index.lock", ""), "index.lock"),
        (&|env| env.write(".git/refs/heads/main.lock", ""), "main.lock"),
        (&|env| env.home().write(".gitconfig", ""), "no identity"),
        (&|env| drop(env.git(&["sparse-checkout", "set", "lessons"])), "sparse checkout"),
    ];
    let sparse = stash();
    sparse.git(&["sparse-checkout", "set", "lessons"]);
    sparse.try_submit("skills/pdf", pdf(&[(5, "A")]), &[]).failed(1, &["sparse checkout"]);
    for (obstruct, words) in obstacles {
        let env = stash();
        let id = env.propose(&[(5, "A")]);
        obstruct(&env);
        let (before, had_lock) = (env.state(), env.dir.join(".git/index.lock").exists());
        env.decide("accept", &id).failed(1, &[words]);
        assert_eq!((env.state(), env.dir.join(".git/index.lock").exists()), (before, had_lock));
    }
}

#[test]
fn a_submodule_is_never_written_into() {
    let env = stash();
    env.git(&[
        "update-index",
        "--add",
        "--cacheinfo",
        &format!("160000,{},skills/vendor", env.git(&["rev-parse", "HEAD"])),
    ]);
    env.git(&["commit", "-qm", "A submodule"]);
    env.at("skills/vendor");
    env.decide("accept", &env.submit("skills/vendor/a", skill("a", &[]), &[])).failed(2, &["submodule"]);
}

#[test]
fn attributes_and_filters_are_applied() {
    let env = stash();
    for key in ["filter.rot.clean", "filter.rot.smudge"] {
        env.git(&["config", key, "tr A-Za-z N-ZA-Mn-za-m"]);
    }
    env.write(".gitattributes", "SKILL.md filter=rot\n");
    env.git(&["add", "--renormalize", "."]);
    env.commit_all();
    round_trip(&env);
    assert!(env.git(&["show", &format!("HEAD:{PDF}")]).contains("Fgrc 1 bs cqs."));
}

#[test]
#[ignore = "needs ssh-keygen"]
fn commits_are_signed_when_git_is_set_to_sign() {
    let env = stash();
    let key = env.home().path("key");
    env.run_program("ssh-keygen", &["-q", "-t", "ed25519", "-N", "", "-f", &key], "");
    env.home().write("signers", format!("tester@example.invalid {}", env.home().read("key.pub")));
    for (name, value) in [
        ("commit.gpgsign", "true"),
        ("gpg.format", "ssh"),
        ("user.signingkey", &key),
        ("gpg.ssh.allowedSignersFile", &env.home().path("signers")),
    ] {
        env.git(&["config", name, value]);
    }
    round_trip(&env);
    env.git(&["verify-commit", "HEAD"]);

    env.git(&["config", "user.signingkey", "/missing"]);
    let id = env.propose(&[(5, "B")]);
    env.decide("accept", &id).failed(1, &["sign"]);
    assert_eq!(env.status_of(&id), "pending");
    env.assert_tidy();
}

#[test]
fn the_environment_of_another_repositorys_hook_is_ignored() {
    let env = stash();
    let other = env.at("../other");
    other.git(&["init", "-q"]);
    let before = other.snapshot();
    let hooked = env
        .var("GIT_DIR", other.path(".git"))
        .var("GIT_INDEX_FILE", other.path(".git/index"))
        .var("GIT_WORK_TREE", other.path(""));
    hooked.decide("accept", &hooked.propose(&[(5, "A")])).ok();
    assert_eq!(items(&hooked.ok(&["log", "skills/pdf"])["entries"]).len(), 2);
    assert_eq!(other.snapshot(), before);
    env.assert_tidy();
}

#[test]
fn an_accept_on_an_abandoned_branch_is_reported_and_can_be_reopened() {
    let env = stash();
    let id = env.propose(&[(5, "A")]);
    env.git(&["switch", "-qc", "topic"]);
    env.decide("accept", &id).ok();
    env.decide("reopen", &id).failed(2, &["is accepted"]);
    env.git(&["switch", "-q", "main"]);
    assert_eq!(each(items(&env.ok(&["status"])["notOnBranch"]), "id"), [&*id]);
    env.decide("revert", &id).failed(1, &["not on this branch", "reopen"]);
    env.decide("reopen", &id).ok();
    env.decide("accept", &id).ok();
    assert_eq!(env.read(PDF), pdf(&[(5, "A")]));
}

#[test]
fn revert_and_check_outlive_rewritten_history() {
    let env = stash();
    let start = env.git(&["rev-parse", "HEAD"]);
    let ids = [5, 40].map(|line| env.propose(&[(line, "New")]));
    ids.iter().for_each(|id| drop(env.decide("accept", id).ok()));
    env.git(&["reset", "--soft", &start]);
    env.git(&["commit", "-qm", "Squashed"]);
    env.git(&["reflog", "expire", "--expire=now", "--all"]);
    env.git(&["gc", "--prune=now", "-q"]);
    env.ok(&["proposal", "check", "--require-review", "--since", &start]);
    assert!(items(&env.ok(&["status"])["notOnBranch"]).is_empty());
    assert_eq!(env.ok(&["log", "skills/pdf"])["entries"][0]["proposal"], ids[1]);
    env.decide("revert", &ids[0]).ok();
    assert_eq!(env.read(PDF), pdf(&[(40, "New")]));
}

#[test]
fn a_change_reverted_on_another_branch_is_reported_and_reverted_here_too() {
    let env = stash();
    let id = env.propose(&[(5, "Wrong")]);
    env.decide("accept", &id).ok();
    env.git(&["switch", "-qc", "topic"]);
    env.decide("revert", &id).ok();
    env.decide("revert", &id).failed(2, &["already reverted"]);
    env.git(&["switch", "-q", "main"]);
    let status = env.ok(&["status"]);
    assert_eq!(each(items(&status["stillLive"]), "id"), [&*id]);
    assert!(items(&status["unreviewed"]).is_empty());
    env.decide("revert", &id).ok();
    assert_eq!(env.read(PDF), pdf(&[]));
    assert!(items(&env.ok(&["status"])["stillLive"]).is_empty());
}
