//! Reading logs, and counting uses from them.

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::support::*;

fn new_uses(env: &Env, args: &[&str]) -> u64 {
    env.ok(&[&["ingest"], args].concat())["newUses"].as_u64().unwrap()
}

/// The uses that one log shows, in a stash of its own.
#[track_caller]
fn uses_in(name: &str, log: impl AsRef<[u8]>) -> u64 {
    let env = stash();
    env.write(&format!("../logs/{name}"), log);
    let uses = new_uses(&env, &["../logs"]);
    assert_eq!(env.ok(&["usage"])["skills"][0]["uses"], uses);
    uses
}

fn skill_call(session: Session, output: Result<&str, &str>) -> Session {
    session.call("Skill", json!({ "skill": "pdf" }), output)
}

#[test]
fn a_marker_counts_only_in_the_assistants_own_text() {
    let marker = marker("pdf");
    let decoys = Session::new("s")
        .prompt(&marker)
        .call("Bash", json!({ "command": format!("echo {marker}") }), Ok(&marker))
        .record("assistant", json!([{ "type": "thinking", "thinking": marker }]))
        .reply("⟦RENGA-USE id=pdf ts=<ISO8601> ws=<project>⟧ ⟦RENGA-USE id=<skill_id> ts=2026 ws=a⟧ ⟦RENGA-USE id=pdf ts=2")
        .reply("I could use the pdf skill, in skills/pdf/SKILL.md.");
    assert_eq!(uses_in("a.jsonl", lines(&decoys.records)), 0);
    let log = lines(&decoys.reply(&format!("`{marker}` and {}", marker.replace("pdf", "PDF"))).records);
    let escaped = log.replace('⟦', "\\u27e6").replace("and", "\\ud83d and");
    for variant in
        [log.clone(), escaped, format!("\u{FEFF}{}", log.replace('\n', "\r\n")), log.trim_end().to_owned()]
    {
        assert_eq!(uses_in("a.jsonl", variant), 2);
    }
    let env = Env::with(&[("skills/배포_v1.2/SKILL.md", &pdf(&[]))]);
    Session::new("s").reply(&crate::support::marker("배포_v1.2")).save(&env);
    env.ok(&["ingest"]);
    assert_eq!(env.ok(&["show", "skills/배포_v1.2"])["uses"], 1);
    assert_eq!(env.ok(&["search"])["hits"][0]["uses"], 1);
    let db = rusqlite::Connection::open(env.path(".git/renga/stash/uses.db")).unwrap();
    let key: String = db.query_row("SELECT key FROM uses", [], |row| row.get(0)).unwrap();
    assert_eq!(env.run_program("sha1sum", &[], "s:s-0:0").out, format!("{key}  -\n"));
}

#[test]
fn claude_codes_own_calls_count_once() {
    let start = || Session::new("s").prompt("Read this file.");
    let loaded = |session: Session| {
        session.prompt("Base directory for this skill: /x/pdf").with("isMeta", true.into())
    };
    let typed = |name: &str| Session::new("s").prompt(&format!("<command-name>/{name}</command-name>"));
    let cases = [
        (loaded(skill_call(start(), Ok("Launching"))), 1),
        (loaded(skill_call(start(), Ok("Launching"))).reply(&marker("pdf")), 1),
        (skill_call(start().reply(&marker("pdf")), Ok("Launching")), 1),
        (skill_call(start(), Ok("Launching")).prompt("Again.").reply(&marker("pdf")), 2),
        (skill_call(start(), Err("Unknown skill")), 0),
        (loaded(typed("pdf")).reply(&marker("pdf")), 1),
        (typed("clear").prompt("<local-command-caveat>").with("isMeta", true.into()), 0),
    ];
    for (number, (session, uses)) in cases.into_iter().enumerate() {
        assert_eq!(uses_in("a.jsonl", lines(&session.records)), uses, "case {number}");
    }
}

fn codex(session: &str, items: &[Value]) -> String {
    let head = [
        json!({ "type": "session_meta", "payload": { "id": session } }),
        json!({ "type": "turn_context", "payload": { "turn_id": "t" } }),
    ];
    lines(&head)
        + &lines(&Vec::from_iter(
            items.iter().map(|item| json!({ "type": "response_item", "payload": item })),
        ))
}

#[test]
fn the_other_agents_own_calls_count_once() {
    let says =
        |role: &str, text: &str| json!({ "type": "message", "role": role, "content": [{ "text": text }] });
    let shell = |id: &str, command: &str| json!({ "type": "function_call", "name": "exec_command", "call_id": id, "arguments": json!({ "cmd": command }).to_string() });
    let (read, typed) = (
        shell("a", "sed -n '1,99p' .agents/skills/pdf/SKILL.md"),
        says("user", "<skill>\n<name>pdf</name>\n</skill>"),
    );
    let patch = json!({ "type": "custom_tool_call", "name": "apply_patch", "call_id": "p", "input": "*** Update File: skills/pdf/SKILL.md" });
    let all_three =
        codex("s", &[says("user", "$pdf"), typed, read.clone(), says("assistant", &marker("pdf"))]);
    assert_eq!(uses_in("a.jsonl", &all_three), 1);
    assert_eq!(uses_in("a.jsonl", codex("s", &[read.clone(), shell("b", "cat skills/pdf/SKILL.md")])), 1);
    assert_eq!(uses_in("a.jsonl", codex("s", &[read, patch, shell("b", "ls skills/pdf/SKILL.md")])), 0);
    let packed =
        ruzstd::encoding::compress_to_vec(all_three.as_bytes(), ruzstd::encoding::CompressionLevel::Fastest);
    assert_eq!(uses_in("a.jsonl.zst", packed), 1);

    let event = |id: &str, kind: &str, data: Value| json!({ "id": id, "type": kind, "data": data });
    let copilot = [
        event("1", "skill.invoked", json!({ "name": "other", "trigger": "context-load" })),
        event(
            "2",
            "tool.execution_start",
            json!({ "toolCallId": "c", "toolName": "skill", "arguments": { "skill": "pdf" } }),
        ),
        event("3", "skill.invoked", json!({ "name": "pdf" })),
    ];
    assert_eq!(uses_in("events.jsonl", lines(&copilot)), 1);
    let activation = json!({ "id": "m", "type": "gemini", "toolCalls": [{ "id": "c", "name": "activate_skill", "args": { "name": "pdf" } }] });
    assert_eq!(
        uses_in("session.jsonl", lines(&[json!({ "projectHash": "h" }), activation.clone(), activation])),
        1
    );
    let patches = [
        json!({ "kind": 0, "v": { "requests": [{ "requestId": "r", "response": [{ "value": marker("other") }] }] } }),
        json!({ "kind": 2, "k": ["requests", 0, "response"], "i": 0, "v": [{ "value": marker("pdf") }, { "kind": "thinking", "value": marker("pdf") }] }),
    ];
    assert_eq!(uses_in("chat.jsonl", lines(&patches)), 1);
    let plain = [
        json!({ "session": 1, "role": "tool", "skill": "pdf" }),
        json!({ "session": 2, "role": "assistant", "text": marker("pdf") }),
    ];
    assert_eq!(uses_in("other.jsonl", lines(&plain)), 2);
}

#[test]
fn opencodes_database_is_read_and_left_as_it_was() {
    let env = stash();
    let data = env.home().at(".local/share/opencode");
    let run =
        |sql: &str| rusqlite::Connection::open(data.path("opencode.db")).unwrap().execute_batch(sql).unwrap();
    run(
        r#"PRAGMA journal_mode = WAL; CREATE TABLE session (id, directory, parent_id); CREATE TABLE message (id, session_id, data);
        CREATE TABLE part (id, message_id, data); INSERT INTO session VALUES ('s', '/p', NULL);
        INSERT INTO message VALUES ('m', 's', '{"role": "assistant"}');
        INSERT INTO part VALUES ('1', 'm', '{"type": "tool", "tool": "skill", "callID": "c", "state": {"input": {"name": "pdf"}}}')"#,
    );
    let before = data.snapshot();
    assert_eq!((new_uses(&env, &[]), new_uses(&env, &[])), (1, 0));
    assert!(data.snapshot() == before);
    run(&format!(
        "INSERT INTO part VALUES ('2', 'm', '{}')",
        json!({ "type": "text", "text": marker("other") })
    ));
    assert_eq!(new_uses(&env, &[]), 1);
}

#[test]
fn logs_may_grow_fork_be_rewritten_and_vanish() {
    let env = stash();
    let session = Session::new("s").prompt("Go.").reply(&marker("pdf"));
    let path = session.save(&env);
    assert_eq!((new_uses(&env, &["--dry-run"]), new_uses(&env, &[]), new_uses(&env, &[])), (1, 1, 0));
    let longer = lines(&session.clone().prompt("More.").reply(&marker("pdf")).records);
    env.write(&path, &longer.as_bytes()[..longer.len() - 30]);
    let half = env.ok(&["ingest"]);
    assert_eq!([&half["newUses"], &half["skippedLines"], &half["agents"]["claude"]["prompts"]], [0, 0, 1]);
    env.write(&path, format!("{longer}not JSON\n\n[]\n{}\n", "x".repeat(17 << 20)));
    let whole = env.ok(&["ingest"]);
    assert_eq!([&whole["newUses"], &whole["skippedLines"], &whole["agents"]["claude"]["prompts"]], [1, 3, 0]);
    session.fork("fork").prompt("Otherwise.").reply(&marker("pdf")).save(&env);
    assert_eq!(new_uses(&env, &[]), 1);
    env.write(
        &path,
        lines(&Session::new("first").prompt("Earlier.").reply(&marker("pdf")).records) + &longer.repeat(9),
    );
    assert_eq!(new_uses(&env, &[]), 1);
    std::fs::remove_dir_all(env.home().path(".claude")).unwrap();
    assert_eq!(env.ok(&["ingest"])["keptConversations"], 3);
    let usage = env.var("RENGA_NOW", "2027-01-07T00:00:00Z").ok(&["usage", "skills/pdf"])["skills"][0].take();
    assert_eq!(
        usage,
        json!({ "ref": "skills/pdf", "uses": 4, "typed": 0, "lastUsed": "2026-12-30T10:00:00Z", "weekly": [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 4, 0] })
    );
}

#[test]
fn a_log_read_in_random_pieces_gives_what_it_gives_whole() {
    for seed in 0..6 {
        let mut random = fastrand::Rng::with_seed(seed);
        let session = (0..40).fold(Session::new("s"), |session, _| match random.u8(..6) {
            0 => session.prompt("Next."),
            1 => session.reply(&marker("pdf")),
            2 => skill_call(session, if random.bool() { Ok("") } else { Err("No.") }),
            3 => {
                session.prompt("<command-name>/pdf</command-name>").prompt("Text").with("isMeta", true.into())
            }
            _ => session.run("make"),
        });
        let (env, log) = (stash(), lines(&session.records));
        let mut cuts: Vec<usize> = (0..12).map(|_| random.usize(..log.len())).chain([log.len()]).collect();
        cuts.sort();
        for cut in cuts {
            env.write("../logs/a.jsonl", &log.as_bytes()[..cut]);
            // Some runs die between their two commits.
            env.var("RENGA_FAIL_AT", if random.bool() { "1:crash" } else { "" }).run(&["ingest", "../logs"]);
        }
        env.ok(&["ingest", "../logs"]);
        assert_eq!(env.ok(&["usage"])["skills"][0]["uses"], uses_in("a.jsonl", log), "seed {seed}");
    }
}

#[test]
fn community_logs_and_rengas_own_calls_never_count() {
    let env = stash();
    let path = Session::new("s").reply(&marker("pdf")).save(&env);
    Session::new("own").prompt(renga_learn::language_model::SIGNATURE).reply(&marker("pdf")).save(&env);
    assert_eq!(new_uses(&env, &[]), 1);
    env.ok(&["ingest", &path, "--origin", "community"]);
    Session::new("s").reply(&marker("pdf")).reply(&marker("pdf")).save(&env);
    assert_eq!((new_uses(&env, &[]), env.ok(&["usage"])["skills"][0]["uses"].as_u64()), (0, Some(0)));
    env.write("notes.txt", "Not a log.\n");
    env.pipe(&["ingest", "notes.txt"], "").failed(1, &["not a log", "plain form"]);
    env.pipe(&["ingest", "missing"], "").failed(1, &["FILE_NOT_FOUND"]);
}

#[test]
fn a_projects_stash_reads_only_that_project() {
    let project = Env::empty();
    project.git(&["init", "-q"]);
    project.write(".claude/skills/pdf/SKILL.md", pdf(&[]));
    project.ok(&["init", ".claude", "--yes"]);
    project.git(&["worktree", "add", "-q", "../linked"]);
    let places = [
        project.path("src"),
        project.home().path("linked"),
        format!("{}-other", project.dir.display()),
        String::new(),
    ];
    let save = |(number, place)| {
        Session::new(number)
            .within(place)
            .prompt(&format!("Client {number}"))
            .reply(&marker("pdf"))
            .save(&project)
    };
    let paths: Vec<String> = places.iter().enumerate().map(save).collect();
    let ingested = project.ok(&["ingest"]);
    assert_eq!([&ingested["newUses"], &ingested["ofOtherProjects"]], [2, 2]);
    assert!(project.holds("Client 0"));
    assert!(!project.holds("Client 2"));
    assert_eq!((new_uses(&project, &[&paths[2]]), new_uses(&project, &["--all-projects"])), (1, 1));
}

#[test]
fn excerpts_have_no_secrets_and_are_private_for_a_time() {
    let env = stash();
    let key = secret(1);
    let session = Session::new("s")
        .prompt(&format!("Findable. {} {key}", "word ".repeat(194)))
        .reply(&format!("{key} {}", marker("pdf")));
    session
        .fail(
            &format!("PGPASSWORD=hunter2 mysql -phunter2 --password hunter2 https://me:hunter2@db {key}"),
            &key,
        )
        .save(&env);
    env.ok(&["ingest"]);
    assert!(env.holds("Findable"));
    assert!(!env.holds(&key[..12]));
    assert!(!env.holds("hunter2"));
    assert_eq!(
        std::fs::metadata(env.path(".git/renga/stash/logs.db")).unwrap().permissions().mode() & 0o077,
        0
    );
    assert_eq!(env.days_later(89).ok(&["ingest"])["keptConversations"], 1);
    assert_eq!(env.days_later(91).ok(&["ingest"])["keptConversations"], 0);
    assert!(!env.holds("Findable"));
    Session::new("later").prompt("Findable.").save(&env);
    env.ok(&["ingest"]);
    assert_eq!(env.ok(&["ingest", "--forget"])["forgotten"], 1);
    assert!(!env.holds("Findable"));
    assert!(env.ok(&["usage"])["skills"][0]["uses"] == 1);
    env.assert_tidy();
}

#[test]
#[ignore = "needs RENGA_CORPUS"]
fn real_logs_give_the_counts_that_jq_does() {
    let ingested = stash().ok(&["ingest", corpus().join("logs").to_str().unwrap()]);
    // Prompts, assistant messages and tool calls, from tests/tools/count_logs.sh.
    let expected = [
        ("claude", [97, 199, 429]),
        ("codex", [34, 73, 145]),
        ("copilot", [22, 53, 34]),
        ("vscode", [9, 9, 7]),
        ("gemini", [20, 19, 24]),
        ("opencode", [4, 3, 3]),
    ];
    for (agent, counts) in expected {
        assert_eq!(
            ["prompts", "replies", "toolCalls"]
                .map(|field| ingested["agents"][agent][field].as_u64().unwrap()),
            counts,
            "{agent}"
        );
    }
    assert_eq!([&ingested["skippedLines"], &ingested["newUses"]], [0, 4]);
    assert_eq!(ingested["unrecognised"], json!([corpus().join("logs/cursor/session-simple.jsonl")]));
}

#[test]
#[ignore = "needs RENGA_CORPUS"]
fn real_logs_with_markers_and_decoys_planted_give_exact_counts() {
    /// Each string of a record, with the record's kind and the names on the way to it.
    fn plant(value: &mut Value, path: &str, visit: &mut dyn FnMut(&str, &mut String)) {
        let kind = ["type", "kind", "role"]
            .map(|field| value[field].as_str().map(|kind| format!(":{kind}")).unwrap_or_default())
            .concat();
        match value {
            Value::String(text) => visit(path, text),
            Value::Array(items) => items.iter_mut().for_each(|item| plant(item, path, visit)),
            Value::Object(fields) => fields
                .iter_mut()
                .for_each(|(name, field)| plant(field, &format!("{path}{kind}/{name}"), visit)),
            _ => {}
        }
    }
    let spoken = [
        ":assistant/message:message:assistant/content:text/text",
        "message:assistant/content:output_text/text",
        ":assistant.message/data/content",
    ];
    let (env, mut planted) = (stash(), std::collections::HashSet::new());
    let logs = files_under(&corpus().join("logs"));
    let is_plain = |log: &&std::path::PathBuf| {
        let name = log.to_string_lossy();
        ["/claude-code/", "/codex/", "/copilot-cli/"].iter().any(|agent| name.contains(agent))
            && name.ends_with(".jsonl")
            && !name.contains("catalogue")
    };
    for (number, log) in logs.iter().filter(is_plain).enumerate() {
        let mut records: Vec<Value> =
            std::fs::read_to_string(log).unwrap().lines().flat_map(serde_json::from_str).collect();
        let mut turn = String::new();
        for record in &mut records {
            turn = record["payload"]["turn_id"].as_str().map_or(turn, str::to_owned);
            let id = record["uuid"].as_str().or(record["id"].as_str()).map(str::to_owned);
            let is_the_clients = record["message"]["model"] == "<synthetic>";
            plant(record, "", &mut |path, text| {
                let is_spoken = spoken.iter().any(|end| path.ends_with(end))
                    && !path.starts_with(":progress")
                    && !path.starts_with(":compacted");
                if is_spoken && !is_the_clients {
                    planted.insert(id.clone().unwrap_or(format!("{turn} {text}")));
                }
                if is_spoken
                    || ["/text", "/content", "/thinking", "/command", "/output", "/message"]
                        .iter()
                        .any(|end| path.ends_with(end))
                {
                    *text += &format!(" {} ⟦RENGA-USE id=pdf ts=<ISO8601> ws=x⟧", marker("pdf"));
                }
            });
        }
        env.write(&format!("../logs/{number}.jsonl"), lines(&records));
        env.write(&format!("../logs/copy-{number}.jsonl"), lines(&records));
    }
    env.ok(&["ingest", "../logs"]);
    assert!(planted.len() > 300);
    assert_eq!(env.ok(&["usage"])["skills"][0]["uses"], planted.len());
    env.ok(&["ingest", "--forget"]);
    assert_eq!((new_uses(&env, &["../logs"]), new_uses(&env, &["../logs"])), (0, 0));
}

#[test]
fn a_time_is_read_in_any_usual_form_or_else_its_line_is_skipped() {
    let read = |time: Value| {
        let env = stash().var("TZ", "Asia/Seoul");
        env.home().write(
            "log.jsonl",
            json!({ "session": "1", "role": "tool", "skill": "pdf", "time": time }).to_string() + "\n",
        );
        let skipped = env.ok(&["ingest", "../log.jsonl"])["skippedLines"].clone();
        (skipped, env.ok(&["usage"])["skills"][0]["lastUsed"].clone())
    };
    let forms = [
        "2026-12-02T18:00:00+0900",
        "2026-12-02 09:00:00Z",
        "2026-12-02T18:00:00",
        "2026/12/02 18:00",
        "Wed, 02 Dec 2026 09:00:00 GMT",
    ];
    for time in forms.map(Value::from).into_iter().chain([
        json!(1796202000),
        json!(1796202000.0),
        json!(1796202000000_i64),
    ]) {
        assert_eq!(read(time.clone()), (json!(0), json!("2026-12-02T09:00:00Z")), "{time}");
    }
    assert_eq!(read(json!("last Tuesday")), (json!(1), Value::Null));
}
