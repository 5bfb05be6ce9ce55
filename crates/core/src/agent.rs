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
            Self::Gemini | Self::Cursor => env.home.join(format!(".{self}")),
        }
    }

    /// The agent's folder in `project`, or its home folder if there is no project.
    pub fn folder(self, env: &Environment, project: Option<&Path>) -> PathBuf {
        match (self, project) {
            (_, None) => self.home(env),
            (Self::Copilot, Some(project)) => project.join(".github"),
            (_, Some(project)) => project.join(format!(".{self}")),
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
