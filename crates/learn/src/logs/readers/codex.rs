//! Codex: `sessions/…/rollout-*.jsonl`. Its oldest logs have the items with no envelope.

use super::common::{exited_well, id_by_content, inside};
use crate::logs::json::Json;
use crate::logs::transcript::{Chooser, Transcript};

const INJECTED: [&str; 7] = [
    "# AGENTS.md",
    "<environment_context>",
    "<user_instructions>",
    "<user_shell_command>",
    "<skill>",
    "<turn_aborted>",
    "<subagent_notification>",
];

pub fn read(record: Json, log: &mut Transcript) -> Option<()> {
    // Events repeat the items' text. Only the short one that starts a turn is needed.
    const LONGEST_TURN_START: usize = 1024;
    let [kind, payload, time, id] = record.try_fields(["type", "payload", "timestamp", "id"])?;
    if time.exists() {
        log.set_time(time);
    }
    match kind.word() {
        "session_meta" => {
            let [id, project, source] = payload.fields(["id", "cwd", "source"]);
            // A fork replays its parent's header too, and so goes on under its parent's name.
            log.set_session(id.word());
            log.set_project(&project.text());
            log.state.is_automated |=
                ["exec", "mcp"].contains(&source.word()) || source.get("subagent").exists();
            enter_turn("", log);
        }
        "event_msg" if payload.0.len() > LONGEST_TURN_START => {}
        "event_msg" | "turn_context" => {
            let [event, turn, project] = payload.fields(["type", "turn_id", "cwd"]);
            if ["task_started", ""].contains(&event.word()) && turn.exists() {
                enter_turn(turn.word(), log);
            }
            if kind.word() == "turn_context" {
                log.set_project(&project.text());
            }
        }
        "response_item" => read_item(payload, log),
        "" => log.set_session(id.word()),
        _ if !payload.exists() => read_item(record, log),
        _ => {}
    }
    Some(())
}

fn enter_turn(turn: &str, log: &mut Transcript) {
    if turn.is_empty() || turn != log.state.turn {
        turn.clone_into(&mut log.state.turn);
        log.state.repeats.clear();
    }
}

fn read_item(item: Json, log: &mut Transcript) {
    let [kind, role, content, call, name, arguments, input, output] =
        item.fields(["type", "role", "content", "call_id", "name", "arguments", "input", "output"]);
    match (kind.word(), role.word()) {
        ("message", "user") => read_prompt(content, log),
        ("message", "assistant") => {
            let said = content.prose();
            let id = id_by_content(log, &said);
            log.reply(&id, &said);
        }
        ("function_call" | "custom_tool_call", _) => log.call(call.word(), name.word(), arguments.or(input)),
        ("function_call_output" | "custom_tool_call_output", _) => read_output(call.word(), output, log),
        _ => {}
    }
}

fn read_prompt(content: Json, log: &mut Transcript) {
    let blocks: Vec<_> = content.fields_of_items(["text"]).into_iter().map(|[text]| text.text()).collect();
    let (injected, typed): (Vec<&str>, Vec<&str>) = blocks
        .iter()
        .map(|block| block.trim())
        .partition(|block| INJECTED.iter().any(|start| block.starts_with(start)));
    let said = typed.join("\n");
    let id = id_by_content(log, &said);
    log.prompt(&id, &said);
    for block in injected {
        if block.starts_with("<environment_context>") {
            log.set_project(inside(block, "cwd").unwrap_or_default());
        } else if block.starts_with("<skill>") {
            let folder = inside(block, "path").and_then(|path| path.strip_suffix("/SKILL.md"));
            let id = id_by_content(log, block);
            log.invoke_once(&id, folder.or(inside(block, "name")).unwrap_or_default(), Chooser::Person);
        }
    }
}

fn read_output(call: &str, output: Json, log: &mut Transcript) {
    // Where the output is a string, its header says how the command ended. The rest is seldom needed.
    const HEADER_BYTES: usize = 4096;
    let start = &output.0[..output.0.floor_char_boundary(HEADER_BYTES)];
    let header = start.split("Output:").next().unwrap_or_default();
    if start.starts_with("\"{\\\"output") {
        let end = &output.0[output.0.floor_char_boundary(output.0.len().saturating_sub(200))..];
        log.result(call, exited_well(end, "exit_code\\\":"), || {
            Json(&output.text()).get("output").text().into_owned()
        });
    } else if !header.contains("Process running with") {
        let has_worked = exited_well(header, "exited with code ")
            && exited_well(header, "Exit code: ")
            && !["Script failed", "\"aborted", "\"exec_command failed", "rejected by user"]
                .iter()
                .any(|sign| header.contains(sign));
        log.result(call, has_worked, || output.prose());
    }
}
