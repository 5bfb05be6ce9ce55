//! Claude Code: `projects/PROJECT/SESSION.jsonl`, and its sub-agents' logs.

use super::common::{base_directory, inside};
use crate::logs::json::Json;
use crate::logs::transcript::{Chooser, Transcript};

/// Text in the user's role that no person typed.
const INJECTED: [&str; 5] =
    ["<command-", "<local-command-", "<task-notification>", "<bash-", "[Request interrupted"];
const WRAPPERS: [&str; 3] = ["system-reminder", "ide_opened_file", "ide_selection"];

pub fn read(record: Json, log: &mut Transcript) -> Option<()> {
    let [kind, id, session, fork, project, time, message, attachment, sidechain, meta, summary, entrypoint] =
        record.try_fields([
            "type",
            "uuid",
            "sessionId",
            "forkedFrom",
            "cwd",
            "timestamp",
            "message",
            "attachment",
            "isSidechain",
            "isMeta",
            "isCompactSummary",
            "entrypoint",
        ])?;
    log.set_session(fork.get("sessionId").or(session).word());
    log.set_project(&project.text());
    log.set_time(time);
    // `sdk-cli` is `claude -p`.
    log.state.is_automated = sidechain.is_true() || entrypoint.word().starts_with("sdk");
    let (id, [content, model]) = (id.word(), message.fields(["content", "model"]));
    match kind.word() {
        "assistant" if model.word() != "<synthetic>" => {
            log.state.typed = None;
            read_reply(id, content, log);
        }
        // A skill's text follows its command in such a record, and no built-in's output does.
        "user" if meta.is_true() => {
            let said = content.prose();
            if let Some((id, name)) = log.state.typed.take().filter(|_| !said.starts_with("<local-command-"))
            {
                log.invoke(&id, &name, Chooser::Person);
            }
            base_directory(&said).into_iter().for_each(|folder| log.locate(folder));
        }
        "user" => {
            let said = read_results(content, log);
            if !sidechain.is_true() && !summary.is_true() {
                read_prompt(id, &said, log);
            }
        }
        "attachment" if !sidechain.is_true() && attachment.0.contains("queued_command") => {
            let [kind, prompt] = attachment.fields(["type", "prompt"]);
            if kind.word() == "queued_command" {
                read_prompt(id, &prompt.prose(), log);
            }
        }
        _ => {}
    }
    Some(())
}

fn read_reply(id: &str, content: Json, log: &mut Transcript) {
    let mut said = content.text().into_owned();
    let mut calls = Vec::new();
    for [kind, text, call, name, input] in content.fields_of_items(["type", "text", "id", "name", "input"]) {
        match kind.word() {
            "text" => said.extend([&text.text(), "\n"]),
            "tool_use" => calls.push((call, name, input)),
            _ => {}
        }
    }
    log.reply(id, &said);
    calls.into_iter().for_each(|(call, name, input)| log.call(call.word(), name.word(), input));
}

/// Returns the text that came with them.
fn read_results(content: Json, log: &mut Transcript) -> String {
    let mut said = content.text().into_owned();
    for [kind, text, call, output, is_error] in
        content.fields_of_items(["type", "text", "tool_use_id", "content", "is_error"])
    {
        match kind.word() {
            "text" => said.extend([&text.text(), "\n"]),
            "tool_result" => log.result(call.word(), !is_error.is_true(), || output.prose()),
            _ => {}
        }
    }
    said
}

fn read_prompt(id: &str, said: &str, log: &mut Transcript) {
    let said = WRAPPERS.iter().fold(said.to_owned(), |said, tag| without(said, tag));
    let said = said.trim();
    if said.is_empty() {
        return;
    }
    let command = inside(said, "command-name").filter(|_| said.starts_with("<command-"));
    log.state.typed = command.map(|name| (id.to_owned(), name.trim_start_matches('/').to_owned()));
    if command.is_some() {
        log.begin_turn();
    } else if !INJECTED.iter().any(|start| said.starts_with(start)) {
        log.prompt(id, said);
    }
}

fn without(text: String, tag: &str) -> String {
    if !text.contains(tag) {
        return text;
    }
    let (open, close) = (format!("<{tag}>"), format!("</{tag}>"));
    let mut pieces = text.split(&open);
    let first = pieces.next().unwrap_or_default();
    [first]
        .into_iter()
        .chain(pieces.map(|piece| piece.split_once(&close).map_or("", |(_, rest)| rest)))
        .collect()
}
