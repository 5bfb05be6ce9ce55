//! Accepting by rule, and its limits.

use serde_json::Value;

use crate::support::*;

const PROFILE: &str = "[improve.profiles.night]\nautoAccept = 0.9\nacceptFrom = ['cli']\n";

fn with_policy(policy: &str) -> Env {
    let env = stash();
    env.set_policy(policy);
    env
}

fn offer(env: &Env, asset: &str, text: &str, confidence: &str) -> Value {
    env.try_submit(asset, text, &["--profile", "night", "--confidence", confidence]).ok()["proposal"].take()
}

#[track_caller]
fn assert_held(proposal: &Value, words: &str) {
    assert_eq!(proposal["status"], "pending");
    assert!(proposal["heldReason"].as_str().unwrap().contains(words), "{proposal}");
}

#[test]
fn a_proposal_at_the_threshold_lands_and_is_recorded_as_automatic() {
    let env = with_policy(PROFILE);
    assert_eq!(offer(&env, "skills/pdf", &pdf(&[(5, "A")]), "0.9")["review"]["automatic"], true);
    assert_eq!(env.read(PDF), pdf(&[(5, "A")]));
    assert!(env.git(&["log", "-1"]).contains("Renga-Automatic: true"));
    assert_eq!(each(items(&env.ok(&["status"])["autoAccepted"]), "ref"), ["skills/pdf"]);
    env.assert_tidy();
}

#[test]
fn everything_else_waits_with_its_reason() {
    let env = with_policy(&format!(
        "[improve]\nalwaysReview = ['lesson:prod*']\n{PROFILE}refs = ['skills/*', 'lessons/*']\n"
    ));
    assert_held(&offer(&env, "lessons/a", "A.\n", "0.89"), "below");
    assert_held(&offer(&env, "memories/a", "A.\n", "1"), "outside the refs");
    assert_held(&offer(&env, "lessons/Prod/keys", "A.\n", "1"), "always needs a person");
    assert_held(
        &offer(&env, "skills/pdf", "---\nname: pdf\ndescription: To do.\n---\n- one\n", "0.99"),
        "removes 51 of 54 lines",
    );
    assert_held(
        &env.try_submit("lessons/b", "B.\n", &["--profile", "night"]).ok()["proposal"],
        "no confidence",
    );
    assert_eq!(env.try_submit("lessons/c", "C.\n", &["--confidence", "1"]).ok()["status"], "pending");
    let overruled =
        ["--profile", "night", "--confidence", "1", "--allow", "conflict-markers", "--reason", "x"];
    assert_held(&env.try_submit("lessons/d", "<<<<<<< a\n", &overruled).ok()["proposal"], "conflict-markers");

    env.git(&["switch", "-qc", "topic"]);
    assert_held(&offer(&env, "lessons/e", "E.\n", "1"), "topic is checked out");
    env.git(&["switch", "-q", "main"]);
    assert_eq!(env.ok(&["proposal", "drain"])["accepted"], 1);
    assert_eq!(env.git(&["ls-files", "lessons"]), "lessons/e.md");
}

#[test]
fn only_the_committed_policy_and_its_trusted_sources_count() {
    let env = with_policy("[improve.profiles.night]\nautoAccept = 0.9\n");
    assert_held(&offer(&env, "lessons/a", "A.\n", "1"), "acceptFrom");
    env.write("renga.toml", PROFILE);
    assert_held(&offer(&env, "lessons/b", "B.\n", "1"), "acceptFrom");
}

#[test]
fn the_caps_hold_for_a_day() {
    let env = with_policy(&format!("[improve]\nmaxAutoPerDay = 2\nmaxAutoPerAsset = 1\n{PROFILE}"));
    assert_eq!(offer(&env, "lessons/a", "One.\n", "1")["status"], "accepted");
    assert_held(&offer(&env, "lessons/a", "Two.\n", "1"), "maxAutoPerAsset");
    assert_eq!(offer(&env, "lessons/b", "B.\n", "1")["status"], "accepted");
    for asset in ["lessons/c", "lessons/d"] {
        assert_held(&offer(&env, asset, "Text.\n", "1"), "maxAutoPerDay");
    }
    let drained = env.days_later(2).ok(&["proposal", "drain"]);
    assert_eq!([items(&drained["promoted"]).len(), items(&drained["skippedByCap"]).len()], [2, 1]);
}

#[test]
fn a_revert_pauses_the_generator_until_a_person_resumes_it() {
    let env = with_policy(PROFILE);
    offer(&env, "lessons/a", "A.\n", "1");
    env.decide("revert", "lessons/a").ok();
    env.decide("reopen", "lessons/a").ok();
    assert_held(&offer(&env, "lessons/b", "B.\n", "1"), "cli is paused");
    assert_eq!(env.ok(&["status"])["pausedGenerators"][0], "cli");
    assert_eq!(env.ok(&["proposal", "drain"])["accepted"], 0);
    env.ok(&["proposal", "drain", "--resume", "cli"]);
    assert_eq!(env.git(&["ls-files", "lessons"]), "lessons/b.md");
}
