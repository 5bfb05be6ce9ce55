//! renga's own plain form, for any other agent or a data set. `docs/formats.md` describes it.

use super::common::id_by_content;
use crate::logs::json::Json;
use crate::logs::transcript::Transcript;

pub fn read(record: Json, log: &mut Transcript) -> Option<()> {
    let [session, id, role, text, time, project, automated, tool, command, ok, skill] = record
        .try_fields([
            "session",
            "id",
            "role",
            "text",
            "time",
            "cwd",
            "automated",
            "tool",
            "command",
            "ok",
            "skill",
        ])
        .filter(|[session, ..]| session.exists())?;
    if session.word() != log.state.session {
        log.begin_conversation(session.word());
    }
    log.set_project(&project.text());
    log.set_time(time);
    log.state.is_automated |= automated.is_true();
    let id = if id.exists() { id.word().to_owned() } else { id_by_content(log, record.0) };
    match role.word().to_ascii_lowercase().as_str() {
        "user" => log.prompt(&id, &text.text()),
        "assistant" => log.reply(&id, &text.text()),
        "tool" => {
            let name = match () {
                () if command.exists() => "shell",
                () if skill.exists() => "skill",
                () => tool.word(),
            };
            log.call(&id, name, record);
            if ok.exists() {
                log.result(&id, ok.is_true(), || text.text());
            }
        }
        "system" => {}
        _ => return None,
    }
    Some(())
}
