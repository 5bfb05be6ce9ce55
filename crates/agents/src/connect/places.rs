//! Where each agent keeps its MCP servers.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use renga_core::{Agent, Environment};

use super::launch::Launch;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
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

/// The files that hold `agent`'s servers, each with the entry that starts renga as `launch` says.
pub(crate) fn registrations(
    env: &Environment,
    agent: Agent,
    project: Option<&Path>,
    launch: &Launch,
) -> Vec<Registration> {
    let (folder, command, args) =
        (agent.folder(env, project), launch.program.as_str(), &launch.server_args(agent));
    let plain = json!({ "command": command, "args": args });
    let stdio = json!({ "type": "stdio", "command": command, "args": args });
    let one = |file, servers, entry| vec![Registration { file, servers, entry }];
    match agent {
        Agent::Claude => {
            let file = project.map_or_else(
                || env.dir("CLAUDE_CONFIG_DIR", "").join(".claude.json"),
                |project| project.join(".mcp.json"),
            );
            one(file, "mcpServers", plain)
        }
        Agent::Codex => one(folder.join("config.toml"), "mcp_servers", plain),
        Agent::Gemini => one(folder.join("settings.json"), "mcpServers", plain),
        Agent::Cursor => one(folder.join("mcp.json"), "mcpServers", plain),
        // The CLI has only a file for the user, and VS Code is given one for the project.
        Agent::Copilot => {
            let entry = json!({ "type": "stdio", "command": command, "args": args, "tools": ["*"] });
            let mut files = one(agent.home(env).join("mcp-config.json"), "mcpServers", entry);
            files.extend(project.map(|project| Registration {
                file: project.join(".vscode/mcp.json"),
                servers: "servers",
                entry: stdio,
            }));
            files
        }
        Agent::Opencode => {
            let commented = project.map_or(folder, Path::to_owned).join("opencode.jsonc");
            let file = if commented.exists() { commented } else { commented.with_extension("json") };
            let command: Vec<&str> = [command].into_iter().chain(args.iter().map(String::as_str)).collect();
            one(file, "mcp", json!({ "type": "local", "command": command, "enabled": true }))
        }
    }
}
