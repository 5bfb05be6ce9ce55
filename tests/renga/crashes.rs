//! A crash, a full disk or a failed write at every step leaves the old state or the new one.
#![cfg(debug_assertions)]

use crate::support::*;

const MODES: [&str; 3] = ["crash", "error", "full"];

/// Everything that must agree: the queue, the commits, the index and the files. Listing comes
/// first, as the next command, which is the one that recovers.
fn outcome(env: &Env) -> String {
    let statuses = each(&env.list(&["--status", "all", "--sort", "age"]), "status");
    env.assert_no_leftovers();
    let folders: Vec<_> = ["skills/new", "skills/pdf/references"]
        .iter()
        .filter(|folder| env.dir.join(folder).exists())
        .collect();
    let history = env.git(&["log", "--format=%T %s"]);
    format!("{statuses:?} {folders:?}\n{history}\n{}", env.git(&["status", "--porcelain", "--ignored"]))
}

/// Runs `command` in a copy of `env` once for each failure point that it passes.
fn at_every_point(env: &Env, mode: &str, command: &[&str], mut inspect: impl FnMut(&Env, &Ran)) -> usize {
    for point in 1.. {
        let copy = env.copy_to(&format!("{}-{mode}-{point}", env.dir.file_name().unwrap().to_str().unwrap()));
        let ran = copy.var("RENGA_FAIL_AT", format!("{point}:{mode}")).run(command);
        if !ran.err.contains("failpoint:") {
            assert_eq!(ran.code, Some(0), "{ran:?}");
            return point - 1;
        }
        inspect(&copy, &ran);
        std::fs::remove_dir_all(&copy.dir).unwrap();
    }
    unreachable!()
}

fn assert_all_or_nothing(env: &Env, command: &[&str]) {
    let finished = env.copy_to("finished");
    finished.ok(command);
    let (old, new) = (outcome(env), outcome(&finished));
    assert_ne!(old, new);
    for mode in MODES {
        let mut seen = Vec::new();
        at_every_point(env, mode, command, |copy, ran| {
            let state = outcome(copy);
            assert!(state == new || (state == old && ran.code != Some(0)), "{mode}: {ran:?}\n{state}");
            assert!(
                mode != "error" || (state == new) == (ran.code == Some(0)),
                "the exit status lies: {ran:?}"
            );
            copy.git(&["fsck", "--strict", "--no-dangling"]);
            seen.push(state);
        });
        assert!(seen.contains(&old), "{mode} never fell on both sides of the commit");
        assert!(seen.contains(&new), "{mode} never fell on both sides of the commit");
    }
}

/// A stash, and a proposal that changes one file, adds one and deletes one.
fn with_proposal() -> (Env, String) {
    let env = Env::with(&[(PDF, &pdf(&[])), ("skills/pdf/old.md", "Old.\n")]);
    env.write("../draft/SKILL.md", pdf(&[(5, "A")]));
    env.write("../draft/references/new.md", "New.\n");
    let id = env.pipe(&["proposal", "submit", "skills/pdf", "--from", "../draft"], "").id();
    (env, id)
}

#[test]
fn submit() {
    let (env, _) = with_proposal();
    assert_all_or_nothing(&env, &["proposal", "submit", "skills/new", "--from", "../draft"]);
}

#[test]
fn accept() {
    let (env, id) = with_proposal();
    assert_all_or_nothing(&env, &["proposal", "accept", &id]);
}

#[test]
fn bulk_accept() {
    let (env, _) = with_proposal();
    env.propose(&[(40, "B")]);
    env.submit("skills/new", skill("new", &[]), &[]);
    assert_all_or_nothing(&env, &["proposal", "accept", "--generator", "cli", "--include-cautions", "--yes"]);
}

#[test]
fn revert() {
    let (env, id) = with_proposal();
    env.decide("accept", &id).ok();
    assert_all_or_nothing(&env, &["proposal", "revert", &id]);
}

#[test]
fn remember() {
    assert_all_or_nothing(&stash(), &["remember", "A fact."]);
}

#[test]
fn recovery_itself() {
    let (env, id) = with_proposal();
    // One crash has the index new and the branch old; the other the branch new and the files old.
    let mut waiting = vec![(false, "old"), (true, "new")];
    at_every_point(&env, "crash", &["proposal", "accept", &id], |crashed, _| {
        let has_landed = crashed.git(&["rev-list", "--count", "HEAD"]) == "2";
        let is_index_new = crashed.git(&["ls-files"]).contains("new.md");
        if let Some(position) = waiting.iter().position(|(landed, _)| is_index_new && *landed == has_landed) {
            let expected = outcome(&crashed.copy_to(waiting.remove(position).1));
            assert_eq!(expected.starts_with("[\"accepted\"]"), has_landed);
            for mode in MODES {
                assert!(
                    at_every_point(crashed, mode, &["proposal", "list"], |copy, _| assert_eq!(
                        outcome(copy),
                        expected
                    )) > 5
                );
            }
        }
    });
    assert!(waiting.is_empty());
}

#[test]
fn a_hand_edit_after_a_crash_is_never_overwritten() {
    let (env, id) = with_proposal();
    at_every_point(&env, "crash", &["proposal", "accept", &id], |copy, _| {
        let paths = [PDF, "skills/pdf/old.md", "skills/pdf/references/new.md"];
        for path in paths {
            copy.write(path, "By hand.\n");
        }
        let has_landed = copy.status_of(&id) == "accepted";
        assert_eq!(copy.git(&["rev-list", "--count", "HEAD"]), if has_landed { "2" } else { "1" });
        assert_eq!(paths.map(|path| copy.read(path)), ["By hand.\n"; 3]);
        assert_eq!(copy.git(&["diff", "--cached", "--name-only"]), "");
    });
}

#[test]
fn a_captured_edit_is_always_somewhere() {
    let env = stash();
    env.write(PDF, pdf(&[(5, "By hand")]));
    at_every_point(&env, "crash", &["proposal", "capture"], |copy, _| {
        let is_queued = copy.run(&["proposal", "export"]).out.contains("By hand");
        assert!(is_queued || copy.read(PDF).contains("By hand"));
        copy.assert_no_leftovers();
    });
}

#[test]
#[ignore = "needs strace"]
fn everything_is_synced_before_what_depends_on_it() {
    let (env, id) = with_proposal();
    let calls = "trace=fsync,fdatasync,rename,renameat,renameat2,write";
    env.run_program(
        "strace",
        &["-f", "-y", "-qq", "-e", calls, "-o", "../trace", RENGA, "proposal", "accept", &id, "--json"],
        "",
    )
    .ok();
    let trace = env.read("../trace");
    let lines: Vec<&str> = trace.lines().collect();
    let syncs_of = |path: &str| {
        let is_sync = |line: &&str| line.contains("sync(") && line.contains(&format!("{path}>"));
        (0..lines.len()).filter(|index| is_sync(&lines[*index])).collect::<Vec<_>>()
    };
    let is_synced =
        |path: &str, from: usize, to: usize| syncs_of(path).iter().any(|index| (from..to).contains(index));
    // Each rename as its position, source and target. `renameat` gives each as a folder and a name.
    let renames: Vec<(usize, String, String)> =
        (lines.iter().enumerate().filter(|(_, line)| line.contains(" rename")))
            .map(|(index, line)| {
                let parts: Vec<&str> = line.split(['"', '<', '>']).skip(1).step_by(2).collect();
                let [from, to] = [&parts[..parts.len() / 2], &parts[parts.len() / 2..]]
                    .map(|side| side.iter().collect::<std::path::PathBuf>());
                (index, from.display().to_string(), to.display().to_string())
            })
            .collect();
    let commit = renames.iter().find(|(.., to)| to.ends_with("refs/heads/main")).unwrap().0;
    let success = lines.iter().position(|line| line.contains("write(1<")).unwrap();
    let outcome = *syncs_of("queue.db-wal").last().unwrap();
    assert!(is_synced("queue.db-wal", 0, renames[0].0), "the intent comes first");
    assert!(renames.last().unwrap().0 < outcome);
    assert!(outcome < success);
    assert!(renames.len() >= 10, "{trace}");
    for (index, from, to) in &renames {
        let staged = if *index == commit { "staging/branch" } else { from };
        assert!(is_synced(staged, 0, *index), "{to} was renamed before it was synced");
        let folder = to.rsplit_once('/').unwrap().0;
        assert!(
            is_synced(folder, *index, if to.contains("/objects/") { commit } else { outcome }),
            "{folder} was synced too late"
        );
        assert!(
            to.contains("/.git/") || is_synced("refs/heads", commit, *index),
            "{to} was live before its commit"
        );
    }
}
