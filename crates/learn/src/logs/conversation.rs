//! What every agent's log is read into.

use serde::{Deserialize, Serialize};

use renga_core::settings::Origin;

/// The format of a log.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum LogFormat {
    Claude,
    Codex,
    Copilot,
    Vscode,
    Gemini,
    Opencode,
    Plain,
}

renga_core::display_as_serialized!(LogFormat);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Conversation {
    pub agent: LogFormat,
    pub session: String,
    pub origin: Origin,
    /// The folder that the agent worked in; empty if the log does not say.
    pub project: String,
    /// A script or another agent gave the prompts, not a person.
    pub is_automated: bool,
    pub entries: Vec<Entry>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    /// The same for every copy of a record, in a resumed or forked conversation too.
    pub key: i64,
    /// In the log's file; 0 where that is not read by lines.
    pub line: u64,
    #[serde(flatten)]
    pub said: Turn,
}

/// Each text is cut short, and has no secret.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Turn {
    Prompt(String),
    Reply(String),
    /// A command, or the file or the name of any other tool.
    Call(Tool, String),
    /// Whether the call with this key worked, and if not, the end of what it printed.
    Result(i64, bool, String),
    Skill(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Tool {
    Shell,
    Edit,
    /// It brings in a page from outside.
    Fetch,
    Other,
}
