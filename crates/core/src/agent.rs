//! The coding agents that renga knows, and where each keeps its files.

use std::path::{Path, PathBuf};

use crate::settings::Environment;

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    serde::Serialize,
    strum::Display,
    strum::EnumString,
    strum::VariantArray,
    strum::VariantNames,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Agent {
    Claude,
    Codex,
    Copilot,
    Gemini,
    Cursor,
    Opencode,
}

impl Agent {
    pub const ALL: &[Self] = <Self as strum::VariantArray>::VARIANTS;

    /// The folder that holds the user's settings for this agent, and usually its credentials and logs.
    pub fn home(self, env: &Environment) -> PathBuf {
        match self {
            Self::Claude => env.dir("CLAUDE_CONFIG_DIR", ".claude"),
            Self::Codex => env.dir("CODEX_HOME", ".codex"),
            Self::Copilot => env.dir("COPILOT_HOME", ".copilot"),
            Self::Opencode => env.config_home().join("opencode"),
            Self::Gemini => env.dir("GEMINI_CLI_HOME", "").join(".gemini"),
            Self::Cursor => env.home.join(".cursor"),
        }
    }

    /// The agent's folder in `project`, or its home folder if there is no project.
    pub fn folder(self, env: &Environment, project: Option<&Path>) -> PathBuf {
        match (self, project) {
            (_, None) => self.home(env),
            (_, Some(project)) => project.join(self.folder_name(true)),
        }
    }

    /// The usual name of that folder.
    pub fn folder_name(self, is_in_project: bool) -> &'static str {
        match self {
            Self::Claude => ".claude",
            Self::Codex => ".codex",
            Self::Copilot if is_in_project => ".github",
            Self::Copilot => ".copilot",
            Self::Gemini => ".gemini",
            Self::Cursor => ".cursor",
            Self::Opencode => ".opencode",
        }
    }

    /// The instruction files that the agent reads in a project's folder, or for the user. It reads the
    /// second set only if none of the first exists.
    pub fn instruction_files(self, env: &Environment, project: Option<&Path>) -> [Vec<PathBuf>; 2] {
        let (first, second): (&[&str], &[&str]) = match (self, project) {
            (Self::Claude, Some(_)) => {
                (&["CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"], &["AGENTS.md"])
            }
            (Self::Claude, None) => (&["CLAUDE.md"], &[]),
            (Self::Codex, _) => (&["AGENTS.override.md"], &["AGENTS.md"]),
            (Self::Gemini, _) => (&["GEMINI.md"], &[]),
            (Self::Copilot, Some(_)) => {
                (&[".github/copilot-instructions.md", "AGENTS.md", "CLAUDE.md", "GEMINI.md"], &[])
            }
            (Self::Copilot, None) => (&["copilot-instructions.md"], &[]),
            (Self::Cursor, Some(_)) => (&["AGENTS.md", ".cursorrules"], &[]),
            (Self::Cursor, None) => (&[], &[]),
            (Self::Opencode, Some(_)) => (&["AGENTS.md"], &["CLAUDE.md"]),
            (Self::Opencode, None) => {
                return [vec![self.home(env).join("AGENTS.md")], vec![env.home.join(".claude/CLAUDE.md")]];
            }
        };
        let dir = project.map_or_else(|| self.home(env), Path::to_owned);
        [first, second].map(|names| names.iter().map(|name| dir.join(name)).collect())
    }

    /// Whether it reads the files that an instruction file names by `@path`.
    pub fn follows_imports(self) -> bool {
        matches!(self, Self::Claude | Self::Gemini | Self::Copilot)
    }

    /// How many folders deep it looks for skills.
    pub fn skill_depth(self) -> usize {
        match self {
            Self::Claude | Self::Gemini => 1,
            Self::Codex => 6,
            Self::Copilot | Self::Cursor | Self::Opencode => usize::MAX,
        }
    }

    /// The folders whose `skills/` the agent reads. A new skill goes in the first.
    pub fn skill_homes(self, env: &Environment, project: Option<&Path>) -> Vec<PathBuf> {
        let base = project.unwrap_or(&env.home);
        let (own, shared, claude) = (self.folder(env, project), base.join(".agents"), base.join(".claude"));
        match self {
            Self::Claude => vec![own],
            Self::Codex => vec![shared, own],
            Self::Gemini => vec![own, shared],
            Self::Copilot if project.is_none() => vec![own, shared],
            Self::Copilot | Self::Cursor | Self::Opencode => vec![own, shared, claude],
        }
    }
}
