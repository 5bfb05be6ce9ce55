//! One reader for each agent. A reader knows its log's shapes, and no rule of renga's.

mod claude;
mod codex;
mod common;
mod copilot;
pub(crate) mod gemini;
pub(crate) mod opencode;
mod plain;
pub(crate) mod tools;
pub(crate) mod vscode;

use super::LogFormat;
use super::json::Json;
use super::transcript::Transcript;

/// The kind of log that has such a record, if only one does.
pub(crate) fn recognise(record: Json) -> Option<LogFormat> {
    let [
        kind,
        payload,
        data,
        message,
        role,
        requests,
        patch,
        old_codex,
        instructions,
        project,
        messages,
        session,
    ] = record.fields([
        "type",
        "payload",
        "data",
        "message",
        "role",
        "requests",
        "v",
        "record_type",
        "instructions",
        "projectHash",
        "messages",
        "sessionId",
    ]);
    Some(match kind.word() {
        "user" | "assistant" if message.exists() => LogFormat::Claude,
        dotted if dotted.contains('.') && data.exists() => LogFormat::Copilot,
        "session_meta" | "response_item" | "turn_context" | "event_msg" if payload.exists() => {
            LogFormat::Codex
        }
        "" if old_codex.exists() || !instructions.0.is_empty() => LogFormat::Codex,
        "" if requests.exists() || patch.get("requests").exists() => LogFormat::Vscode,
        "" if project.exists() || (session.exists() && messages.exists()) => LogFormat::Gemini,
        "gemini" => LogFormat::Gemini,
        "user" if record.get("content").exists() && record.get("id").exists() => LogFormat::Gemini,
        _ if role.exists() && record.get("session").exists() => LogFormat::Plain,
        _ => return None,
    })
}

/// Reads one line of a log that is only ever appended to. `None` if it is not a JSON object.
pub(crate) fn read_record(record: Json, log: &mut Transcript) -> Option<()> {
    match log.state.kind {
        Some(LogFormat::Claude) => claude::read(record, log),
        Some(LogFormat::Codex) => codex::read(record, log),
        Some(LogFormat::Copilot) => copilot::read(record, log),
        Some(LogFormat::Plain) => plain::read(record, log),
        _ => record.try_fields([]).map(drop),
    }
}
