//! The dashboard.

use serde_json::json;

use crate::support::*;

#[test]
fn only_the_token_from_this_host_and_origin_is_answered_and_no_get_decides() {
    let env = stash();
    let (id, web) = (env.propose(&[(5, "A")]), Web::start(&env));
    let (host, accept) = (format!("host: {}", web.host()), web.path(&format!("proposal/{id}/accept")));
    let form = format!("digest={}", web.digest(&format!("proposal/{id}")));
    let refused = [
        ("GET", "/".to_owned(), host.clone(), 401),
        ("GET", "/inbox".to_owned(), host.clone(), 401),
        ("POST", format!("/{}/proposal/{id}/accept", "0".repeat(32)), host.clone(), 401),
        ("GET", web.path("inbox"), "host: rebound.invalid".to_owned(), 403),
        ("GET", web.path("inbox"), format!("{host}\r\norigin: http://other.invalid"), 403),
        ("POST", accept.clone(), format!("{host}\r\norigin: http://127.0.0.1:1"), 403),
        ("POST", accept.clone(), format!("{host}\r\norigin: null"), 403),
        ("POST", accept.clone(), format!("{host}\r\nsec-fetch-site: same-site"), 403),
        ("GET", format!("{accept}?{form}"), host.clone(), 404),
        ("GET", web.path("asset/skills/pdf?file=../../renga.toml"), host.clone(), 404),
    ];
    for (method, path, headers, status) in refused {
        let answer = web.send(method, &path, &headers, &form);
        assert!(
            answer.status == status && !answer.body.contains("Step 4"),
            "{method} {path} {headers}: {answer:?}"
        );
        assert!(answer.head.contains("content-security-policy: default-src 'none'"));
    }
    assert_eq!(web.send("POST", &accept, &host, &"x".repeat((8 << 20) + 1)).status, 413);
    assert_eq!(web.post(&format!("proposal/{id}/accept"), &[]).status, 409);
    assert_eq!(env.status_of(&id), "pending");
    assert!(web.url.starts_with("http://127.0.0.1:") && web.path("") != Web::start(&env).path(""));
    assert_eq!(web.send("POST", &accept, &host, &form).status, 303);
    assert_eq!(env.read(PDF), pdf(&[(5, "A")]));
}

#[test]
fn an_edit_keeps_line_endings_and_neither_side_is_lost_to_a_change_meanwhile() {
    let crlf = |edits: &[(usize, &str)]| pdf(edits).replace('\n', "\r\n");
    for live in [pdf as fn(&[(usize, &str)]) -> String, crlf] {
        let env = Env::with(&[(PDF, &live(&[]))]);
        let (page, web) = (format!("proposal/{}/edit", env.propose(&[(5, "A")])), Web::start(&env));
        let stale = web.digest(&page);
        env.decide("accept", &env.propose(&[(5, "B")])).ok();
        let refused = web.post(&page, &[("digest", &stale), (PDF, &crlf(&[(5, "Typed")]))]);
        assert!(
            refused.status == 409
                && refused.body.contains("Typed")
                && web.get(&page).contains("&lt;&lt;&lt;&lt;&lt;&lt;&lt;")
        );
        assert_eq!(web.post(&page, &[("digest", &web.digest(&page))]).status, 400);
        assert_eq!(
            web.post(&page, &[("digest", &web.digest(&page)), (PDF, &crlf(&[(5, "A and B")]))]).status,
            303
        );
        env.decide("accept", "skills/pdf").ok();
        assert_eq!(env.read(PDF), live(&[(5, "A and B")]));
    }
}

#[test]
fn a_bulk_accept_takes_only_what_was_shown_of_one_generator_and_lists_are_paged() {
    let env = stash();
    let line = |number| json!({ "ref": format!("lessons/l{number}"), "content": "Text.\n", "generator": if number == 0 { "other" } else { "bot" } });
    env.pipe(&["proposal", "submit", "--batch", "-"], lines(&Vec::from_iter((0..60).map(line)))).ok();
    let (ids, web) = (each(&env.list(&["--sort", "age"]), "id"), Web::start(&env));
    assert_eq!(
        ["inbox", "inbox?page=2", "inbox?page=3"].map(|page| web.get(page).matches("data-row").count()),
        [50, 10, 0]
    );
    let shown: Vec<_> = ids[..56].iter().map(|id| ("id", id.as_str())).collect();
    assert_eq!(web.post("bulk", &shown).status, 400);
    assert!(web.post("bulk?generator=bot", &shown).body.contains("55 accepted, 0 skipped"));
    assert_eq!(env.list(&[]).len(), 5);
    assert_eq!(
        ["catalogue", "catalogue?page=2"].map(|page| web.get(page).matches("data-row").count()),
        [50, 6]
    );
}

const HOSTILE: &str = "<script>window.hit=1</script><img src=x onerror=window.hit=1>\"'><svg onload=window.hit=1> \
    [a](javascript:window.hit=1) <a href=javascript:window.hit=1>b</a> ![c](http://127.0.0.1:1/pixel.png)";

#[test]
#[ignore = "needs Chromium, and `npm ci` in tests/browser"]
fn a_person_reviews_searches_and_asks_in_a_browser() {
    let env = Env::empty();
    env.ok(&["demo", "."]);
    env.ok(&["improve"]);
    let text = format!(
        "---\nname: hostile\ndescription: {0}\ntags: [{0}]\nmetadata:\n  renga-request: {0}\n---\n{HOSTILE}\n\n{HOSTILE}\n",
        json!(HOSTILE)
    );
    env.write("../hostile/SKILL.md", text);
    env.write("../hostile/x' onfocus='window.hit=1.md", HOSTILE);
    let flags = ["--generator", &HOSTILE[..100], "--reason", HOSTILE, "--evidence", HOSTILE];
    env.ok(&[&["proposal", "submit", "skills/hostile", "--from", "../hostile"], &flags[..]].concat());
    let skill = json!({ "name": "canary", "description": "Release to a few users first.", "steps": ["Deploy."], "parents": ["skills/deploy"], "requestSummary": "A gradual release." });
    let choice = json!([{ "ref": "skills/deploy", "reason": HOSTILE }]);
    env.mock_model(vec![
        says(json!({ "recommendations": choice })),
        says(json!({ "recommendations": [], "generatedSkill": skill })),
    ]);
    let web = Web::start(&env);
    let ran = env.installed().run_program(
        "node",
        &[concat!(env!("CARGO_MANIFEST_DIR"), "/tests/browser/dashboard.mjs"), &web.url],
        "",
    );
    assert!(ran.code == Some(0), "{}{}", ran.out, ran.err);
}

#[test]
fn the_backlog_chart_has_what_waited_at_the_end_of_each_day() {
    let env = stash();
    let [old, _] =
        ["old", "kept"].map(|name| env.days_later(-3).submit(&format!("lessons/{name}"), "A.\n", &[]));
    env.days_later(-1).decide("accept", &old).ok();
    env.submit("lessons/new", "B.\n", &[]);
    assert!(Web::start(&env).get("insight").contains(", 0, 2, 2, 1, 2]"));
}
