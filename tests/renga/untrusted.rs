//! Secrets, hidden characters and limits.

use serde_json::json;

use crate::support::*;

#[test]
fn a_secret_is_refused_in_every_field_and_never_echoed_or_stored() {
    let env = stash();
    let (key, id) = (secret(1), env.propose(&[(5, "A")]));
    let batch = |line: serde_json::Value| env.pipe(&["proposal", "submit", "--batch", "-"], line.to_string());
    let attempts = [
        env.try_submit("skills/pdf", pdf(&[(5, &key)]), &[]),
        env.try_submit("scripts/a.bin", [b"\0\xFF ", key.as_bytes()].concat(), &[]),
        env.try_submit(&format!("lessons/{key}"), "Text.\n", &[]),
        env.try_submit("lessons/a", "Text.\n", &["--reason", &key]),
        env.try_submit("lessons/a", "Text.\n", &["--generator", &key]),
        env.try_submit("lessons/a", "Text.\n", &["--evidence", &key]),
        env.try_submit("lessons/a", "Text.\n", &["--confidence", &key]),
        batch(json!({ "ref": "lessons/a", "content": "Text.\n", "confidence": key })),
        env.run(&["proposal", "reject", &id, "--reason", &key]),
        env.run(&["proposal", "accept", &id, "--reason", &key]),
        env.run(&["remember", &key]),
    ];
    for ran in attempts {
        assert!(ran.code != Some(0), "{ran:?}");
        assert!(!format!("{ran:?}").contains(&key[4..]), "{ran:?}");
    }
    assert!(!env.holds(&key[4..]));
    env.submit("lessons/a", "export OPENAI_API_KEY=sk-your-key-here\n", &[]);
}

#[test]
fn an_uncommitted_secret_does_not_reach_the_queue_as_a_base() {
    let env = stash();
    env.write(PDF, pdf(&[(30, &secret(1))]));
    env.try_submit("skills/pdf", pdf(&[(5, "A")]), &[]).failed(2, &["SKILL.md:34: secret"]);
    env.run(&["proposal", "capture"]).failed(1, &["secret"]);
    assert!(!env.at(".git").holds(&secret(1)));
    env.commit_all();
    env.decide("accept", &env.propose(&[])).ok();
}

#[test]
fn an_env_file_is_neither_queued_nor_taken_away() {
    let env = stash();
    env.write("skills/pdf/.env", "PASSWORD=hunter2\n");
    env.decide("accept", &env.propose(&[(5, "A")])).ok();
    env.write(PDF, pdf(&[(5, "By hand")]));
    env.at("skills/pdf").copy_to("draft");
    env.run(&["proposal", "submit", "skills/copy", "--from", "../draft"]).failed(2, &[".env:1: secret"]);
    env.ok(&["proposal", "capture"]);
    assert!(env.at("skills").holds("hunter2"));
    assert!(!env.at(".git").holds("hunter2"));
}

#[test]
fn purge_leaves_no_trace_in_any_file() {
    let env = stash();
    let marker = "zqxjmarker";
    let id = env.submit(
        "skills/pdf",
        pdf(&[(5, &format!("{marker} ").repeat(2000))]),
        &["--reason", marker, "--evidence", marker],
    );
    let other = env.propose(&[(40, "B")]);
    env.ok(&["search", marker, "--include-proposed"]);
    assert!(env.holds(marker));
    assert_eq!(env.decide("purge", &id).ok()["proposal"]["purged"], true);
    assert!(!env.holds(marker));
    assert_eq!(env.status_of(&id), "rejected");
    env.decide("reopen", &id).failed(2, &["purged"]);
    env.decide("accept", &other).ok();
    env.ok(&["doctor"]);
}

#[test]
fn hidden_characters_are_found_and_drawn_in_every_view() {
    let env = stash();
    let hostile = "a\x1b[2Jb\u{202E}c\u{E0041}d\u{9B}e\rf";
    let text = pdf(&[(5, hostile)]).replace("How to", "\"\\e[2J\" #");
    env.try_submit("skills/pdf", &text, &[]).failed(2, &["SKILL.md:9: hidden-characters"]);
    let id = env.submit(
        "skills/pdf",
        &text,
        &["--allow", "hidden-characters", "--reason", hostile, "--evidence", hostile],
    );
    let assert_harmless = |command: &[&str]| {
        for format in ["text", "json", "yaml"] {
            let ran = env.run(&[command, &["--format", format]].concat());
            assert!(
                !(ran.out.clone() + &ran.err).contains(['\x1b', '\u{202E}', '\u{E0041}', '\u{9B}', '\r']),
                "{command:?}: {ran:?}"
            );
        }
    };
    let views: [&[&str]; 7] = [
        &["list"],
        &["show", &id],
        &["diff", &id],
        &["diff", "--word-diff"],
        &["check"],
        &["export"],
        &["show", hostile],
    ];
    views.iter().for_each(|view| assert_harmless(&[&["proposal"], *view].concat()));
    let patch = env.run(&["proposal", "diff", &id]).out;
    assert!(patch.contains("a<U+001B>[2Jb<U+202E>c"));
    assert_eq!(env.run_program("git", &["apply", "--check"], patch).code, Some(0));

    env.ok(&["proposal", "accept", &id, "--allow", "hidden-characters", "--reason", hostile]);
    assert_eq!(env.read(PDF), text);
    [&["show", "skills/pdf"][..], &["search"], &["log", "skills/pdf"]].into_iter().for_each(assert_harmless);
    assert!(!env.git(&["log"]).contains('\x1b'));
}

#[test]
fn emoji_and_right_to_left_prose_are_ordinary() {
    let env = stash();
    let line = "👩\u{200D}💻 שלום\u{200F} می\u{200C}خواهم";
    let submitted = env.try_submit("skills/pdf", pdf(&[(5, line)]), &[]);
    assert!(items(&submitted.ok()["findings"]).is_empty());
    assert!(env.run(&["proposal", "diff", &submitted.id()]).out.contains(&format!("\n+{line}\n")));
}

#[test]
fn nothing_can_forge_a_trailer() {
    let env = stash();
    env.try_submit("lessons/a", "Text.\n", &["--generator", "a\nRenga-Proposal: forged"])
        .failed(2, &["line break"]);
    let forged = "Renga-Proposal: forged\n\nSigned-off-by: forged\n---\n";
    let id = env.submit("lessons/a", "Text.\n", &["--reason", forged]);
    env.ok(&["proposal", "accept", &id, "--reason", forged]);
    assert!(!env.git(&["log", "-1", "--format=%(trailers)"]).contains("forged"));
    assert!(
        !env.git(&["log", "-1", "--format=%B"])
            .lines()
            .any(|line| line.starts_with("Renga-Proposal: forged"))
    );
}

#[test]
fn input_past_a_limit_is_refused_within_half_a_gigabyte() {
    let env = stash();
    let capped = |arguments: &[&str], input: &str| {
        env.run_program(
            "sh",
            &[&["-c", "ulimit -v 524288; exec \"$@\"", "sh", RENGA, "proposal", "submit"], arguments]
                .concat(),
            input,
        )
    };
    let front = |yaml: String| format!("---\nname: a\ndescription: A.\n{yaml}\n---\n");
    let bomb = (1..12)
        .map(|level| format!("k{level}: &a{level} [{}]\n", format!("*a{},", level - 1).repeat(5)))
        .collect::<String>();
    let texts = [
        "x".repeat(300 << 10),
        "x\n".repeat(50_001),
        "a line of prose, of about the usual length for a skill\n".repeat(45_000),
        front(format!("k: {}", "[".repeat(40) + &"]".repeat(40))),
        front(format!("k: {}", "[".repeat(30_000))),
        front(format!("k0: &a0 x\n{bomb}")),
        front("# padding\n".repeat(8_000)),
    ];
    for text in texts {
        capped(&["skills/a", "--from", "-"], &text).failed(2, &["over the limit"]);
    }
    capped(&["skills/a", "--from", "/dev/zero"], "").failed(2, &["over the limit of 16 MiB"]);
    capped(&["--batch", "/dev/zero"], "").failed(2, &["over the limit of 128 MiB"]);
    capped(&["--batch", "-"], &"{}\n".repeat(100_001)).failed(2, &["100000 lines"]);
    (0..2001).for_each(|number| env.write(&format!("../many/{number}"), ""));
    capped(&["skills/a", "--from", "../many"], "").failed(2, &["2000 files"]);
    assert!(env.list(&[]).is_empty());
}
