//! What a person reads, kept as it is printed.

use insta::assert_snapshot;

use crate::support::*;

/// Runs each command, with ids and commits replaced by a fixed one.
fn transcript(env: &Env, commands: &[&str]) -> String {
    let ids = regex::Regex::new(r"\b[0-9a-f]{8}(-[0-9a-f-]{27})?\b").unwrap();
    let run = |command: &&str| {
        let ran = env.run(&command.split(' ').collect::<Vec<_>>());
        format!("$ renga {command}\n{}{}", ran.out, ran.err).replace(env.dir.to_str().unwrap(), "STASH")
    };
    let text = commands.iter().map(run).collect::<Vec<_>>().join("\n");
    ids.replace_all(&text, "01234567").lines().map(str::trim_end).collect::<Vec<_>>().join("\n")
}

fn with_a_proposal() -> Env {
    let env = stash().var("RENGA_NOW", "2027-01-03T09:00:00Z");
    let flags = ["--generator", "claude", "--confidence", "0.8", "--reason", "Scans have no text."];
    env.submit("skills/pdf", pdf(&[(5, "Run OCR first.")]), &flags);
    env
}

#[test]
fn a_proposal_from_waiting_to_reverted() {
    let verbs = [
        "proposal list",
        "status",
        "proposal diff skills/pdf",
        "proposal accept skills/pdf",
        "proposal revert skills/pdf",
    ];
    assert_snapshot!(transcript(&with_a_proposal(), &verbs));
}

#[test]
fn each_slip_names_its_cause_and_the_next_step() {
    let slips = [
        "accept skills/pdf",
        "show skills/pfd",
        "proposal reject skills/pdf",
        "proposal revert skills/pdf",
        "proposal accept skills/none",
        "proposal list --status done",
    ];
    assert_snapshot!(transcript(&with_a_proposal(), &slips));
}
