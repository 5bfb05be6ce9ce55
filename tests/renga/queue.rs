//! Submitting, listing and deciding proposals.

use serde_json::json;

use crate::support::*;

#[test]
fn a_proposal_waits_then_lands_as_one_commit_and_is_reverted() {
    let env = stash();
    let flags = ["--generator", "claude", "--confidence", "0.8", "--reason", "It failed twice."];
    let id = env.submit("skill:pdf", pdf(&[(5, "Run OCR first.")]), &flags);
    assert_eq!(env.read(PDF), pdf(&[]));
    insta::assert_snapshot!(env.run(&["proposal", "list"]).out.replace(&id[..8], "01234567"), @r"
    ID        REF         CONF  AGE  SIZE   APPLIES  GENERATOR  REASON
    01234567  skills/pdf  0.80  now  +1 -1  clean    claude     It failed twice.
    1 pending proposal
    ");

    let accepted = env.decide("accept", &id[..6]).ok();
    assert_eq!(env.read(PDF), pdf(&[(5, "Run OCR first.")]));
    assert_eq!(accepted["commit"], env.git(&["rev-parse", "HEAD"]));
    assert_eq!(accepted["assetPath"], env.path(PDF));
    insta::assert_snapshot!(env.git(&["log", "-1", "--format=%B", "--name-only"]).replace(&id, "ID"), @r"
    Update skills/pdf

    Proposed because: It failed twice.

    Renga-Proposal: ID
    Renga-Ref: skills/pdf
    Renga-Generator: claude
    Renga-Confidence: 0.8


    skills/pdf/SKILL.md
    ");
    env.assert_tidy();

    assert_eq!(env.decide("revert", "skills/pdf").ok()["proposal"]["status"], "reverted");
    assert_eq!(env.read(PDF), pdf(&[]));
    assert_eq!(env.git(&["log", "-1", "--format=%(trailers:key=Renga-Reverts,valueonly)"]), id);
    let log = env.ok(&["log", "skills/pdf"]);
    assert_eq!(each(items(&log["entries"]), "proposal"), [&id, &id, "?"]);
    env.assert_tidy();
}

#[test]
fn proposals_from_one_base_merge_or_conflict() {
    let env = stash();
    let [a, b, c] = [(5, "A"), (40, "B"), (5, "C")].map(|edit| env.propose(&[edit]));
    assert_eq!(env.applies(&c), "clean");
    env.decide("accept", "skills/pdf").failed(2, &[&a[..8], &b[..8], &c[..8]]);
    env.decide("accept", &a).ok();
    assert_eq!([env.applies(&b), env.applies(&c)], ["merges", "conflict"]);

    let before = env.state();
    env.decide("accept", &c).failed(1, &["CONFLICT", "proposal edit"]);
    assert_eq!(env.state(), before);

    env.decide("accept", &b).ok();
    assert_eq!(env.read(PDF), pdf(&[(5, "A"), (40, "B")]));
    env.decide("revert", &a).ok();
    assert_eq!(env.read(PDF), pdf(&[(40, "B")]));
    assert_eq!(env.applies(&c), "merges");
}

#[test]
fn a_committed_hand_edit_survives_accept_and_revert() {
    let env = stash();
    let id = env.propose(&[(5, "A")]);
    env.write(PDF, pdf(&[(30, "By hand")]));
    env.commit_all();
    env.decide("accept", &id).ok();
    assert_eq!(env.read(PDF), pdf(&[(5, "A"), (30, "By hand")]));
    env.decide("revert", &id).ok();
    assert_eq!(env.read(PDF), pdf(&[(30, "By hand")]));
}

#[test]
fn any_uncommitted_change_to_the_asset_stops_an_accept() {
    let changes: [Deed; 4] = [
        &|env| env.write(PDF, pdf(&[(30, "By hand")])),
        &|env| env.write("skills/pdf/notes.md", "Untracked"),
        &|env| std::fs::remove_file(env.path(PDF)).unwrap(),
        &|env| {
            env.write(PDF, pdf(&[(30, "Only staged")]));
            env.git(&["add", "-A"]);
            env.write(PDF, pdf(&[]));
        },
    ];
    for change in changes {
        let env = stash();
        let id = env.propose(&[(5, "A")]);
        change(&env);
        let before = env.state();
        env.decide("accept", &id).failed(1, &["UNCOMMITTED_CHANGES", "proposal capture"]);
        assert_eq!(env.state(), before);
    }
}

#[test]
fn the_merged_text_is_what_gets_validated() {
    let env = stash();
    let first = env.submit("skills/pdf", pdf(&[]).replacen("---\n", "---\nlicense: MIT\n", 1), &[]);
    let second = env.submit("skills/pdf", pdf(&[]).replace("pdf.\n---\n", "pdf.\nlicense: BSD\n---\n"), &[]);
    env.decide("accept", &first).ok();
    assert_eq!(env.applies(&second), "invalid");
    env.decide("accept", &second).failed(2, &["duplicate-key", "SKILL.md:5"]);
}

#[test]
fn a_repeat_is_recognised_in_every_state_and_on_a_newer_base() {
    let env = stash();
    let repeat = |edits: &[(usize, &str)], id: &str, status: &str| {
        let again = env.try_submit("skills/pdf", pdf(edits), &["--generator", "another"]).ok();
        assert_eq!(
            [&again["id"], &again["duplicate"], &again["status"]],
            [&json!(id), &json!(true), &json!(status)]
        );
        again
    };
    let (a, b) = (env.propose(&[(5, "A")]), env.propose(&[(40, "B")]));
    repeat(&[(5, "A")], &a, "pending");
    env.decide("reject", &a).ok();
    assert_eq!(repeat(&[(5, "A")], &a, "rejected")["proposal"]["review"]["reason"], "No.");
    env.decide("accept", &b).ok();
    repeat(&[(40, "B")], &b, "accepted");
    repeat(&[(5, "A"), (40, "B")], &a, "rejected");
    assert!(env.list(&[]).is_empty());
}

#[test]
fn the_same_line_in_another_place_is_another_proposal() {
    let env = stash();
    let [a, b] = ["Step 5 ", "Step 30 "]
        .map(|place| env.submit("skills/pdf", pdf(&[]).replace(place, &format!("Check.\n{place}")), &[]));
    assert_ne!(a, b);
}

#[test]
fn every_type_can_be_added_changed_and_deleted() {
    let env = Env::with(&[]);
    let markdown = ["commands", "agents", "knowledge", "memories", "lessons", "workflows"]
        .map(|kind| (format!("{kind}/a/b"), format!("{kind}/a/b.md")));
    let others = [("scripts/b.sh", "scripts/b.sh"), ("skills/b", "skills/b/SKILL.md")]
        .map(|(asset, path)| (asset.to_owned(), path.to_owned()));
    for (asset, path) in markdown.into_iter().chain(others) {
        let ids = [skill("b", &[]), skill("b", &[(2, "New")])].map(|text| {
            let id = env.submit(&asset, &text, &[]);
            env.decide("accept", &id).ok();
            assert_eq!(env.read(&path), text);
            id
        });
        let deletion = env.pipe(&["proposal", "submit", &path, "--delete"], "").id();
        env.decide("accept", &deletion).ok();
        assert!(!env.dir.join(&path).exists());
        env.decide("revert", &deletion).ok();
        env.decide("revert", &ids[0]).failed(1, &["conflicts with later changes"]);
        ids.iter().rev().for_each(|id| drop(env.decide("revert", id).ok()));
        assert_eq!(env.git(&["ls-files"]), "renga.toml");
    }
    assert!(!env.dir.join("skills/b").exists());
    env.assert_tidy();
}

#[test]
fn patches_and_older_bases_are_taken() {
    let env = stash();
    let revision = env.ok(&["show", "skills/pdf"])["revision"].as_str().unwrap().to_owned();
    env.write(PDF, pdf(&[(5, "A")]));
    let patch = env.git(&["diff"]) + "\n";
    env.write(PDF, pdf(&[(30, "By hand")]));
    env.commit_all();
    let plain =
        patch[patch.find("--- ").unwrap()..].replace(&format!("b/{PDF}"), "new.md").replace(PDF, "old.md");
    let ids = [patch.clone(), patch.replace('\n', "\r\n"), plain]
        .map(|patch| env.pipe(&["proposal", "submit", "skills/pdf", "--patch", "-"], patch).id());
    assert!(ids.iter().all(|id| *id == ids[0]));
    env.pipe(&["proposal", "submit", "skills/other", "--patch", "-"], &patch)
        .failed(2, &["not part of skills/other"]);
    env.pipe(&["proposal", "submit", "skills/pdf", "--patch", "-"], patch.replace(PDF, "missing.md"))
        .failed(2, &["missing.md, and there is no such file"]);

    let by_commit = env.submit("skills/pdf", pdf(&[(15, "B")]), &["--base", "HEAD~1"]);
    let by_revision = env.submit("skills/pdf", pdf(&[(45, "C")]), &["--base", &revision]);
    [&ids[0], &by_commit, &by_revision].iter().for_each(|id| drop(env.decide("accept", id).ok()));
    assert_eq!(env.read(PDF), pdf(&[(5, "A"), (15, "B"), (30, "By hand"), (45, "C")]));
}

#[test]
fn a_diff_of_two_folders_is_taken_whole_or_not_at_all() {
    let env = Env::with(&[(PDF, &pdf(&[])), ("skills/pdf/gone.md", "Gone.\n")]);
    env.at("skills/pdf").copy_to("old");
    let new = env.home().at("new");
    new.write("SKILL.md", pdf(&[(5, "A")]));
    new.write("scripts/notes.md", "New.\n");
    let submit = |flags| {
        env.pipe(
            &["proposal", "submit", "skills/pdf", "--patch", "-"],
            env.home().run_program("diff", &[flags, "old", "new"], "").out,
        )
    };
    submit("-ru").failed(2, &["leaves out a file"]);
    env.decide("accept", &submit("-ruN").id()).ok();
    assert_eq!(env.at("skills/pdf").snapshot(), new.snapshot());
}

#[test]
fn a_batch_names_its_bad_lines_and_takes_the_rest() {
    let env = stash();
    let lines = [
        json!({ "ref": "lessons/a", "content": "One.\n", "generator": "g", "confidence": 0.5 }).to_string(),
        json!({ "ref": "lessons/b", "contnet": "Two.\n" }).to_string(),
        json!({ "ref": "lessons/c" }).to_string(),
        "{not json".to_owned(),
        json!({ "ref": "lessons/e", "content": "Five.\n", "confidence": "high" }).to_string(),
        json!({ "ref": "skills/d", "files": { "SKILL.md": skill("d", &[]), "logo.png": { "base64": "AAEC" } } }).to_string(),
    ];
    let ran = env.pipe(&["proposal", "submit", "--batch", "-"], format!("\u{FEFF}{}", lines.join("\r\n")));
    ran.failed(
        1,
        &[
            "`contnet`",
            "Did you mean `content`",
            "`content` is missing",
            "not JSON",
            "`confidence`: invalid type",
        ],
    );
    assert_eq!(ran.json()["submitted"], 2);
    assert_eq!(each(&env.list(&[]), "ref"), ["lessons/a", "skills/d"]);
}

#[test]
fn list_sorts_and_filters() {
    let env = stash();
    let old = env.days_later(-5).submit(
        "lessons/old",
        "One.\nTwo.\nThree.\n",
        &["--confidence", "0.2", "--generator", "a"],
    );
    let sure = env.submit("skills/pdf", pdf(&[(5, "A")]), &["--confidence", "0.9", "--generator", "b"]);
    let small = env.submit("lessons/small", "One.\n", &["--generator", "a"]);
    let cases: [(&[&str], &[&String]); 9] = [
        (&[], &[&sure, &old, &small]),
        (&["--sort", "age"], &[&old, &sure, &small]),
        (&["--sort", "size", "--limit", "2"], &[&small, &sure]),
        (&["--generator", "a"], &[&old, &small]),
        (&["--type", "skill"], &[&sure]),
        (&["--ref", "lesson:small"], &[&small]),
        (&["--min-confidence", "0.9"], &[&sure]),
        (&["--older-than", "3"], &[&old]),
        (&["--status", "rejected"], &[]),
    ];
    for (flags, expected) in cases {
        assert_eq!(each(&env.list(flags), "id").iter().collect::<Vec<_>>(), expected, "{flags:?}");
    }
}

#[test]
fn a_bulk_accept_goes_past_what_cannot_land_as_its_dry_run_said() {
    let env = stash();
    for number in 1..=10 {
        let (text, flags) = if number == 3 {
            ("No front matter.\n".to_owned(), &["--allow", "missing-front-matter", "--reason", "x"][..])
        } else {
            (skill("s", &[]), &[][..])
        };
        env.submit(&format!("skills/s{number}"), text, &[&["--generator", "g"], flags].concat());
    }
    let before = env.state();
    env.run(&["proposal", "accept", "--generator", "g"]).failed(2, &["--yes"]);
    env.run(&["proposal", "accept", "--yes"]).failed(2, &["--generator"]);
    let dry = env.pipe(&["proposal", "accept", "--generator", "g", "--dry-run"], "");
    assert_eq!(env.state(), before);
    let real = env.pipe(&["proposal", "accept", "--generator", "g", "--yes"], "");
    for ran in [&dry, &real] {
        ran.failed(1, &["missing-front-matter"]);
        assert_eq!([&ran.json()["accepted"], &ran.json()["skipped"]], [9, 1]);
        assert_eq!(ran.json()["results"][2]["ok"], false);
    }
    assert_eq!(env.git(&["rev-list", "--count", "HEAD"]), "2");
    env.decide("revert", "skills/s5").ok();
    assert!(!env.dir.join("skills/s5").exists());
    assert!(env.dir.join("skills/s6").exists());
    assert_eq!(
        env.ok(&["proposal", "reject", "--generator", "g", "--reason", "No.", "--yes"])["rejected"],
        1
    );
    env.assert_tidy();
}

#[test]
fn a_bulk_accept_sees_its_own_earlier_changes() {
    let env = stash();
    for edit in [(5, "A"), (5, "B"), (40, "C")] {
        env.propose(&[edit]);
    }
    for asset in ["skills/new", "skills/NEW", "skills/new/inner"] {
        env.submit(asset, skill("new", &[]), &[]);
    }
    let results = env.pipe(&["proposal", "accept", "--generator", "cli", "--yes"], "").json();
    assert_eq!(
        each(items(&results["results"]), "code"),
        ["?", "CONFLICT", "?", "?", "INVALID_PROPOSAL", "INVALID_PROPOSAL"]
    );
    assert_eq!(env.read(PDF), pdf(&[(5, "A"), (40, "C")]));
    env.assert_tidy();
}

#[test]
fn a_bulk_accept_asks_on_a_terminal() {
    let env = stash();
    let id = env.propose(&[(5, "A")]);
    for (answer, status) in [("\r", "pending"), ("y\r", "accepted")] {
        let mut terminal = Terminal::start(&env, &["proposal", "accept", "--generator", "cli"]);
        terminal.shows(&["Accept 1 proposal from cli?", &id[..8]]);
        terminal.press(answer);
        terminal.finish();
        assert_eq!(env.status_of(&id), status);
    }
}

#[test]
fn on_a_terminal_a_diff_is_coloured_and_a_long_one_is_paged() {
    let env = stash().var("PAGER", "sed s/^/paged:/");
    let mut short = Terminal::start(&env, &["proposal", "diff", &env.propose(&[(5, "Changed")])]);
    let text = short.shows(&["+Changed"]);
    let row = text.lines().position(|line| line == "+Changed").unwrap();
    assert_eq!(short.screen.screen().cell(row as u16, 1).unwrap().fgcolor(), vt100::Color::Idx(2));
    Terminal::start(&env, &["proposal", "diff", &env.submit("skills/new", skill("new", &[]), &[])])
        .shows(&["paged:+Step 50"]);
}

#[test]
fn accept_refuses_a_result_other_than_the_one_shown() {
    let env = stash();
    let (a, b) = (env.propose(&[(5, "A")]), env.propose(&[(40, "B")]));
    let digest = |id: &str| env.ok(&["proposal", "diff", id])["digest"].as_str().unwrap().to_owned();
    let seen = digest(&b);
    env.ok(&["proposal", "accept", &a, "--expect", &digest(&a)]);
    env.pipe(&["proposal", "accept", &b, "--expect", &seen], "").failed(1, &["RESULT_CHANGED"]);
}

#[test]
fn proposals_expire_with_whichever_command_runs_next_and_can_be_reopened() {
    let env = stash();
    let id = env.propose(&[(5, "A")]);
    assert_eq!(env.days_later(29).status_of(&id), "pending");
    env.days_later(31).pipe(&["proposal", "accept", &id, "--dry-run"], "").failed(2, &["expired"]);
    env.days_later(31).ok(&["proposal", "check"]);
    assert_eq!(env.status_of(&id), "pending");

    env.days_later(31).ok(&["search", "pdf"]);
    assert_eq!(env.days_later(31).status_of(&id), "expired");
    let reported = || items(&env.days_later(31).ok(&["status"])["expired"]).len();
    assert_eq!([reported(), reported()], [1, 0]);
    env.days_later(31).decide("reopen", &id).ok();
    assert_eq!(env.days_later(60).status_of(&id), "pending");
    assert_eq!(each(items(&env.proposal(&id)["history"]), "kind"), ["submitted", "expired", "reopened"]);
    env.write("renga.toml", "[improve]\narchiveRetentionDays = 0\n");
    assert_eq!(env.days_later(9999).status_of(&id), "pending");
}

#[test]
fn bad_input_is_explained_and_changes_nothing() {
    let env = stash();
    let id = env.propose(&[(5, "A")]);
    let before = env.state();
    for confidence in ["1.5", "NaN", "-0.1", "inf", "high"] {
        env.try_submit("lessons/a", "Text.\n", &["--confidence", confidence])
            .failed(2, &["INVALID_FLAG_VALUE", "onfidence"]);
    }
    env.decide("show", "ffffffff").failed(1, &["PROPOSAL_NOT_FOUND", "proposal list"]);
    env.decide("revert", &id).failed(2, &["is pending", "proposal accept"]);
    env.decide("reopen", &id).failed(2, &["is pending"]);
    env.run(&["proposal", "revert", &id, &id]).failed(2, &["no bulk revert"]);
    env.run(&["proposal", "revert", "--generator", "cli", "--yes"]).failed(2, &["no bulk revert"]);
    env.run(&["proposal", "reject", &id]).failed(2, &["--reason"]);
    env.run(&["show", "skills/pdg"]).failed(1, &["Did you mean skills/pdf"]);
    env.pipe(&["proposal", "list", "--nope"], "").failed(2, &["UNKNOWN_FLAG"]);
    env.try_submit("skills/pdf", "", &[]).failed(2, &["empty-content"]);
    env.try_submit("lessons/a", "Text.\n", &["--profile", "nope"]).failed(2, &["no profile"]);
    env.home().run(&["status"]).failed(1, &["renga init"]);
    assert_eq!(env.state(), before);

    for (policy, words) in [
        ("[improve]\narchiveRetentionDay = 3", &["renga.toml:2", "Did you mean `archiveRetentionDays`"][..]),
        ("[improve.profiles.p]\nautoAccept = 90", &["renga.toml:2", "from 0 to 1"]),
        ("[improve]\nalwaysReview = ['deploy']", &["matches no ref"]),
        ("[improve", &["renga.toml:1"]),
    ] {
        env.write("renga.toml", policy);
        env.run(&["proposal", "list"]).failed(78, words);
    }
}

#[test]
fn no_dry_run_changes_anything() {
    let env = stash();
    let [accepted, rejected, pending] = [5, 20, 40].map(|line| env.propose(&[(line, "New")]));
    env.decide("accept", &accepted).ok();
    env.decide("reject", &rejected).ok();
    env.write("lessons/loose.md", "Loose.\n");
    env.write("../draft.md", pdf(&[(5, "New"), (12, "Draft")]));
    let before = env.state();
    let commands: [&[&str]; 12] = [
        &["proposal", "submit", "skills/pdf", "--from", "../draft.md"],
        &["proposal", "accept", &pending],
        &["proposal", "reject", &pending, "--reason", "No."],
        &["proposal", "edit", &pending, "--from", "../draft.md"],
        &["proposal", "revert", &accepted],
        &["proposal", "reopen", &rejected],
        &["proposal", "purge", &pending],
        &["proposal", "capture", "lessons/loose"],
        &["proposal", "drain"],
        &["remember", "A fact."],
        &["import", "../draft.md"],
        &["init", "../elsewhere"],
    ];
    for command in commands {
        assert_eq!(env.ok(&[command, &["--dry-run"]].concat())["dryRun"], true);
        assert_eq!(env.state(), before, "{command:?}");
    }
    assert!(!env.dir.join("../elsewhere").exists());
}

#[test]
fn a_caution_shows_in_the_list_and_at_accept() {
    let env = stash();
    let id = env.submit("scripts/run.sh", "#!/bin/sh\n", &[]);
    env.submit("lessons/plain", "Plain.\n", &[]);
    // The second listing is from the remembered verdicts.
    for _ in 0..2 {
        let listed = env.list(&["--sort", "age"]);
        assert_eq!([&listed[0]["caution"], &listed[1]["caution"]], [&true.into(), &serde_json::Value::Null]);
    }
    assert_eq!(env.run(&["proposal", "list"]).out.matches("clean, caution").count(), 1);
    assert!(env.run(&["proposal", "accept", &id]).out.contains("caution: scripts/run.sh:1: script"));
}

#[test]
fn a_batch_line_that_names_a_file_twice_is_refused() {
    let env = stash();
    let line = r#"{"ref": "skills/a", "files": {"SKILL.md": "first", "SKILL.md": "second"}}"#;
    let result = env.pipe(&["proposal", "submit", "--batch", "-"], line).json();
    assert_eq!(result["results"][0]["error"], "SKILL.md is given twice");
}

#[test]
fn commands_as_akm_had_them_get_a_pointer() {
    let env = stash();
    env.run(&["accept", "1234"]).failed(2, &["renga proposal accept"]);
    env.run(&["proposals"]).failed(2, &["renga proposal list"]);
    env.run(&["improve", "skills/pdf"]).failed(2, &["is an asset", "--profile"]);
}

#[test]
fn the_same_text_on_another_base_is_another_proposal() {
    let env = stash();
    env.decide("accept", &env.propose(&[(30, "Later")])).ok();
    let on_wrong_base = env.propose(&[(5, "A")]);
    env.decide("reject", &on_wrong_base).ok();
    let corrected = env.submit("skills/pdf", pdf(&[(5, "A")]), &["--base", "HEAD~1"]);
    env.decide("accept", &corrected).ok();
    assert_eq!(env.read(PDF), pdf(&[(5, "A"), (30, "Later")]));
}

#[test]
fn a_ref_in_another_stash_decides_nothing_here() {
    let env = stash();
    let id = env.propose(&[(5, "A")]);
    assert_ne!(env.decide("accept", "team//skills/pdf").code, Some(0));
    assert_eq!(env.status_of(&id), "pending");
}

#[test]
fn a_bulk_accept_asks_about_what_will_land_and_accounts_for_the_rest() {
    let env = stash();
    let ids = [(5, "A"), (5, "B"), (30, "C")].map(|edit| env.propose(&[edit]));
    env.run(&["proposal", "accept", "--generator", "cli"]).failed(2, &["Accept 2 ", &ids[1][..8]]);
    env.run(&["proposal", "accept", "--generator", "cli", "--yes"]);
    assert_eq!(ids.map(|id| env.status_of(&id)), ["accepted", "pending", "accepted"]);
}

#[test]
fn a_dry_run_that_waits_for_its_reader_blocks_no_writer() {
    let env = stash();
    let id = env.submit("skills/long", skill("long", &[]), &[]);
    let paged = env.var("PAGER", "sh -c 'echo paging; sleep 500'");
    let mut terminal = Terminal::start(&paged, &["proposal", "diff", &id, "--dry-run"]);
    terminal.shows(&["paging"]);
    env.decide("accept", &id).ok();
}

#[test]
fn a_line_of_equals_signs_is_a_conflict_unless_it_underlines_a_heading() {
    let env = stash();
    env.try_submit("lessons/a", "- Ours\n=======\n- Theirs\n", &[]).failed(2, &["conflict-markers"]);
    env.submit("lessons/a", "Heading\n=======\n\nText.\n", &[]);
}

#[test]
fn a_listing_notices_stored_content_that_has_been_damaged() {
    let env = stash();
    let id = env.propose(&[(5, "A")]);
    assert_eq!(each(&env.list(&[]), "applies"), ["clean"]);
    env.queue_db().execute("UPDATE blobs SET content = zeroblob(9)", []).unwrap();
    assert_ne!(each(&env.list(&[]), "applies"), ["clean"], "{id}");
}
