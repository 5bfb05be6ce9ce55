//! Gemini CLI: `tmp/PROJECT/chats/session-*.jsonl`, or one `.json` document. A later line may replace
//! or undo an earlier one, so the log is read whole.

use std::collections::HashMap;

use super::common::exited_well;
use crate::logs::json::Json;
use crate::logs::transcript::Transcript;

#[derive(Default)]
struct Messages<'a> {
    in_order: Vec<Json<'a>>,
    places: HashMap<&'a str, usize>,
}

impl<'a> Messages<'a> {
    fn put(&mut self, message: Json<'a>) {
        let place = *self.places.entry(message.get("id").word()).or_insert(self.in_order.len());
        match self.in_order.get_mut(place) {
            Some(earlier) => *earlier = message,
            None => self.in_order.push(message),
        }
    }

    fn rewind_to(&mut self, id: &str) {
        for undone in self.in_order.drain(self.places.get(id).copied().unwrap_or(self.in_order.len())..) {
            self.places.remove(undone.get("id").word());
        }
    }
}

pub fn read<'a>(records: impl Iterator<Item = Json<'a>>, log: &mut Transcript) {
    let mut messages = Messages::default();
    for record in records {
        let [id, session, kind, project, listed, patch, rewind] =
            record.fields(["id", "sessionId", "kind", "projectHash", "messages", "$set", "$rewindTo"]);
        log.set_session(session.word());
        if log.state.project.is_empty() {
            log.set_project(project.word());
        }
        log.state.is_automated |= kind.word() == "subagent";
        listed.or(patch.get("messages")).items().into_iter().for_each(|message| messages.put(message));
        if rewind.exists() {
            messages.rewind_to(rewind.word());
        } else if id.exists() {
            messages.put(record);
        }
    }
    messages.in_order.into_iter().for_each(|message| read_message(message, log));
}

fn read_message(message: Json, log: &mut Transcript) {
    let [id, kind, time, content, calls] =
        message.fields(["id", "type", "timestamp", "content", "toolCalls"]);
    log.set_time(time);
    let parts = content.items().into_iter().filter(|part| !part.get("thought").is_true());
    let said: String = [content.text()].into_iter().chain(parts.map(Json::prose)).collect();
    match kind.word() {
        "user" if said.starts_with("<session_context>") => {
            let listed = said.split_once("Reader Directories:").and_then(|(_, rest)| rest.lines().nth(1));
            log.set_project(listed.unwrap_or_default().trim().trim_start_matches("- "));
        }
        "user" => log.prompt(id.word(), &said),
        "gemini" => log.reply(id.word(), &said),
        _ => {}
    }
    for call in calls.items() {
        let [id, name, arguments, status, result] = call.fields(["id", "name", "args", "status", "result"]);
        log.call(id.word(), name.word(), arguments);
        if let Some(result) = result.items().first() {
            let [output, error] = result.get("functionResponse").get("response").fields(["output", "error"]);
            let has_worked = !error.exists() && !["error", "cancelled"].contains(&status.word());
            log.result(id.word(), has_worked && exited_well(output.0, "\\nExit Code: "), || {
                output.or(error).text().split("\nExit Code: ").next().unwrap_or_default().to_owned()
            });
        }
    }
}
