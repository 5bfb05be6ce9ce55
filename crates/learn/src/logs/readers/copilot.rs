//! Copilot CLI: `session-state/ID/events.jsonl`. VS Code's transcripts have the same events.

use super::common::exited_well;
use crate::logs::json::Json;
use crate::logs::transcript::{Chooser, Transcript};

pub fn read(record: Json, log: &mut Transcript) -> Option<()> {
    let [kind, data, id, time, sub_agent] =
        record.try_fields(["type", "data", "id", "timestamp", "agentId"])?;
    log.set_time(time);
    match kind.word() {
        "session.start" | "session.resume" => {
            let [session, context] = data.fields(["sessionId", "context"]);
            log.set_session(session.word());
            log.set_project(&context.get("cwd").text());
        }
        "user.message" => {
            let [content, source, autopilot] = data.fields(["content", "source", "isAutopilotContinuation"]);
            let is_injected = ["agent-", "skill-"].iter().any(|start| source.word().starts_with(start));
            if !is_injected && !autopilot.is_true() && !sub_agent.exists() {
                log.prompt(id.word(), &content.text());
            }
        }
        "assistant.message" => log.reply(id.word(), &data.get("content").text()),
        "tool.execution_start" => {
            let [call, name, arguments] = data.fields(["toolCallId", "toolName", "arguments"]);
            log.call(call.word(), name.word(), arguments);
        }
        "tool.execution_complete" => {
            let [call, success, result, error] = data.fields(["toolCallId", "success", "result", "error"]);
            let output = result.get("content").or(error.get("message"));
            // `success` says only that the tool ran.
            let end = &output.0[output.0.floor_char_boundary(output.0.len().saturating_sub(60))..];
            log.result(call.word(), !success.is_false() && exited_well(end, " with exit code "), || {
                let output = output.text();
                output.rsplit_once("\n<").map_or(&*output, |(printed, _)| printed).to_owned()
            });
        }
        "skill.invoked" => {
            let [name, path, trigger] = data.fields(["name", "path", "trigger"]);
            // It follows the call of the tool `skill`, where there was one.
            if trigger.word() != "context-load" {
                let chooser = if trigger.word() == "user-invoked" { Chooser::Person } else { Chooser::Agent };
                log.invoke_once(id.word(), &name.text(), chooser);
                if path.exists() {
                    log.locate(&path.text());
                }
            }
        }
        _ => {}
    }
    Some(())
}
