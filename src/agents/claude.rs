//! The hooks and permission rules that only Claude Code has.

use super::connect::Request;
use super::json::Document;
use super::server::SERVER;
use crate::base::error::Result;
use crate::config::SettingsFile;
use serde_json::{Value, json};
use std::path::Path;

/// The commands that write or share skills, run recipes or decide for a person. The last rules catch any command
/// with flags before its verb, which a prefix cannot see past.
const ASK_FIRST: [&str; 27] = [
    "Bash(renga proposal accept:*)",
    "Bash(renga proposal revert:*)",
    "Bash(renga proposal reject:*)",
    "Bash(renga proposal edit:*)",
    "Bash(renga proposal reopen:*)",
    "Bash(renga proposal drain:*)",
    "Bash(renga proposal capture:*)",
    "Bash(renga proposal purge:*)",
    "Bash(renga proposal restore:*)",
    "Bash(renga review:*)",
    "Bash(renga remember:*)",
    "Bash(renga import:*)",
    "Bash(renga improve:*)",
    "Bash(renga init:*)",
    "Bash(renga migrate:*)",
    "Bash(renga connect:*)",
    "Bash(renga sync:*)",
    "Bash(renga install:*)",
    "Bash(renga publish:*)",
    "Bash(renga org:*)",
    "Bash(renga hub:*)",
    "Bash(renga serve:*)",
    "Bash(renga recipe run:*)",
    "Bash(renga recipe verify:*)",
    "Bash(renga -*)",
    "Bash(renga recipe -*)",
    "Bash(renga proposal -*)",
];

pub fn settings(path: &Path, command: &str, request: Request) -> Result<SettingsFile> {
    let hooks = json!([{ "type": "command", "command": command, "timeout": 10 }]);
    let at_start = Vec::from_iter((!request.remove).then(|| json!({ "hooks": hooks })));
    let guard = Vec::from_iter(
        (!request.remove && request.guard).then(|| json!({ "matcher": "Edit|Write", "hooks": hooks })),
    );
    let is_our_hook = |group: &Value| {
        let runs_renga = |hook: &Value| {
            let program = hook["command"]
                .as_str()
                .and_then(|command| Some(command.split_once(" hook")?.0.trim_matches('\'')));
            program.is_some_and(|program| Path::new(program).ends_with(SERVER))
        };
        group["hooks"].as_array().is_some_and(|hooks| !hooks.is_empty() && hooks.iter().all(runs_renga))
    };
    let mut file = SettingsFile::read(path)?;
    file.edit(|text| {
        Document::edit(text, |document| {
            document.set_items(["hooks", "SessionStart"], is_our_hook, &at_start)?;
            document.set_items(["hooks", "PreToolUse"], is_our_hook, &guard)?;
            document.set_block(["permissions", "ask"], &ASK_FIRST.map(Value::from), !request.remove)
        })
    })?;
    Ok(file)
}
