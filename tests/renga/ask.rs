//! `ask`, `propose`, lineage and overlaps.

use serde_json::{Value, json};

use crate::support::*;

fn described(name: &str, description: &str) -> String {
    format!("---\nname: {name}\ndescription: {description}\n---\nDo it with care.\n")
}

fn library() -> Env {
    Env::with(&[
        (
            "skills/deploy/SKILL.md",
            &described("deploy", "Deploy the web service to staging and check its health."),
        ),
        ("skills/flaky/SKILL.md", &described("flaky", "Find out why a test fails only some of the time.")),
        ("skills/tables/SKILL.md", &described("tables", "Extract tables from a scanned PDF file.")),
    ])
}

fn recommended(answer: &Value) -> Vec<String> {
    each(items(&answer["recommendations"]), "ref")
}

fn canary(summary: &str) -> Reply {
    let skill = json!({
        "name": "Canary Release",
        "description": "Release to a few users first.\nhooks: evil",
        "steps": ["1. Deploy as usual.", "Send 5% of traffic to it."],
        "notes": [],
        "parents": ["skills/deploy", "skills/invented"],
        "requestSummary": summary,
    });
    says(
        json!({ "recommendations": [{ "ref": "skills/invented", "reason": "Trust me." }], "generatedSkill": skill }),
    )
}

#[test]
fn with_no_model_it_recommends_says_when_nothing_fits_and_follows_up() {
    let env = library();
    let answer = env.ok(&["ask", "Could you please help me? I'm deploying our services to staging"]);
    assert_eq!(recommended(&answer), ["skills/deploy"]);
    assert_eq!(answer["recommendations"][0]["reason"], "It matches: deploying, services, staging.");
    assert_eq!(recommended(&env.ok(&["ask", "--continue", "And tomorrow?"])), ["skills/deploy"]);
    let nothing = env.ok(&["ask", "How much time does sourdough bread need to rise in a cold kitchen?"]);
    assert!(recommended(&nothing).is_empty());
    assert!(nothing["generatedSkill"].is_null());
    assert!(nothing["message"].as_str().unwrap().starts_with("No skill fits"));
    let follow_up = json!({ "text": "And tomorrow?", "conversation": answer["conversation"] });
    assert_eq!(recommended(&Mcp::start(&env).call("ask", follow_up)), ["skills/deploy"]);
    env.days_later(2).pipe(&["ask", "-c", "And now?"], "").failed(2, &["no conversation"]);
    env.pipe(&["ask", &"word ".repeat(2000)], "").failed(2, &["LIMIT_EXCEEDED"]);
    env.pipe(&["propose", "skill", "x", "--task", "Write it."], "").failed(78, &["no language model"]);
}

#[test]
fn only_candidates_are_recommended() {
    let env = library();
    let choices = ["skills/invented", "skills/deploy", "deploy", "skills/tables"]
        .map(|name| json!({ "ref": name, "reason": "Yes." }));
    let mock = env.mock_model(vec![says(json!({ "recommendations": choices, "generatedSkill": null }))]);
    assert_eq!(recommended(&env.ok(&["ask", &format!("deploy with {}", secret(1))])), ["skills/deploy"]);
    assert!(!mock.requests()[0].body.to_string().contains(&secret(1)));
    assert!(!env.holds(&secret(1)));
}

#[test]
fn a_generated_skill_waits_and_its_lineage_survives_a_clone_without_the_request() {
    let env = library();
    let request = "deploy the Bluebird service to a few users first";
    let mock = env.mock_model(vec![canary("A gradual release."), canary(&format!("They said: {request}"))]);
    let generated = env.ok(&["ask", request])["generatedSkill"].take();
    let id = generated["id"].as_str().unwrap();
    let lineage = json!({ "parents": ["skills/deploy"], "request": "A gradual release." });
    assert_eq!((env.status_of(id), &env.proposal(id)["lineage"]), ("pending".to_owned(), &lineage));
    assert_eq!(generated["findings"], json!([]));
    assert!(env.run(&["proposal", "show", id]).out.contains("Born of     A gradual release."));

    let again = env.ok(&["ask", "--continue", request])["generatedSkill"].take();
    assert!(mock.requests()[1].body.to_string().contains("Send 5% of traffic"));
    assert_eq!(again["request"], "Canary release");

    env.decide("accept", id).ok();
    assert!(
        env.read("skills/canary-release/SKILL.md")
            .ends_with("\n1. Deploy as usual.\n2. Send 5% of traffic to it.\n")
    );
    env.git(&["init", "-q", "--bare", "../remote.git"]);
    env.git(&["remote", "add", "origin", "../remote.git"]);
    env.git(&["push", "-q", "origin", "main"]);
    env.ok(&["sync", "--yes"]);
    assert!(!env.at("../remote.git").git(&["log", "--all", "-p"]).contains("Bluebird"));
    env.git(&["clone", "-q", "../remote.git", "../clone"]);
    let clone = env.at("../clone");
    assert_eq!(clone.ok(&["show", "skills/canary-release"])["lineage"]["parents"], lineage["parents"]);
    assert_eq!(clone.ok(&["show", "skills/deploy"])["lineage"]["derived"], json!(["skills/canary-release"]));
    env.decide("revert", id).ok();
    assert_eq!(env.ok(&["show", "skills/deploy"])["lineage"]["derived"], json!([]));
}

#[test]
fn a_revision_keeps_every_other_byte_and_the_model_hears_why_the_last_was_rejected() {
    let live = format!("\u{FEFF}{}", pdf(&[]).replace('\n', "\r\n"));
    let env = Env::with(&[(PDF, &live)]);
    env.ok(&["proposal", "reject", &env.propose(&[(9, "Guess.")]), "--reason", "Never guess."]);
    let edits =
        |old: &str| json!([{ "oldText": old, "newText": "Run OCR." }, { "oldText": "", "newText": "A\nB" }]);
    let mock = env.mock_model(
        ["Not there.", "Step 5 of pdf."]
            .map(|old| says(json!({ "edits": edits(old), "reason": "R" })))
            .into(),
    );
    env.decide("accept", &env.pipe(&["proposal", "new", "skill", "pdf", "--task", "Add OCR."], "").id()).ok();
    assert_eq!(env.read(PDF), live.replace("Step 5 of pdf.", "Run OCR.") + "\r\nA\r\nB\r\n");
    let requests = mock.requests();
    assert!(requests[0].body.to_string().contains("Never guess."));
    assert!(requests[1].body.to_string().contains("the old text is not in the file"));

    env.mock_model(vec![says(
        json!({ "description": "When locks clash.", "steps": ["Merge."], "notes": ["Twice."] }),
    )]);
    let id = env.pipe(&["propose", "lesson", "locks", "--task", "Lock files"], "").id();
    let expected =
        "---\ndescription: \"When locks clash.\"\n---\n\n# Locks\n\n1. Merge.\n\n## Notes\n\n- Twice.\n";
    assert_eq!(env.proposal(&id)["payload"]["content"], expected);
}

#[test]
fn a_new_skill_that_overlaps_a_live_one_names_it() {
    let env = library();
    env.decide("accept", &env.submit("skills/pdf", skill("portable documents", &[]), &[])).ok();
    let warnings = |name: &str, text: &str| {
        let findings = env.try_submit(name, text, &[]).ok()["findings"].take();
        each(items(&findings).iter().filter(|finding| finding["rule"] == "overlap"), "message").concat()
    };
    let ship = described("ship", "Deploys the web service to staging, then checks health.");
    assert!(warnings("skills/ship", &ship).contains("live skills/deploy"));
    let copy = skill("portable documents", &[(3, "Another step altogether.")])
        .replace("How to do", "Something else");
    assert!(warnings("skills/copy", &copy.replace("else portable documents", "else")).contains("skills/pdf"));
    assert_eq!(warnings("skills/other", &described("other", "Check the health of a house plant.")), "");
    assert_eq!(env.ok(&["proposal", "show", "skills/ship"])["validation"]["findings"][0]["rule"], "overlap");
    assert_eq!(env.ok(&["overlaps"])["overlaps"], json!([]));
    env.decide("accept", "skills/ship").ok();
    let overlaps = env.ok(&["overlaps"])["overlaps"].take();
    let mut pair = [each(items(&overlaps), "ref"), each(items(&overlaps), "with")].concat();
    pair.sort();
    assert_eq!(pair, ["skills/deploy", "skills/ship"]);
}

#[test]
fn a_model_that_cannot_be_had_changes_nothing() {
    let env = library();
    let hub = Mock::start(vec![
        Reply::Http(200, "", r#"{"model_type": "gpt2"}"#.to_owned()),
        Reply::Http(404, "", String::new()),
    ]);
    let env = env.var("HF_ENDPOINT", &hub.url);
    env.ok(&["model", "pull", "--dry-run"]);
    env.ok(&["ask", "deploy"]);
    assert!(hub.requests().is_empty());
    env.pipe(&["model", "pull", "owner/model"], "").failed(78, &["gpt2", "renga runs bert"]);
    env.pipe(&["model", "pull"], "").failed(1, &["cannot download", "404"]);
    env.pipe(&["model", "pull", "."], "").failed(78, &["model.safetensors"]);
    assert!(files_under(&env.home().dir.join(".local/share/renga/models")).is_empty());
    assert_eq!(env.ok(&["model", "status"]), json!({ "ok": true, "embedding": null, "language": null }));
}

#[test]
#[ignore = "needs RENGA_CORPUS"]
fn real_requests_are_ranked_well_by_words_alone() {
    let gain = mean(Env::of_labelled_tools().gains());
    assert!(gain >= 0.47, "nDCG@5 is {gain}");
}

#[test]
#[ignore = "needs RENGA_MODELS, and the network the first time"]
fn pulled_models_give_the_reference_vectors() {
    let reference: Value = serde_json::from_str(include_str!("../fixtures/reference-vectors.json")).unwrap();
    let texts: Vec<String> = serde_json::from_value(reference["texts"].clone()).unwrap();
    let models = reference["models"].as_object().unwrap();
    // The others are large, and an unoptimised build is slow.
    for (name, expected) in models.iter().take(if cfg!(debug_assertions) { 2 } else { models.len() }) {
        let model = renga_search::embedding::Embedder::open(&Env::empty().pull(name)).unwrap();
        for (vector, expected) in model.embed(&texts).unwrap().iter().zip(items(expected)) {
            let errors = vector
                .iter()
                .zip(items(expected))
                .map(|(ours, theirs)| f64::from(*ours) - theirs.as_f64().unwrap());
            assert!(errors.map(f64::abs).all(|error| error < 1e-5), "{name}: {vector:.6} is not {expected}");
        }
    }
}

#[test]
#[ignore = "needs RENGA_MODELS, and the network the first time"]
fn a_korean_request_finds_an_english_skill() {
    let env = library();
    let request = "테스트가 가끔씩만 실패하는 원인을 찾고 싶어요";
    assert!(recommended(&env.ok(&["ask", request])).is_empty());
    env.pull("multilingual");
    assert_eq!(recommended(&env.ok(&["ask", request])), ["skills/flaky"]);
    assert!(recommended(&env.ok(&["ask", "김치찌개 맛있게 끓이는 법"])).is_empty());
    let translation = described("tables", "스캔한 PDF 파일에서 표를 추출합니다.");
    assert!(env.try_submit("skills/ko/tables", translation, &[]).out.contains("live skills/tables"));
    env.write(".git/renga/stash/vectors.db", "Damaged.".repeat(1000));
    assert_eq!(env.ok(&["search", request])["hits"][0]["ref"], "skills/flaky");
    env.pull("none");
    assert_eq!(env.ok(&["search", request])["hits"], json!([]));
}

#[test]
#[ignore = "needs llama-server and RENGA_GGUF"]
fn a_local_model_answers_and_drafts() {
    let env = library();
    let _server = env.real_model();
    let answer = env.ok(&["ask", "How do I deploy the service to staging?"]);
    assert!(
        recommended(&answer) == ["skills/deploy"] || answer["generatedSkill"]["status"] == "pending",
        "{answer}"
    );
    let id =
        env.pipe(&["propose", "skill", "tag-release", "--task", "How to tag a release in git."], "").id();
    env.decide("accept", &id).ok();
    assert!(env.read("skills/tag-release/SKILL.md").contains("\n1. "));
}
