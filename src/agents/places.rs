//! Where each agent keeps its MCP servers and its skills.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::launch::Launch;
use crate::base::text::display_as_serialized;
use crate::config::{home_dir, xdg_dir};

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Agent {
    Claude,
    Codex,
    Copilot,
    Gemini,
    Cursor,
    Opencode,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Scope {
    /// The repository that holds the stash
    Project,
    /// Every project of this user
    User,
}

/// One file's entry for renga's server: the key that holds the servers, and the entry itself.
pub struct Registration {
    pub file: PathBuf,
    pub servers: &'static str,
    pub entry: Value,
}

display_as_serialized!(Agent);

impl Agent {
    /// The agent's own folder, in `project` or else for the user.
    pub(super) fn folder(self, project: Option<&Path>) -> PathBuf {
        match (self, project) {
            (Self::Copilot, Some(project)) => project.join(".github"),
            (_, Some(project)) => project.join(format!(".{self}")),
            (Self::Claude, None) => xdg_dir("CLAUDE_CONFIG_DIR", ".claude"),
            (Self::Codex, None) => xdg_dir("CODEX_HOME", ".codex"),
            (Self::Copilot, None) => xdg_dir("COPILOT_HOME", ".copilot"),
            (Self::Opencode, None) => xdg_dir("XDG_CONFIG_HOME", ".config").join("opencode"),
            (Self::Gemini | Self::Cursor, None) => home_dir().join(format!(".{self}")),
        }
    }

    /// The folders whose `skills/` the agent reads, the one to add a skill to first.
    pub(super) fn skill_homes(self, project: Option<&Path>) -> Vec<PathBuf> {
        let base = project.map_or_else(home_dir, Path::to_owned);
        let (own, shared, claude) = (self.folder(project), base.join(".agents"), base.join(".claude"));
        match self {
            Self::Claude => vec![own],
            Self::Codex => vec![shared, own],
            Self::Gemini => vec![own, shared],
            Self::Copilot if project.is_none() => vec![own, shared],
            Self::Copilot | Self::Cursor | Self::Opencode => vec![own, shared, claude],
        }
    }

    pub(super) fn registrations(self, project: Option<&Path>, launch: &Launch) -> Vec<Registration> {
        let (folder, command, args) =
            (self.folder(project), launch.program.as_str(), &launch.server_args(self));
        let plain = json!({ "command": command, "args": args });
        let stdio = json!({ "type": "stdio", "command": command, "args": args });
        let one = |file, servers, entry| vec![Registration { file, servers, entry }];
        match self {
            Self::Claude => {
                let file = project.map_or_else(
                    || xdg_dir("CLAUDE_CONFIG_DIR", "").join(".claude.json"),
                    |project| project.join(".mcp.json"),
                );
                one(file, "mcpServers", plain)
            }
            Self::Codex => one(folder.join("config.toml"), "mcp_servers", plain),
            Self::Gemini => one(folder.join("settings.json"), "mcpServers", plain),
            Self::Cursor => one(folder.join("mcp.json"), "mcpServers", plain),
            // The CLI has only a file for the user, and VS Code is given one for the project.
            Self::Copilot => {
                let entry = json!({ "type": "stdio", "command": command, "args": args, "tools": ["*"] });
                let mut files = one(self.folder(None).join("mcp-config.json"), "mcpServers", entry);
                files.extend(project.map(|project| Registration {
                    file: project.join(".vscode/mcp.json"),
                    servers: "servers",
                    entry: stdio,
                }));
                files
            }
            Self::Opencode => {
                let commented = project.map_or(folder, Path::to_owned).join("opencode.jsonc");
                let file = if commented.exists() { commented } else { commented.with_extension("json") };
                let command: Vec<&str> =
                    [command].into_iter().chain(args.iter().map(String::as_str)).collect();
                one(file, "mcp", json!({ "type": "local", "command": command, "enabled": true }))
            }
        }
    }
}
