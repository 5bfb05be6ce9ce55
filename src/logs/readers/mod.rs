//! One reader for each agent. A reader knows its log's shapes, and no rule of renga's.

mod claude;
mod codex;
mod copilot;
pub mod gemini;
pub mod opencode;
mod plain;
pub mod tools;
pub mod vscode;

use super::Kind;
use super::json::Json;
use super::transcript::Transcript;

/// The kind of log that has such a record, if only one does.
pub fn recognise(record: Json) -> Option<Kind> {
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
        "user" | "assistant" if message.exists() => Kind::Claude,
        dotted if dotted.contains('.') && data.exists() => Kind::Copilot,
        "session_meta" | "response_item" | "turn_context" | "event_msg" if payload.exists() => Kind::Codex,
        "" if old_codex.exists() || !instructions.0.is_empty() => Kind::Codex,
        "" if requests.exists() || patch.get("requests").exists() => Kind::Vscode,
        "" if project.exists() || (session.exists() && messages.exists()) => Kind::Gemini,
        "gemini" => Kind::Gemini,
        "user" if record.get("content").exists() && record.get("id").exists() => Kind::Gemini,
        _ if role.exists() && record.get("session").exists() => Kind::Plain,
        _ => return None,
    })
}

/// Reads one line of a log that is only ever appended to. `None` if it is not a JSON object.
pub fn read_record(record: Json, log: &mut Transcript) -> Option<()> {
    match log.state.kind {
        Some(Kind::Claude) => claude::read(record, log),
        Some(Kind::Codex) => codex::read(record, log),
        Some(Kind::Copilot) => copilot::read(record, log),
        Some(Kind::Plain) => plain::read(record, log),
        _ => record.try_fields([]).map(drop),
    }
}

/// What is between `<tag>` and `</tag>`.
fn inside<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    Some(text.split_once(&format!("<{tag}>"))?.1.split_once(&format!("</{tag}>"))?.0.trim())
}

/// Whether the exit code after `label`, if there is one, is zero.
fn exited_well(output: &str, label: &str) -> bool {
    output.rsplit_once(label).is_none_or(|(_, code)| code.starts_with('0'))
}

/// An id for a record that has none. Unlike its place in the file, this outlives a rewrite.
fn id_by_content(log: &mut Transcript, text: &str) -> String {
    const MOST_REMEMBERED: usize = 4096;
    let (hash, repeats) = (crc32fast::hash(text.as_bytes()), &mut log.state.repeats);
    if repeats.len() >= MOST_REMEMBERED {
        repeats.clear();
    }
    let count = repeats.entry(hash).and_modify(|count| *count += 1).or_default();
    format!("{}#{hash:08x}.{count}", log.state.turn)
}
