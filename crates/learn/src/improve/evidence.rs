//! Evidence from logs: a pointer that says nothing by itself, and that only this machine can open.

use std::path::PathBuf;

use serde::Serialize;

use renga_core::Reader;
use renga_core::queue::{Evidence, LogPointer};
use renga_core::settings::Origin;

use crate::logs::store::Store;
use crate::logs::{LogFormat, Tool, Turn};

/// One piece of a proposal's evidence, for a person to read.
#[derive(Clone, Debug, Default, Serialize)]
pub struct ReadableEvidence {
    /// What a submitter wrote, or where in the logs this is.
    pub title: String,
    #[serde(flatten)]
    pub place: Option<Place>,
    /// What was said and run there.
    pub excerpt: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Place {
    pub origin: Origin,
    pub agent: LogFormat,
    pub path: PathBuf,
    pub line: u64,
}

pub fn open_evidence(reader: &Reader, evidence: &[Evidence]) -> Vec<ReadableEvidence> {
    let has_pointers = evidence.iter().any(|item| matches!(item, Evidence::Log(_)));
    let store = has_pointers.then(|| Store::open(&reader.stash.state_dir(), true).ok()).flatten();
    let open = |item: &Evidence| {
        let Evidence::Log(pointer) = *item else {
            return ReadableEvidence { title: item.to_string(), ..ReadableEvidence::default() };
        };
        let gone = || ReadableEvidence {
            title: format!("a {} log, whose excerpt is no longer kept", pointer.origin),
            ..ReadableEvidence::default()
        };
        store.as_ref().and_then(|store| look_up(store, pointer)).unwrap_or_else(gone)
    };
    evidence.iter().map(open).collect()
}

fn look_up(store: &Store, pointer: LogPointer) -> Option<ReadableEvidence> {
    const MOST_LINES: usize = 14;
    let (conversation, path) = store.conversation(pointer.conversation).ok()??;
    let entries =
        &conversation.entries[conversation.entries.iter().position(|entry| entry.key == pointer.entry)?..];
    let is_new_task = |said: &Turn| matches!(said, Turn::Prompt(text) if super::speech::begins_task(text));
    let task = entries.iter().enumerate().take_while(|(at, entry)| *at == 0 || !is_new_task(&entry.said));
    let describe = |said: &Turn| match said {
        Turn::Prompt(text) => Some(format!("> {text}")),
        Turn::Call(Tool::Shell, command) => Some(format!("$ {command}")),
        Turn::Call(Tool::Edit, file) => Some(format!("edited {file}")),
        Turn::Result(_, false, error) => Some(format!("  failed: {error}")),
        Turn::Skill(name) => Some(format!("used the skill {name}")),
        _ => None,
    };
    let place = Place { origin: pointer.origin, agent: conversation.agent, path, line: entries[0].line };
    Some(ReadableEvidence {
        title: format!("{} log, {}:{}", place.origin, place.path.display(), place.line.max(1)),
        excerpt: task
            .filter_map(|(_, entry)| describe(&entry.said))
            .take(MOST_LINES)
            .map(|line| renga_core::text::one_line(&line))
            .collect(),
        place: Some(place),
    })
}
