//! `renga review`, on a real pseudo-terminal.

use crate::support::*;

/// Queues one edit to each of 20 skills, and accepts them with one key each.
fn accept_twenty(edits: &[(String, String)]) {
    let env = Env::empty();
    let path = |number| format!("skills/s{number}/SKILL.md");
    edits.iter().enumerate().for_each(|(number, (before, _))| env.write(&path(number), before));
    env.ok(&["init"]);
    edits.iter().enumerate().for_each(|(number, (_, after))| drop(env.submit(&path(number), after, &[])));
    let mut terminal = Terminal::start(&env, &["review"]);
    for number in 1..=20 {
        terminal.shows(&[&format!("{number}/20  "), "@@", "a accept"]);
        terminal.decide("a");
    }
    terminal.shows(&["20 accepted."]);
    terminal.press("q");
    assert_eq!(terminal.finish(), 0);
    edits.iter().enumerate().for_each(|(number, (_, after))| assert_eq!(env.read(&path(number)), *after));
    env.assert_tidy();
}

#[test]
fn twenty_proposals_take_twenty_keys() {
    accept_twenty(&(1..=20).map(|line| (pdf(&[]), pdf(&[(line, "New")]))).collect::<Vec<_>>());
}

#[test]
#[ignore = "needs RENGA_CORPUS"]
fn twenty_real_edits_take_twenty_keys() {
    let text = |edit: &serde_json::Value, side: &str| edit[side].as_str().unwrap().to_owned();
    let edits = corpus_lines("edits.jsonl")
        .into_iter()
        .step_by(17)
        .map(|edit| (text(&edit, "before"), text(&edit, "after")));
    let scratch = Env::with(&[]);
    accept_twenty(
        &edits
            .filter(|(_, after)| scratch.try_submit("skills/a", after, &[]).code == Some(0))
            .take(20)
            .collect::<Vec<_>>(),
    );
}

#[test]
fn one_screen_has_what_a_decision_needs() {
    let env = stash().var("NO_COLOR", "1");
    env.decide(
        "accept",
        &env.submit("lessons/a", "A.\n", &["--generator", "claude", "--confidence", "0.85"]),
    )
    .ok();
    let flags = [
        "--generator",
        "claude",
        "--confidence",
        "0.8",
        "--reason",
        &"스캔한 문서에는 글자가 없다. ".repeat(4),
        "--evidence",
        "It printed nothing.",
    ];
    let id = env.submit("skills/pdf", pdf(&[(5, "Step 5 of pdf, after !`ocr`.")]), &flags);
    let screen = Terminal::start(&env, &["review"]).shows(&["q quit"]);
    insta::assert_snapshot!(screen.replace(&id[..8], "01234567").lines().map(str::trim_end).collect::<Vec<_>>().join("\n"), @r"
    1/1  01234567 skills/pdf  clean  +1 -1  now
    Caution   skills/pdf/SKILL.md:9: runs-commands: an inline command, which runs
              when the asset is loaded
    From      claude, confidence 0.80 (1 of 1 kept, 1 of 1 at this confidence)
    Reason    스캔한 문서에는 글자가 없다. 스캔한 문서에는 글자가 없다. 스캔한
              문서에는 글자가 없다. 스캔한 문서에는 글자가 없다.
    Evidence  It printed nothing.
    Context   no agent loads it by itself; a connected one can search for it
    ────────────────────────────────────────────────────────────────────────────────
    skills/pdf/SKILL.md
    @@ -6,7 +6,7 @@
     Step 2 of pdf.
     Step 3 of pdf.
     Step 4 of pdf.
    ~Step 5 of pdf{+, after !`ocr`+}.
     Step 6 of pdf.
     Step 7 of pdf.
     Step 8 of pdf.





    a accept  r reject  e edit  s skip  q quit
    ");
}

#[test]
fn each_key_decides_and_undo_takes_it_back() {
    let env = stash().var("EDITOR", "sed -i.bak s/Rough/Polished/");
    let [a, b, c] = [(5, "A"), (20, "B"), (40, "Rough")].map(|edit| env.propose(&[edit]));
    let mut terminal = Terminal::start(&env, &["review"]);
    let mut step = |shown: &str, keys: &str| {
        terminal.shows(&[shown, "q quit"]);
        terminal.decide(keys);
    };
    let title = |position: usize, id: &str| format!("{position}/3  {}", &id[..8]);
    step(&title(1, &a), "a");
    step(&title(2, &b), "u");
    step("Undone", "s");
    step(&title(2, &b), "rNot so, 아니요\r");
    step(&title(3, &c), "e");
    step("That was the last one", "q");
    assert_eq!(terminal.finish(), 0);
    assert_eq!([&a, &b, &c].map(|id| env.status_of(id)), ["pending", "rejected", "superseded"]);
    assert_eq!(env.proposal(&b)["review"]["reason"], "Not so, 아니요");
    assert_eq!(env.read(PDF), pdf(&[(40, "Polished")]));
}

#[test]
fn what_changed_while_on_screen_is_shown_again() {
    let env = stash();
    let id = env.propose(&[(5, "A")]);
    let mut terminal = Terminal::start(&env, &["review"]);
    terminal.shows(&["clean", "q quit"]);
    env.write(PDF, pdf(&[(7, "Meanwhile")]));
    env.commit_all();
    terminal.decide("a");
    terminal.shows(&["Meanwhile", "This is the new diff"]);
    assert_eq!(env.status_of(&id), "pending");
    terminal.decide("a");
    terminal.shows(&["1 accepted."]);
}

#[test]
fn a_conflict_shows_both_sides_and_is_resolved_in_the_editor() {
    let env = stash().var("EDITOR", "sed -i.bak -e '/^[<=>]/d' -e /Theirs/d");
    let id = env.propose(&[(5, "Proposed")]);
    env.write(PDF, pdf(&[(5, "Theirs")]));
    env.commit_all();
    let mut terminal = Terminal::start(&env, &["review"]);
    terminal.shows(&["Live now  Theirs", "+Proposed", "q quit"]);
    terminal.press("e");
    terminal.shows(&["1 edited and accepted."]);
    assert_eq!((env.read(PDF), &*env.status_of(&id)), (pdf(&[(5, "Proposed")]), "superseded"));
}

#[test]
fn related_proposals_come_together_and_long_diffs_scroll() {
    let env = stash();
    let submit =
        |asset: &str, text: &str, confidence: &str| env.submit(asset, text, &["--confidence", confidence]);
    let order = [
        submit("skills/long", &skill("long", &[]), "0.9"),
        submit("skills/longer", &skill("long", &[(1, "Other")]), "0.1"),
        submit("skills/pdf", &pdf(&[(5, "A")]), "0.8"),
        submit("skills/pdf", &pdf(&[(40, "B")]), "0.2"),
        submit("lessons/a", "Alone.\n", "0.5"),
    ];
    let mut terminal = Terminal::start(&env, &["review"]);
    assert!(!terminal.shows(&["1 near-duplicate", "more (space)"]).contains("Step 50"));
    terminal.press("G");
    terminal.shows(&["Step 50", "(end)"]);
    for (index, id) in order.iter().enumerate() {
        terminal.shows(&[&format!("{}/5  {}", index + 1, &id[..8])]);
        terminal.press("s");
    }
}

#[test]
fn the_demo_opens_a_review_and_ctrl_c_restores_the_terminal() {
    let env = Env::empty();
    let mut terminal = Terminal::start(&env.var("PAGER", ""), &["demo"]);
    terminal.shows(&["1/6", "q quit"]);
    let raw = terminal.master.get_termios().unwrap().local_flags;
    terminal.press("rhalf a rea\x03");
    assert_eq!(terminal.finish(), 0);
    let screen = terminal.screen.screen();
    assert!(!screen.alternate_screen());
    assert!(!screen.hide_cursor());
    assert!(screen.contents().contains("Try next"));
    assert_ne!(terminal.master.get_termios().unwrap().local_flags, raw);
    stash().run(&["review"]).failed(2, &["needs a terminal"]);
}

#[test]
fn closing_the_terminal_ends_whatever_waits_for_a_key() {
    let env = stash();
    let id = env.propose(&[(5, "A")]);
    assert!(Terminal::ends_when_closed(&env, &["review"], "quit"));
    assert!(Terminal::ends_when_closed(&env, &["proposal", "accept", "--generator", "cli"], "[y/N]"));
    assert_eq!(env.status_of(&id), "pending");
}

#[test]
fn a_contested_change_that_is_live_is_shown_and_one_key_reverts_it() {
    let first = founder();
    let second = first.teammate("second");
    let id = first.propose(&[(5, "Disputed")]);
    let exchange = || [&first, &second, &first].map(Env::sync);
    exchange();
    first.decide("accept", &id).ok();
    second.decide("reject", &id).ok();
    exchange();
    assert!(items(&first.days_later(28).ok(&["status"])["expiringSoon"]).is_empty());
    let mut terminal = Terminal::start(&first, &["review"]);
    terminal.shows(&["Disputed", "a keep", "r revert"]);
    terminal.decide("rWrong.\r");
    terminal.shows(&["Reverted"]);
    assert_eq!([first.status_of(&id), first.read(PDF)], ["reverted".to_owned(), pdf(&[])]);
}

#[test]
fn a_second_press_does_not_decide_the_next_proposal() {
    let env = stash();
    let ids = [(5, "A"), (20, "B")].map(|edit| env.propose(&[edit]));
    let mut terminal = Terminal::start(&env, &["review"]);
    terminal.shows(&["1/2", "q quit"]);
    terminal.decide("aa");
    terminal.shows(&["2/2"]);
    terminal.press("a");
    terminal.shows(&["too soon"]);
    assert_eq!(ids.map(|id| env.status_of(&id)), ["accepted", "pending"]);
}

#[test]
fn undo_leaves_a_decision_that_was_made_elsewhere() {
    let env = stash();
    let [id, _] = [(5, "A"), (20, "B")].map(|edit| env.propose(&[edit]));
    let mut terminal = Terminal::start(&env, &["review"]);
    terminal.shows(&["1/2", "q quit"]);
    terminal.decide("rNo.\r");
    terminal.shows(&["2/2"]);
    env.decide("reopen", &id).ok();
    env.decide("accept", &id).ok();
    terminal.decide("u");
    terminal.shows(&["since"]);
    assert_eq!([env.status_of(&id), env.read(PDF)], ["accepted".to_owned(), pdf(&[(5, "A")])]);
}
