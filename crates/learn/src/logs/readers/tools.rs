//! What a tool call does, under the names that the agents give their tools.

use std::borrow::Cow;

use crate::logs::Tool;
use crate::logs::json::Json;

const SHELLS: [&str; 7] =
    ["bash", "shell", "shell_command", "exec_command", "run_shell_command", "run_in_terminal", "exec"];
const EDIT_WORDS: [&str; 6] = ["edit", "write_file", "replace", "patch", "create_file", "createfile"];
const FETCH_WORDS: [&str; 4] = ["fetch", "web", "browser", "mcp"];

pub(crate) fn skill_invoked<'a>(tool: &str, arguments: Json<'a>) -> Option<Cow<'a, str>> {
    matches!(tool, "Skill" | "skill" | "activate_skill").then(|| {
        let [skill, name, command] = arguments.fields(["skill", "name", "command"]);
        skill.or(name).or(command).text()
    })
}

/// The kind of tool, and the command, the file or else the tool's name.
pub fn describe(name: &str, arguments: Json) -> (Tool, String) {
    let folded = name.to_ascii_lowercase();
    let has = |words: &[&str]| words.iter().any(|word| folded.contains(word));
    // Some agents put the arguments' JSON inside a string.
    let unwrapped = arguments.0.starts_with('"').then(|| arguments.text());
    let arguments = unwrapped.as_deref().map_or(arguments, Json);
    if SHELLS.contains(&folded.as_str()) {
        return command(arguments).map_or((Tool::Other, name.to_owned()), |command| (Tool::Shell, command));
    }
    if has(&EDIT_WORDS) || ["write", "create"].contains(&folded.as_str()) {
        let [snake, camel, path] = arguments.fields(["file_path", "filePath", "path"]);
        return (Tool::Edit, snake.or(camel).or(path).text().into_owned());
    }
    (if has(&FETCH_WORDS) { Tool::Fetch } else { Tool::Other }, name.to_owned())
}

fn command(arguments: Json) -> Option<String> {
    let Some([command, short]) = arguments.try_fields(["command", "cmd"]) else {
        // Codex's `exec` takes JavaScript, which is understood only where it runs one command.
        let [_, rest] = arguments.0.split("exec_command(").collect::<Vec<_>>()[..] else {
            return None;
        };
        let value = rest.split_once("cmd")?.1.trim_start_matches(['"', ':', ' ']);
        let literal = &rest[rest.len() - value.len() - 1..];
        return serde_json::Deserializer::from_str(literal).into_iter().next()?.ok();
    };
    let words: Vec<Cow<str>> = command.items().into_iter().map(Json::text).collect();
    match words.as_slice() {
        [] => Some(command.or(short).text().into_owned()).filter(|command| !command.is_empty()),
        [_, flag, script] if ["-c", "-lc"].contains(&&**flag) => Some(script.to_string()),
        _ => shlex::try_join(words.iter().map(|word| &**word)).ok(),
    }
}

/// The folders of the skills whose main file `command` prints.
pub(crate) fn skills_read(command: &str) -> impl Iterator<Item = &str> {
    let parts = command.contains("/SKILL.md").then(|| command.split(['&', ';', '|', '\n']));
    let prints = |part: &&str| {
        let mut words = part.split_whitespace();
        words.next().is_some_and(|program| ["cat", "sed", "head", "nl", "bat"].contains(&program))
            && !words.any(|word| word.starts_with("-i") || word.starts_with('>'))
    };
    let files = parts.into_iter().flatten().filter(prints).flat_map(str::split_whitespace);
    let folders = files.filter_map(|file| file.trim_matches(['"', '\'']).strip_suffix("/SKILL.md"));
    folders.filter(|folder| !folder.contains(['*', '{']))
}
