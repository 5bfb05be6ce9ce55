//! The command by which an agent starts renga, as a server or as a hook.

use std::path::Path;

use serde_json::Value;

use renga_core::Agent;
use renga_core::text::shell_word;

pub(crate) const PROGRAM: &str = "renga";

#[derive(Clone, PartialEq, Eq)]
pub struct Launch {
    pub program: String,
    /// Left out where renga finds the stash by itself.
    pub stash: Option<String>,
}

impl Launch {
    pub(crate) fn server_args(&self, agent: Agent) -> Vec<String> {
        let words = ["mcp"].into_iter().chain(self.pin()).chain(["--generator"]).map(str::to_owned);
        words.chain([agent.to_string()]).collect()
    }

    pub(crate) fn hook_command(&self) -> String {
        [&self.program, "hook"].into_iter().chain(self.pin()).map(shell_word).collect::<Vec<_>>().join(" ")
    }

    fn pin(&self) -> impl Iterator<Item = &str> {
        self.stash.iter().flat_map(|stash| ["--stash", stash])
    }

    /// Parses an MCP server entry. Returns `None` unless its arguments are ones that `connect` writes.
    pub(crate) fn of_server(entry: &Value, agent: Agent) -> Option<Self> {
        let parts = [&entry["command"], entry.get("args").unwrap_or(&Value::Array(Vec::new()))]
            .map(|part| part.as_array().cloned().unwrap_or_else(|| vec![part.clone()]));
        let words: Vec<String> = serde_json::from_value(parts.concat().into()).ok()?;
        Self::of_words(&words).filter(|launch| launch.server_args(agent) == words[1..])
    }

    /// Parses a hook's command. Returns `None` unless it is exactly one that `connect` writes.
    pub(crate) fn of_hook(command: &str) -> Option<Self> {
        let launch = Self::of_words(&shlex::split(command)?)?;
        (launch.hook_command() == command && Path::new(&launch.program).ends_with(PROGRAM)).then_some(launch)
    }

    fn of_words(words: &[String]) -> Option<Self> {
        let stash = words.get(3).filter(|_| words[2] == "--stash").cloned();
        Some(Self { program: words.first()?.clone(), stash })
    }
}
