//! The three ways to reach a language model, and each way that one can fail.

use std::time::{Duration, Instant};

use serde_json::json;

use crate::support::*;

const READY: &str = r#"{"ready": true}"#;

fn status(env: &Env) -> Ran {
    env.pipe(&["model", "status"], "")
}

fn error(status: u16, headers: &'static str, code: &str) -> Reply {
    Reply::Http(
        status,
        headers,
        json!({ "error": { "message": "It went wrong.", "code": code } }).to_string(),
    )
}

#[test]
fn a_busy_server_is_tried_again_after_the_wait_that_it_asks_for() {
    let env = Env::empty();
    let mock = env.mock_model(vec![
        error(429, "retry-after: 1.2\r\n", ""),
        error(500, "retry-after-ms: 1\r\n", ""),
        says(READY),
    ]);
    assert_eq!(status(&env).ok()["language"]["state"], "works");
    let requests = mock.requests();
    assert_eq!(requests.len(), 3);
    assert!(requests[1].at - requests[0].at >= Duration::from_millis(1200));
    assert!(requests[0].head.starts_with("post /v1/chat/completions "));
    assert_eq!(requests[0].body["response_format"]["json_schema"]["schema"]["required"], json!(["ready"]));
}

#[test]
fn each_failure_is_named_and_only_a_passing_one_is_tried_again() {
    let cut_off = json!({ "content": "{\"rea" });
    let cases = [
        (error(500, "retry-after: Mon, 01 Jan 2001 00:00:00 GMT\r\n", ""), 4, ["MODEL_FAILED", "HTTP 500"]),
        (error(429, "retry-after: 3600\r\n", ""), 1, ["MODEL_FAILED", "3600 s"]),
        (error(429, "", "insufficient_quota"), 1, ["MODEL_FAILED", "HTTP 429"]),
        (error(302, "location: /elsewhere\r\n", ""), 1, ["MODEL_FAILED", "HTTP 302"]),
        (error(400, "", "content_filter"), 1, ["MODEL_REFUSED", "It went wrong."]),
        (Reply::Http(200, "", "<html>".to_owned()), 1, ["MODEL_FAILED", "not a chat completion"]),
        (error(200, "", "overloaded"), 1, ["MODEL_FAILED", "It went wrong."]),
        (completion(cut_off, "length"), 1, ["MODEL_CUT_OFF", "maxTokens"]),
        (
            completion(json!({ "content": null, "refusal": "I will not." }), "stop"),
            1,
            ["MODEL_REFUSED", "I will not."],
        ),
        (says("{\"rea"), 2, ["MODEL_ANSWER_INVALID", "cut off"]),
    ];
    for (reply, tries, words) in cases {
        let env = Env::empty();
        let mock = env.mock_model(vec![reply]);
        status(&env).failed(1, &words);
        assert_eq!(mock.requests().len(), tries, "{words:?}");
    }
}

#[test]
fn a_faulty_answer_is_sent_back_once_and_wrapping_is_no_fault() {
    let env = Env::empty();
    let wrapped = format!("<think>Is it {{}}?</think>Here:\n```json\n{READY}\n```");
    let mock = env.mock_model(vec![says(r#"{"ready": "yes"}"#), says(wrapped)]);
    status(&env).ok();
    assert!(mock.requests()[1].body.to_string().contains("`ready`: invalid type"));
}

#[test]
fn a_stall_ends_at_the_time_out_and_leaves_no_process() {
    let env = Env::empty();
    let mock = Mock::start(vec![Reply::Stall]);
    env.set_model(&format!("endpoint = '{}'\ntimeoutSeconds = 1", mock.url));
    status(&env).failed(1, &["MODEL_TIMED_OUT", "within 1 s"]);
    env.set_model(&format!(
        "command = 'sh'\nargs = ['-c', '(sleep 2; touch {}) & sleep 600']\ntimeoutSeconds = 1",
        env.path("late")
    ));
    let started = Instant::now();
    status(&env).failed(1, &["MODEL_TIMED_OUT"]);
    std::thread::sleep(Duration::from_millis(2500).saturating_sub(started.elapsed()));
    assert!(!env.dir.join("late").exists());
}

#[test]
fn a_key_goes_only_where_it_belongs_and_is_never_printed() {
    let env = Env::empty().var("OPENAI_API_KEY", "for-openai").var("MINE", "plainkey");
    let mock = env.mock_model(vec![says(READY), Reply::Http(401, "", "Wrong key: plainkey".to_owned())]);
    status(&env).ok();
    assert!(!mock.requests()[0].head.contains("authorization"));
    env.set_model(&format!("endpoint = '{}'\nkeyEnv = 'MINE'", mock.url));
    let ran = status(&env);
    ran.failed(1, &["Wrong key: [secret]"]);
    assert!(mock.requests()[1].head.contains("authorization: bearer plainkey"));
    assert!(!format!("{ran:?}").contains("plainkey"));
    env.set_model(&format!("endpoint = '{}'\nkeyEnv = 'UNSET'", mock.url));
    status(&env).failed(1, &["environment variable UNSET"]);
    env.set_model(&format!("endpoint = '{}'\nkeyEnv = 'plainkey'", mock.url));
    assert!(!status(&env).out.contains("plainkey"));
    assert_eq!(mock.requests().len(), 2);
}

#[test]
fn anthropic_and_azure_get_their_own_shapes() {
    let env = stash().var("ANTHROPIC_API_KEY", "one").var("AZURE_OPENAI_API_KEY", "two");
    let nothing = r#"{"recommendations": [], "generatedSkill": null}"#;
    let message = |stop_reason: &str| {
        let content = json!([{ "type": "thinking", "thinking": "Hm." }, { "type": "text", "text": nothing }]);
        Reply::Http(200, "", json!({ "content": content, "stop_reason": stop_reason }).to_string())
    };
    let replies = [
        error(529, "retry-after: 0\r\n", ""),
        message("end_turn"),
        message("max_tokens"),
        message("refusal"),
        says(nothing),
    ];
    let mock = Mock::start(replies.into());
    env.set_model(&format!("api = 'anthropic'\nendpoint = '{}/v1'\nname = 'n'", mock.url));
    env.ok(&["ask", "pdf"]);
    env.pipe(&["ask", "pdf"], "").failed(1, &["MODEL_CUT_OFF"]);
    env.pipe(&["ask", "pdf"], "").failed(1, &["MODEL_REFUSED"]);
    env.set_model(&format!(
        "api = 'azure'\nendpoint = '{}/openai/deployments/d?api-version=1'\nname = 'd'",
        mock.url
    ));
    env.ok(&["ask", "pdf"]);
    let [anthropic, .., azure] = &mock.requests()[..] else { panic!() };
    assert!(
        ["post /v1/messages ", "x-api-key: one", "anthropic-version"]
            .iter()
            .all(|part| anthropic.head.contains(part))
    );
    assert!(anthropic.body["system"].is_string());
    assert!(anthropic.body["output_config"]["format"]["schema"].is_object());
    assert!(!anthropic.body.to_string().contains("maxLength"));
    assert!(azure.head.starts_with("post /openai/deployments/d/chat/completions?api-version=1 "));
    assert!(azure.head.contains("api-key: two"));
    assert!(azure.body["max_completion_tokens"].is_number());
}

#[test]
fn an_agents_cli_runs_with_its_tools_off_in_an_empty_folder() {
    let env = stash().at("../bin");
    let seen = env.path("seen");
    let result = json!({ "subtype": "success", "structured_output": { "ready": true } }).to_string();
    let cases = [
        ("claude", &*result, ["[--tools][]", "[--strict-mcp-config]", "[--no-session-persistence]"]),
        (
            "codex",
            READY,
            ["[features.shell_tool=false]", "[--ephemeral]", "[-]schema.json\nYou are answering"],
        ),
        ("other", READY, ["[]You are answering", "must fit this schema", "Reply {"]),
    ];
    for (name, output, words) in cases {
        env.write(
            name,
            format!("#!/bin/sh\n{{ printf '[%s]' \"$@\"; ls; cat; }} > {seen}\necho '{output}'\n"),
        );
        env.run_program("chmod", &["+x", name], "");
        env.set_model(&format!("command = '{}'", env.path(name)));
        status(&env).ok();
        words
            .iter()
            .for_each(|word| assert!(env.read("seen").contains(word), "{word}: {}", env.read("seen")));
    }
    env.write(
        "claude",
        "#!/bin/sh\necho '{\"subtype\": \"success\", \"result\": \"Not logged in\"}'; exit 1\n",
    );
    env.set_model(&format!("agent = 'claude'\ncommand = '{}'", env.path("claude")));
    status(&env).failed(1, &["Not logged in"]);
    env.set_model("agent = 'opencode'");
    status(&env).failed(1, &["cannot turn off"]);
}

#[test]
fn an_answer_to_a_prompt_that_the_server_cut_is_not_used() {
    let env = stash();
    let counted = |tokens: u64| {
        let choice = json!({ "message": { "content": "{}" }, "finish_reason": "stop" });
        Reply::Http(200, "", json!({ "choices": [choice], "usage": { "prompt_tokens": tokens } }).to_string())
    };
    let task = "Add a word. ".repeat(300);
    for (tokens, code) in [(600, "MODEL_CUT_OFF"), (4000, "MODEL_ANSWER_INVALID")] {
        let _mock = env.mock_model(vec![counted(tokens)]);
        env.pipe(&["propose", "skill", "pdf", "--task", &task], "").failed(1, &[code]);
    }
}

#[test]
fn an_answer_that_anthropic_could_not_hold_to_the_schema_is_asked_for_afresh() {
    let message = |text: &str, stop_reason: &str| {
        Reply::Http(200, "", json!({ "content": [{ "text": text }], "stop_reason": stop_reason }).to_string())
    };
    let (env, failed) = (Env::empty(), message(READY, "schema_enforcement_failed"));
    for (second, works) in [(message(READY, "end_turn"), true), (failed.clone(), false)] {
        let mock = Mock::start(vec![failed.clone(), second]);
        env.set_model(&format!("api = 'anthropic'\nendpoint = '{}'", mock.url));
        assert_eq!((status(&env).code == Some(0), mock.requests().len()), (works, 2));
    }
}

#[test]
fn a_download_keeps_to_one_revision_and_is_checked() {
    const HEADERS: &str = "x-repo-commit: 1111111111111111111111111111111111111111\r\n\
        etag: \"9e26dfeeb6e641a33dae4961196235bdb965b21b\"\r\n";
    let file = |text: &str| Reply::Http(200, HEADERS, text.to_owned());
    let hub = Mock::start(vec![error(429, "retry-after: 0\r\n", ""), file("{}"), file("{ }")]);
    let env = Env::empty().var("HF_ENDPOINT", &hub.url).var("HF_TOKEN", "made-up");
    env.pipe(&["model", "pull", "owner/model"], "").failed(1, &["its hash is"]);
    env.pipe(&["model", "pull", "english"], "").failed(1, &["its hash is"]);
    let heads: Vec<String> = hub.requests().into_iter().map(|request| request.head).collect();
    let revisions = heads.iter().map(|head| head.split("/resolve/").nth(1).unwrap()[..4].to_owned());
    assert_eq!(revisions.collect::<Vec<_>>(), ["main", "main", "1111", "9b5b"]);
    assert!(heads.iter().all(|head| head.contains("authorization: bearer made-up")));
}
