//! Widening a project's `.claude` stash to its repository.

use crate::support::*;

fn narrow() -> Env {
    let env = project(&[
        (".claude/skills/pdf/SKILL.md", &pdf(&[])),
        (".claude/commands/go.md", "Go.\n"),
        ("CLAUDE.md", "- Be brief.\n"),
    ]);
    env.ok(&["init", ".claude", "--yes"]);
    env
}

#[test]
fn the_queue_its_history_and_the_old_refs_come_along() {
    let env = narrow();
    env.at(".claude").add_to_policy("[improve.profiles.p]\nautoAccept = 0.5\nacceptFrom = ['cli']\n");
    let (accepted, pending) = (env.propose(&[(1, "One.")]), env.submit("commands/go", "Go now.\n", &[]));
    env.decide("accept", &accepted).ok();
    env.ok(&["install", "skills/pdf", "--to", "../copies/"]);
    let export = env.run(&["proposal", "export"]).out;

    assert_eq!(env.ok(&["init", "--yes"])["widenedFrom"][0], ".claude");
    env.assert_tidy();
    assert_eq!(env.refs(), [".claude/commands/go.md", ".claude/skills/pdf", "CLAUDE.md"]);
    assert_eq!(env.ok(&["log", "skills/pdf"])["entries"][0]["proposal"], accepted);
    assert_eq!(each(&env.list(&["--stash", ".claude", "--ref", "commands/go"]), "id"), [pending.as_str()]);
    assert_eq!(env.ok(&["install"])["installed"][0]["state"], "current");
    env.decide("accept", &pending).ok();
    env.decide("revert", &accepted).ok();
    assert_eq!(
        [env.read(".claude/commands/go.md"), env.read(".claude/skills/pdf/SKILL.md")],
        ["Go now.\n".to_owned(), pdf(&[])]
    );

    let status = |asset| {
        env.try_submit(asset, skill("zip", &[]), &["--profile", "p", "--confidence", "1"]).ok()["status"]
            .take()
    };
    assert_eq!([status(".agents/skills/zip"), status("skills/zip")], ["pending", "accepted"]);
    let copy = env.copy_to("copy");
    std::fs::remove_dir_all(copy.path(".git/renga")).unwrap();
    copy.pipe(&["proposal", "restore", "-"], export).ok();
    assert_eq!(copy.proposal(&pending)["ref"], ".claude/commands/go.md");
}

#[test]
fn a_team_converges_whoever_has_pulled_the_wider_stash() {
    let ours = narrow();
    ours.git(&["init", "-q", "--bare", "../remote.git"]);
    ours.git(&["remote", "add", "origin", &ours.home().path("remote.git")]);
    ours.git(&["push", "-qu", "origin", "main"]);
    let (start, first) = (ours.git(&["rev-parse", "HEAD"]), ours.propose(&[(1, "One.")]));
    ours.sync();
    let behind = ours.teammate("behind");
    behind.sync();

    ours.decide("accept", &first).ok();
    ours.ok(&["init", "--yes"]);
    ours.git(&["push", "-q"]);
    let (second, unsynced) = (behind.propose(&[(20, "Two.")]), "Go now.\n");
    behind.sync();
    let third = behind.submit("commands/go", unsynced, &[]);
    ours.sync();
    assert_eq!(ours.applies(&second), "merges");

    behind.git(&["pull", "-q"]);
    behind.sync();
    ours.sync();
    let fresh = ours.teammate("fresh");
    fresh.ok(&["proposal", "check", "--require-review", "--since", &start]);
    fresh.sync();
    for clone in [&ours, &behind, &fresh] {
        assert_eq!(
            [&first, &second, &third].map(|id| clone.status_of(id)),
            ["accepted", "pending", "pending"]
        );
        assert_eq!(clone.proposal(&third)["ref"], ".claude/commands/go.md");
    }
}
