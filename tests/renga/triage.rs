//! Editing, capturing, status and stats.

use serde_json::json;

use crate::support::*;

/// An editor that resolves each conflict by keeping both sides.
const KEEP_BOTH: &str = "sed -i.bak -e '/^<<<<<<< /d' -e '/^=======$/d' -e '/^>>>>>>> /d'";

#[test]
fn edit_resolves_a_conflict_with_a_superseding_proposal() {
    let env = stash();
    let (a, b) = (env.propose(&[(5, "A")]), env.propose(&[(5, "B"), (40, "Far")]));
    env.decide("accept", &a).ok();
    env.decide("edit", &b).failed(2, &["--from"]);
    env.var("EDITOR", "true").decide("edit", &b).failed(2, &["conflict-markers"]);
    let edited = env.var("EDITOR", KEEP_BOTH).decide("edit", &b).id();
    assert_eq!([env.status_of(&b), env.applies(&edited)], ["superseded", "clean"]);
    assert!(!env.holds("<<<<<<< live"));
    env.decide("accept", &edited).ok();
    assert_eq!(env.read(PDF), pdf(&[(5, "A\nB"), (40, "Far")]));
}

#[test]
fn text_from_the_editor_is_kept_when_it_is_refused() {
    let env = stash();
    let id = env.propose(&[(5, "A")]);
    let hint = env.var("EDITOR", "echo 'An hour of work.' >").decide("edit", &id).json()["hint"]
        .as_str()
        .unwrap()
        .to_owned();
    assert_eq!(env.read(hint.rsplit_once("kept in ").unwrap().1.trim_end_matches('.')), "An hour of work.\n");
    assert_eq!(env.status_of(&id), "pending");
}

#[test]
fn show_names_a_near_duplicate() {
    let env = stash();
    let ids =
        [(5, "Run OCR on a scan first."), (5, "On a scan, first run the OCR."), (40, "Something else.")]
            .map(|edit| env.propose(&[edit]));
    assert_eq!(env.ok(&["proposal", "show", &ids[0]])["nearDuplicates"], json!([ids[1]]));
}

#[test]
fn what_is_already_applied_is_closed_as_such() {
    let env = stash();
    let ids = [5, 40].map(|line| env.propose(&[(line, "New")]));
    env.write(PDF, pdf(&[(5, "New"), (40, "New")]));
    assert_eq!(env.applies(&ids[0]), "already-applied");
    env.decide("accept", &ids[0]).failed(1, &["uncommitted"]);
    env.commit_all();
    assert_eq!(env.decide("accept", &ids[0]).ok()["commit"], json!(null));
    assert_eq!(env.ok(&["proposal", "drain"])["closed"], json!([ids[1]]));
    assert_eq!(env.proposal(&ids[1])["review"]["reason"], "already applied by other means");
}

#[test]
fn a_backlog_of_357_from_one_base_is_worked_through_with_none_stranded() {
    let env = Env::empty();
    (0..40)
        .for_each(|asset| env.write(&format!("skills/s{asset}/SKILL.md"), skill(&format!("s{asset}"), &[])));
    env.ok(&["init"]);
    let mut random = fastrand::Rng::with_seed(357);
    let line = |number| {
        let name = format!("s{}", number % 40);
        json!({ "ref": format!("skills/{name}"), "content": skill(&name, &[(random.usize(1..=50), &format!("Lesson {number}."))]) }).to_string() + "\n"
    };
    assert_eq!(
        env.pipe(&["proposal", "submit", "--batch", "-"], (0..357).map(line).collect::<String>()).ok()["submitted"],
        357
    );
    let bulk = env.pipe(&["proposal", "accept", "--generator", "cli", "--yes"], "").json();
    let conflicts: Vec<_> = items(&bulk["results"]).iter().filter(|result| result["ok"] == false).collect();
    assert!(conflicts.len() > 20);
    assert!(conflicts.iter().all(|result| result["code"] == "CONFLICT"));
    for id in each(conflicts, "id") {
        env.decide("accept", &env.var("EDITOR", KEEP_BOTH).decide("edit", &id).id()).ok();
    }
    assert!(env.list(&[]).is_empty());
    (0..357).for_each(|number| {
        assert!(env.read(&format!("skills/s{}/SKILL.md", number % 40)).contains(&format!("Lesson {number}.")))
    });
    env.assert_tidy();
}

#[test]
fn capture_moves_edits_into_the_queue() {
    let env = Env::with(&[(PDF, &pdf(&[])), ("lessons/gone.md", "Gone.\n")]);
    env.write(PDF, pdf(&[(5, "By hand")]));
    env.write("skills/pdf/extra.md", "Extra.\n");
    env.git(&["add", "-A"]);
    std::fs::remove_file(env.path("lessons/gone.md")).unwrap();
    env.write("lessons/untracked.md", "New.\n");
    let before = env.at("skills").snapshot();
    assert_eq!(
        each(items(&env.ok(&["status"])["uncommitted"]), "ref"),
        ["lessons/gone", "lessons/untracked", "skills/pdf", "skills/pdf"]
    );

    assert_eq!(env.ok(&["proposal", "capture"])["captured"], 2);
    assert_eq!(env.git(&["status", "--porcelain"]), "?? lessons/untracked.md");
    env.ok(&["proposal", "capture", "lessons/untracked"]);
    env.assert_tidy();
    assert_eq!(
        env.ok(&["proposal", "accept", "--generator", "capture", "--include-cautions", "--yes"])["accepted"],
        3
    );
    assert_eq!(env.at("skills").snapshot(), before);
    assert_eq!(env.git(&["ls-files", "lessons"]), "lessons/untracked.md");
}

#[test]
fn capture_will_not_drop_a_version_that_is_only_staged() {
    let env = stash();
    env.write(PDF, pdf(&[(5, "Staged")]));
    env.git(&["add", "-A"]);
    env.write(PDF, pdf(&[(5, "Later")]));
    env.run(&["proposal", "capture", "skills/pdf"]).failed(1, &["one version staged"]);
}

#[test]
fn status_names_what_expires_and_what_went_around_the_queue() {
    let env = stash();
    let old = env.days_later(-25).submit("lessons/old", "Old.\n", &[]);
    env.decide("accept", &env.submit("lessons/reviewed", "Fine.\n", &[])).ok();
    assert_eq!(env.ok(&["status"])["unreviewed"], json!([]));
    env.write(PDF, pdf(&[(5, "By hand")]));
    env.commit_all();
    let status = env.ok(&["status"]);
    assert_eq!(each(items(&status["expiringSoon"]), "id"), [old]);
    assert_eq!(status["unreviewed"], json!([{ "ref": "skills/pdf", "path": PDF }]));
}

#[test]
fn stats_support_a_threshold_only_on_what_people_decided() {
    let env = stash();
    env.set_policy(
        "[improve]\nmaxAutoPerDay = 99\n[improve.profiles.p]\nautoAccept = 0.5\nacceptFrom = ['cli']\n",
    );
    let submit = |generator: &str, confidence: f64, count: usize, flags: &[&str]| {
        let line = |number| {
            json!({ "ref": format!("lessons/{generator}-{confidence}-{number}"), "content": "A.\n", "generator": generator, "confidence": confidence }).to_string() + "\n"
        };
        env.pipe(
            &[&["proposal", "submit", "--batch", "-"], flags].concat(),
            (0..count).map(line).collect::<String>(),
        )
        .ok();
    };
    submit("good", 0.96, 30, &[]);
    submit("good", 0.85, 12, &[]);
    submit("good", 0.6, 3, &[]);
    submit("robot", 0.99, 40, &["--profile", "p"]);
    env.ok(&["proposal", "accept", "--generator", "good", "--min-confidence", "0.8", "--yes"]);
    env.pipe(&["proposal", "edit", "lessons/good-0.6-0", "--from", "-"], "Better.\n").ok();
    env.ok(&["proposal", "reject", "--generator", "good", "--reason", "No.", "--yes"]);
    insta::assert_snapshot!(env.run(&["proposal", "stats"]).out, @r"
    good  0 pending
      confidence  █accept  ▓auto  ▒edit  ░reject  ×revert  ·expire
      0.95-1.00     30        0      0      0        0        0     ████████████████
      0.80-0.90     12        0      0      0        0        0     ████████████████
      0.50-0.70      0        0      1      2        0        0     ▒▒▒▒▒░░░░░░░░░░░
      autoAccept = 0.85 is supported: 42 of 42 were kept, so at least 93% would be (95% Clopper-Pearson bound)

    robot  0 pending
      confidence  █accept  ▓auto  ▒edit  ░reject  ×revert  ·expire
      0.95-1.00      0       40      0      0        0        0     ▓▓▓▓▓▓▓▓▓▓▓▓▓▓▓▓
      too little evidence for autoAccept: 0 judged with a confidence, and it takes at least 29
    ");
}

#[test]
fn an_edit_that_changes_nothing_leaves_the_proposal_as_it_is() {
    let env = stash();
    let id = env.propose(&[(5, "A")]);
    let before = env.state();
    env.write("../same.md", pdf(&[(5, "A")]));
    assert_eq!(env.var("EDITOR", "true").decide("edit", &id).id(), id);
    assert_eq!(env.pipe(&["proposal", "edit", &id, "--from", "../same.md"], "").id(), id);
    assert_eq!(env.state(), before);
}
