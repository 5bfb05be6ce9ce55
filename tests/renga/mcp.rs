//! The MCP server.

use serde_json::{Value, json};

use crate::support::*;

/// Makes `calls` in one session, and gives the result of each.
fn session(env: &Env, calls: &[(&str, Value)]) -> Vec<Value> {
    let mut server = Mcp::start(env);
    let listed: Value = serde_json::from_str(&server.ask("tools/list", json!({}))).unwrap();
    assert_eq!(
        each(items(&listed["result"]["tools"]), "name"),
        ["search", "ask", "read", "propose", "remember_recipe", "my_proposals"]
    );
    calls.iter().map(|(name, arguments)| server.call(name, arguments.clone())).collect()
}

#[test]
fn an_agent_proposes_against_what_it_read_and_learns_why_it_was_rejected() {
    let env = stash();
    let revision = session(&env, &[("read", json!({ "ref": "skills/pdf" }))])[0]["revision"].take();
    env.write(PDF, pdf(&[(30, "Meanwhile")]));
    env.commit_all();
    let edits = json!([{ "old_text": "Step 5 of pdf.", "new_text": "A" }]);
    let results = session(
        &env,
        &[
            ("propose", json!({ "ref": "skills/pdf", "edits": edits, "revision": revision })),
            ("propose", json!({ "ref": "skills/pdf", "content": pdf(&[(15, "B")]), "revision": revision })),
            ("propose", json!({ "ref": "skills/pdf", "file": "references/a.md", "content": "More.\n" })),
        ],
    );
    let ids = each(&results, "id");
    ids[..2].iter().for_each(|id| drop(env.decide("accept", id).ok()));
    assert_eq!(env.read(PDF), pdf(&[(5, "A"), (15, "B"), (30, "Meanwhile")]));
    env.decide("reject", &ids[2]).ok();
    env.submit("lessons/other", "Someone else's.\n", &[]);
    let mine = session(&env, &[("my_proposals", json!({}))]).remove(0);
    assert_eq!((&mine["totalCount"], &mine["proposals"][0]["review"]["reason"]), (&json!(3), &json!("No.")));
}

#[test]
fn refusals_come_back_to_be_mended_and_nothing_overrules_or_auto_accepts() {
    let env = stash();
    env.set_policy("[improve.profiles.p]\nautoAccept = 0.1\nacceptFrom = ['cli']\n");
    let unread = ("propose", json!({ "ref": "skills/pdf", "content": pdf(&[(5, "A")]) }));
    assert_eq!(session(&env, &[unread])[0]["code"], "MISSING_REQUIRED_ARGUMENT");
    let results = session(
        &env,
        &[
            ("propose", json!({ "ref": "skills/a", "content": "No front matter." })),
            (
                "propose",
                json!({ "ref": "skills/a", "content": "No front matter.", "allow": "missing-front-matter" }),
            ),
            ("propose", json!({ "ref": "skills/pdf", "edits": [{ "old_text": "Step", "new_text": "x" }] })),
            ("read", json!({ "ref": "skills/pdf", "file": "../../renga.toml" })),
            ("propose", json!({ "ref": "lessons/a", "content": "A.\n", "confidence": 1, "profile": "p" })),
        ],
    );
    assert_eq!(results[0]["findings"][0]["rule"], "missing-front-matter");
    assert!(!results[0].to_string().contains("--allow"));
    assert_eq!(each(&results[1..4], "code"), ["INVALID_PROPOSAL", "INVALID_PROPOSAL", "ASSET_NOT_FOUND"]);
    assert_eq!(results[4]["status"], "pending");
    assert_eq!(session(&env.home(), &[("search", json!({}))])[0]["code"], "STASH_NOT_FOUND");
}

#[test]
#[ignore = "needs RENGA_PYTHON, a Python that has the official `mcp` package"]
fn the_official_client_searches_reads_and_proposes() {
    let env = stash();
    let python = std::env::var("RENGA_PYTHON").expect("RENGA_PYTHON names a Python");
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/tools/mcp_client.py");
    env.decide("accept", &env.run_program(&python, &[script, RENGA], "").id()).ok();
    assert_eq!(env.read(PDF), pdf(&[(5, "Run OCR first.")]));
}

#[test]
fn agents_still_search_and_read_when_the_queue_is_damaged() {
    let env = stash();
    env.write(".git/renga/stash/queue.db", "garbage ".repeat(1000));
    let mut server = Mcp::start(&env);
    for (tool, arguments) in [("search", json!({ "query": "pdf" })), ("read", json!({ "ref": "skills/pdf" }))]
    {
        let answer = server.call(tool, arguments).to_string();
        assert!(answer.contains("skills/pdf"), "{answer}");
        assert!(!answer.contains("damaged"), "{answer}");
    }
}
