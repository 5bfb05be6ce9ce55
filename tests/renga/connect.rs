//! Connecting agents, and their hooks.

use serde_json::{Value, json};

use crate::support::*;

const JSON: &str = "{\r\n    // Mine.\r\n    \"theme\": \"dark\",\r\n    \"size\": 1.50\r\n}\r\n";

#[test]
fn each_agent_is_connected_once_and_disconnected_without_a_trace() {
    let agents = [
        ("claude", ".claude.json", JSON),
        ("codex", ".codex/config.toml", "# Mine.\nmodel   = 'x'\n\n[mcp_servers.other]\ncommand = 'y'\n"),
        (
            "copilot",
            ".copilot/mcp-config.json",
            "{\n  \"mcpServers\": {\n    \"other\": { \"command\": \"y\" }\n  }\n}",
        ),
        ("gemini", ".gemini/settings.json", JSON),
        ("cursor", ".cursor/mcp.json", JSON),
        ("opencode", ".config/opencode/opencode.json", JSON),
    ];
    for (agent, file, text) in agents {
        let env = stash();
        let home = env.home();
        home.write(file, text);
        let before = home.snapshot();
        env.run(&["connect", agent]).failed(2, &["--yes", file, "renga-propose"]);
        env.ok(&["connect", agent, "--dry-run"]);
        assert_eq!(home.snapshot(), before);

        env.ok(&["connect", agent, "--yes"]);
        let connected = home.read(file);
        assert!(connected.contains("\"mcp\""), "{connected}");
        assert!(connected.contains(env.dir.to_str().unwrap()), "{connected}");
        assert!(text.lines().all(|line| connected.contains(line)), "{connected}");
        assert_eq!(env.ok(&["connect", agent])["changed"], json!([]));
        env.ok(&["connect", agent, "--remove", "--yes"]);
        assert_eq!(home.read(file), text);
        assert_eq!(home.snapshot(), before, "{agent}");
    }
}

#[test]
fn claude_gets_hooks_permissions_and_a_committed_skill_in_its_project() {
    let project = Env::empty();
    project.git(&["init", "-q"]);
    project.ok(&["init", ".claude", "--yes"]);
    let theirs = json!({ "matcher": "Bash", "hooks": [{ "type": "command", "command": "lint" }] });
    project.write(".claude/settings.json", format!("{:#}", json!({ "hooks": { "PreToolUse": [theirs] } })));
    let settings = || serde_json::from_str::<Value>(&project.read(".claude/settings.json")).unwrap();

    project.ok(&["connect", "claude", "--yes"]);
    assert!(!project.read(".mcp.json").contains(project.dir.to_str().unwrap()));
    assert_eq!(each(items(&settings()["hooks"]["PreToolUse"]), "matcher"), ["Bash", "Edit|Write"]);
    assert_eq!(settings()["hooks"]["SessionStart"][0]["hooks"][0]["command"], "renga hook");
    assert!(items(&settings()["permissions"]["ask"]).contains(&json!("Bash(renga proposal accept:*)")));
    assert_eq!(project.git(&["ls-files", ".claude/skills"]), ".claude/skills/renga-propose/SKILL.md");

    let complete = settings();
    let without = project.read(".claude/settings.json").replace("\"Bash(renga proposal edit:*)\",", "");
    project.write(".claude/settings.json", without);
    assert_ne!(settings(), complete);
    project.ok(&["connect", "claude", "--yes"]);
    assert_eq!(items(&settings()["permissions"]["ask"]).len(), items(&complete["permissions"]["ask"]).len());

    project.ok(&["connect", "claude", "--no-guard", "--yes"]);
    assert_eq!(settings()["hooks"]["PreToolUse"], json!([theirs]));
    project.write(".mcp.json", "{ broken");
    project.run(&["connect", "claude", "--yes"]).failed(78, &[".mcp.json"]);
}

#[test]
fn what_the_user_or_another_agent_still_needs_is_kept() {
    let project = Env::empty();
    project.git(&["init", "-q"]);
    project.ok(&["init", ".claude", "--yes"]);
    let own = [
        (".claude/settings.json", json!({ "permissions": { "ask": ["Bash(renga sync:*)"] } })),
        (".mcp.json", json!({ "mcpServers": { "renga": { "command": "mine", "args": ["mcp"] } } })),
    ];
    own.iter().for_each(|(file, settings)| project.write(file, format!("{settings:#}")));
    project.ok(&["connect", "cursor", "--yes"]);
    project.ok(&["connect", "claude", "--yes"]);
    project.ok(&["connect", "claude", "--remove", "--yes"]);
    own.iter().for_each(|(file, settings)| assert_eq!(project.read(file), format!("{settings:#}")));
    assert!(project.dir.join(".claude/skills/renga-propose").exists());
}

fn hook(env: &Env, input: impl ToString) -> String {
    let ran = env.run_program(RENGA, &["hook"], input.to_string());
    assert_eq!((ran.code, &*ran.err), (Some(0), ""));
    ran.out
}

fn edit(env: &Env, path: &str) -> String {
    hook(
        env,
        json!({ "hook_event_name": "PreToolUse", "tool_name": "Edit", "cwd": env.dir, "tool_input": { "file_path": path } }),
    )
}

#[test]
fn the_guard_refuses_edits_to_assets_and_the_policy_only() {
    let env = stash();
    std::os::unix::fs::symlink(env.path("skills/pdf"), env.home().path("alias")).unwrap();
    for path in [
        &env.path(PDF),
        "skills/pdf/new/file.py",
        "skills/new/SKILL.md",
        "x/../lessons/a.md",
        "renga.toml",
        "../alias/SKILL.md",
    ] {
        let answer: Value = serde_json::from_str(&edit(&env, path)).unwrap();
        assert_eq!(answer["hookSpecificOutput"]["permissionDecision"], "deny", "{path}");
    }
    for path in ["README.md", "src/skills/pdf/SKILL.md", "../skills/a/SKILL.md", "skills/../notes.md"] {
        assert_eq!(edit(&env, path), "", "{path}");
    }
}

#[test]
fn the_start_hook_says_one_line_and_a_broken_stash_blocks_nothing() {
    let env = stash();
    let start = json!({ "hook_event_name": "SessionStart", "cwd": env.dir });
    assert_eq!(hook(&env, &start), "");
    env.propose(&[(5, "A")]);
    assert!(hook(&env, &start).starts_with("renga: 1 proposal waiting"));
    env.write("renga.toml", "[broken");
    for env in [env.clone(), env.var("RENGA_FORMAT", "nonsense").var("RENGA_STASH", "/missing")] {
        assert_eq!([hook(&env, &start), hook(&env, "not json"), edit(&env, "src/main.c")], [""; 3]);
    }
}

#[test]
fn a_hook_takes_its_stash_in_either_form_of_the_flag() {
    let env = stash();
    env.propose(&[(5, "A")]);
    let start = json!({ "hook_event_name": "SessionStart", "cwd": env.home().dir }).to_string();
    for words in [&["hook", "--stash", &env.path("")][..], &["hook", &format!("--stash={}", env.path(""))]] {
        assert!(env.home().run_program(RENGA, words, &start).out.contains("1 proposal waiting"), "{words:?}");
    }
}
