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
        assert!(answer.status == status, "{method} {path} {headers}: {answer:?}");
        assert!(!answer.body.contains("Step 4"), "{method} {path} {headers}: {answer:?}");
        assert!(answer.head.contains("content-security-policy: default-src 'none'"));
    }
    assert_eq!(web.send("POST", &accept, &host, &"x".repeat((10 << 20) + 1)).status, 413);
    assert_eq!(web.post(&format!("proposal/{id}/accept"), &[]).status, 409);
    assert_eq!(env.status_of(&id), "pending");
    assert!(web.url.starts_with("http://127.0.0.1:"));
    assert!(web.path("") != Web::start(&env).path(""));
    assert_eq!(web.send("POST", &accept, &host, &form).status, 303);
    assert_eq!(env.read(PDF), pdf(&[(5, "A")]));
}

#[test]
fn an_edit_keeps_line_endings_and_neither_side_is_lost_to_a_change_meanwhile() {
    let crlf = |edits: &[(usize, &str)]| pdf(edits).replace('\n', "\r\n");
    for live in [pdf as fn(&[(usize, &str)]) -> String, crlf] {
        let env = Env::with(&[(PDF, &live(&[]))]);
        let (page, web) = (format!("proposal/{}/edit", env.propose(&[(5, "A")])), Web::start(&env));
        let opened = web.get(&page);
        env.decide("accept", &env.propose(&[(30, "B")])).ok();
        assert_eq!(web.submit(&page, &opened, &[(PDF, &crlf(&[(5, "Typed")]))]).status, 303);
        env.decide("accept", "skills/pdf").ok();
        assert_eq!(env.read(PDF), live(&[(5, "Typed"), (30, "B")]));

        let page = format!("proposal/{}/edit", env.submit("skills/pdf", live(&[(5, "C"), (30, "B")]), &[]));
        env.decide("accept", &env.submit("skills/pdf", live(&[(5, "D"), (30, "B")]), &[])).ok();
        let conflict = web.get(&page);
        assert!(conflict.contains("&lt;&lt;&lt;&lt;&lt;&lt;&lt;"));
        for unresolved in [vec![], vec![(PDF, &*crlf(&[(5, "C\n=======\nD"), (30, "B")]))]] {
            assert_eq!(web.submit(&page, &conflict, &unresolved).status, 400);
        }
        assert_eq!(web.submit(&page, &conflict, &[(PDF, &crlf(&[(5, "C and D"), (30, "B")]))]).status, 303);
        env.decide("accept", "skills/pdf").ok();
        assert_eq!(env.read(PDF), live(&[(5, "C and D"), (30, "B")]));
    }
}

#[test]
fn a_bulk_accept_takes_only_what_was_shown_of_one_generator_and_lists_are_paged() {
    let env = stash();
    let line = |number| json!({ "ref": format!("lessons/l{number}"), "content": "Text.\n", "generator": if number == 0 { "other" } else { "bot" } });
    env.pipe(&["proposal", "submit", "--batch", "-"], lines(&Vec::from_iter((0..60).map(line)))).ok();
    let web = Web::start(&env);
    assert_eq!(
        ["inbox", "inbox?page=2", "inbox?page=3"].map(|page| web.get(page).matches("data-row").count()),
        [50, 10, 0]
    );
    let shown = web.get("bulk?generator=bot");
    env.submit("lessons/late", "Late.\n", &["--generator", "bot"]);
    assert_eq!(web.submit("bulk", &shown, &[]).status, 400);
    assert!(shown.contains("Accept 59 proposals"));
    assert!(web.submit("bulk?generator=bot", &shown, &[]).body.contains("59 accepted, 0 skipped"));
    assert_eq!(env.list(&[]).len(), 2);
    assert_eq!(
        ["catalogue", "catalogue?page=2"].map(|page| web.get(page).matches("data-row").count()),
        [50, 10]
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

#[test]
fn an_edit_moves_only_the_bytes_that_were_typed() {
    let env = Env::with(&[("lessons/a.md", "One\r\nTwo\nThree\rFour\n")]);
    let page = format!("proposal/{}/edit", env.submit("lessons/a", "One\r\nTwo\nThree\rFour\nFive\n", &[]));
    let web = Web::start(&env);
    web.submit(&page, &web.get(&page), &[("lessons/a.md", "One\r\nTwo!\r\nThree\r\nFour\r\nFive\r\n")]);
    env.decide("accept", "lessons/a").ok();
    assert_eq!(env.read("lessons/a.md"), "One\r\nTwo!\nThree\rFour\nFive\n");
}

#[test]
fn a_rendered_page_hides_nothing_that_an_agent_reads() {
    let text = "[//]: # (first)\n\n[a](http://x.example \"second\")\n\n[unused]: http://third.example\n\n\
        | a |\n|---|\n| b | fourth |\n\n<!-- fifth -->\n\n```sh sixth\nls\n```\n";
    let env = Env::with(&[("lessons/a.md", text)]);
    let page = Web::start(&env).get("asset/lessons/a");
    let visible: String = page.split('<').filter_map(|tag| Some(tag.split_once('>')?.1)).collect();
    for word in ["first", "second", "third", "fourth", "fifth", "sixth"] {
        assert!(visible.contains(word), "{word}: {visible}");
    }
}

#[test]
fn a_refusal_speaks_of_buttons_and_not_of_flags() {
    let env = stash();
    let (id, web) = (env.propose(&[(5, "A")]), Web::start(&env));
    let page = web.post(&format!("proposal/{id}/reject"), &[("reason", " ")]).body;
    assert!(page.contains("Say why in the box"));
    assert!(!page.contains("--reason"));
}
