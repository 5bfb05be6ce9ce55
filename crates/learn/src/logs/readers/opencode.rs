//! OpenCode: a session's messages, each with its parts, from its database or its older folders.

use crate::logs::json::Json;
use crate::logs::transcript::Transcript;

/// `parts` gives each one's JSON.
pub(crate) fn read_message(
    id: &str,
    message: Json,
    parts: impl Iterator<Item = String>,
    log: &mut Transcript,
) {
    let [role, time, path] = message.fields(["role", "time", "path"]);
    log.set_time(time.get("created"));
    if log.state.project.is_empty() {
        log.set_project(&path.get("cwd").or(path).text());
    }
    let mut said = String::new();
    for part in parts {
        let Some([kind, text, synthetic, tool, call, state]) =
            Json(part.trim()).try_fields(["type", "text", "synthetic", "tool", "callID", "state"])
        else {
            log.harvest.skipped_lines += 1;
            continue;
        };
        match kind.word() {
            "text" if !synthetic.is_true() => said.extend([&text.text(), "\n"]),
            "tool" => {
                let [status, input, output, error, metadata] =
                    state.fields(["status", "input", "output", "error", "metadata"]);
                log.call(call.word(), tool.word(), input);
                if tool.word() == "skill" {
                    super::common::base_directory(&output.text())
                        .into_iter()
                        .for_each(|folder| log.locate(folder));
                }
                if ["completed", "error"].contains(&status.word()) {
                    let has_worked =
                        status.word() == "completed" && metadata.get("exit").number().unwrap_or(0) == 0;
                    log.result(call.word(), has_worked, || error.or(output).text());
                }
            }
            _ => {}
        }
    }
    match role.word() {
        "user" => log.prompt(id, &said),
        "assistant" => log.reply(id, &said),
        _ => {}
    }
}
