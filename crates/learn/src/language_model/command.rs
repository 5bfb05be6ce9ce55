//! Models behind a command: an agent's CLI with its tools off, or any program that reads a prompt.

use std::fmt;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use serde_json::Value;

use renga_core::settings::Model;
use renga_core::system::process;

use super::failure::Failure;
use super::prompt::Prompt;
use super::schema;

/// These flags, like [`CODEX_FLAGS`], turn off tools and session logs, so renga never learns from
/// its own call.
const CLAUDE_FLAGS: [&str; 8] = [
    "-p",
    "--output-format=json",
    "--tools",
    "",
    "--strict-mcp-config",
    "--disable-slash-commands",
    "--safe-mode",
    "--no-session-persistence",
];
const CODEX_FLAGS: [&str; 12] = [
    "exec",
    "--ephemeral",
    "--skip-git-repo-check",
    "--ignore-user-config",
    "-s",
    "read-only",
    "-c",
    "features.shell_tool=false",
    "-c",
    "features.unified_exec=false",
    "-c",
    "web_search=\"disabled\"",
];

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Claude,
    Codex,
    Other,
}

pub struct Program {
    kind: Kind,
    program: String,
    args: Vec<String>,
}

impl Program {
    pub fn of(model: &Model) -> Result<Self, String> {
        let program = model.command.clone().or(model.agent.clone()).unwrap_or_default();
        let named = model.agent.as_deref().or(Path::new(&program).file_name().and_then(|name| name.to_str()));
        let kind = match named {
            Some("claude") => Kind::Claude,
            Some("codex") => Kind::Codex,
            _ if model.agent.is_none() => Kind::Other,
            _ => {
                return Err(
                    "is an agent whose tools renga cannot turn off. Use claude or codex; or leave out \
                            `agent`, and give a `command` whose `args` turn them off"
                        .to_owned(),
                );
            }
        };
        let mut args = model.args.clone();
        if kind != Kind::Other {
            args.retain(|arg| !["-p", "--print", "exec"].contains(&arg.as_str()));
            args.extend(model.name.iter().flat_map(|name| ["--model".to_owned(), name.clone()]));
        }
        Ok(Self { kind, program, args })
    }

    pub fn complete(&self, prompt: &Prompt, timeout: Duration) -> Result<String, Failure> {
        let failed = |error: std::io::Error| Failure::Other(format!("cannot run it: {error}"));
        // Run in an empty folder, so that the agent finds no project files or instructions.
        let folder = tempfile::tempdir().map_err(failed)?;
        let schema = schema::without_bounds(&prompt.schema).to_string();
        let mut command = Command::new(&self.program);
        match self.kind {
            Kind::Claude => command.args(CLAUDE_FLAGS).args(["--json-schema", &schema]).args(&self.args),
            Kind::Codex => {
                std::fs::write(folder.path().join("schema.json"), &schema).map_err(failed)?;
                command.args(CODEX_FLAGS).args(["--output-schema", "schema.json"]).args(&self.args).arg("-")
            }
            Kind::Other => command.args(&self.args),
        };
        let input = format!(
            "{}\n\nThe JSON must fit this schema:\n{schema}\n\n{}\n",
            prompt.instructions, prompt.input
        );
        let finished =
            process::run(command.current_dir(&folder), input.as_bytes(), timeout).map_err(failed)?;
        let status = finished.status.ok_or(Failure::TimedOut)?;
        match serde_json::from_str::<Value>(&finished.stdout) {
            Ok(result) if self.kind == Kind::Claude => claude_answer(&result, status.success()),
            _ if status.success() => Ok(finished.stdout),
            _ => {
                let last_lines =
                    [&finished.stdout, &finished.stderr].map(|said| said.trim_end().lines().last());
                Err(Failure::Other(format!(
                    "{status}: {}",
                    last_lines.map(Option::unwrap_or_default).join(" ")
                )))
            }
        }
    }
}

fn claude_answer(result: &Value, has_succeeded: bool) -> Result<String, Failure> {
    let said =
        result["result"].as_str().or(result["subtype"].as_str()).unwrap_or("it gave no answer").to_owned();
    match (result["stop_reason"].as_str(), &result["structured_output"]) {
        (Some("max_tokens"), _) => Err(Failure::CutOff),
        (Some("refusal"), _) => Err(Failure::Refused(said)),
        (_, answer @ Value::Object(_)) if has_succeeded && result["subtype"] == "success" => {
            Ok(answer.to_string())
        }
        _ => Err(Failure::Other(said)),
    }
}

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the command {}", self.program)
    }
}
