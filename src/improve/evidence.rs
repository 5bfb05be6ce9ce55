//! Evidence from logs: a pointer that says nothing by itself, and that only this machine can open.

use std::fmt;
use std::path::PathBuf;

use serde::Serialize;

use crate::logs::store::Store;
use crate::logs::{Kind, Origin, Said, Tool};
use crate::queue::event::LOG_EVIDENCE;
use crate::review::Workspace;

/// Composed as `log:ORIGIN:CONVERSATION:ENTRY`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pointer {
    pub origin: Origin,
    pub conversation: i64,
    pub entry: i64,
}

impl fmt::Display for Pointer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{LOG_EVIDENCE}{}:{:x}:{:x}", self.origin, self.conversation, self.entry)
    }
}

impl Pointer {
    pub fn parse(evidence: &str) -> Option<Self> {
        let [origin, conversation, entry] =
            evidence.strip_prefix(LOG_EVIDENCE)?.split(':').collect::<Vec<_>>()[..]
        else {
            return None;
        };
        let number = |digits| u64::from_str_radix(digits, 16).ok().map(u64::cast_signed);
        Some(Self {
            origin: clap::ValueEnum::from_str(origin, false).ok()?,
            conversation: number(conversation)?,
            entry: number(entry)?,
        })
    }
}

/// One piece of a proposal's evidence, for a person to read.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Evidence {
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
    pub agent: Kind,
    pub path: PathBuf,
    pub line: u64,
}

impl Workspace {
    pub fn open_evidence(&self, evidence: &[String]) -> Vec<Evidence> {
        let has_pointers = evidence.iter().any(|item| item.starts_with(LOG_EVIDENCE));
        let store = has_pointers.then(|| Store::open(&self.stash.state_dir(), true).ok()).flatten();
        let open = |item: &String| {
            let Some(pointer) = Pointer::parse(item) else {
                return Evidence { title: item.clone(), ..Evidence::default() };
            };
            let gone = || Evidence {
                title: format!("a {} log, whose excerpt is no longer kept", pointer.origin),
                ..Evidence::default()
            };
            store.as_ref().and_then(|store| look_up(store, pointer)).unwrap_or_else(gone)
        };
        evidence.iter().map(open).collect()
    }
}

fn look_up(store: &Store, pointer: Pointer) -> Option<Evidence> {
    const MOST_LINES: usize = 14;
    let (conversation, path) = store.conversation(pointer.conversation).ok()??;
    let entries =
        &conversation.entries[conversation.entries.iter().position(|entry| entry.key == pointer.entry)?..];
    let is_new_task = |said: &Said| matches!(said, Said::Prompt(text) if super::speech::begins_task(text));
    let task = entries.iter().enumerate().take_while(|(at, entry)| *at == 0 || !is_new_task(&entry.said));
    let describe = |said: &Said| match said {
        Said::Prompt(text) => Some(format!("> {text}")),
        Said::Call(Tool::Shell, command) => Some(format!("$ {command}")),
        Said::Call(Tool::Edit, file) => Some(format!("edited {file}")),
        Said::Result(_, false, error) => Some(format!("  failed: {error}")),
        Said::Skill(name) => Some(format!("used the skill {name}")),
        _ => None,
    };
    let place = Place { origin: pointer.origin, agent: conversation.agent, path, line: entries[0].line };
    Some(Evidence {
        title: format!("{} log, {}:{}", place.origin, place.path.display(), place.line.max(1)),
        excerpt: task
            .filter_map(|(_, entry)| describe(&entry.said))
            .take(MOST_LINES)
            .map(|line| crate::base::text::one_line(&line))
            .collect(),
        place: Some(place),
    })
}
