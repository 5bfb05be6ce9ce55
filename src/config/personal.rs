//! `$XDG_CONFIG_HOME/renga/config.toml`: what belongs to a person, not to a stash.

use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::base::error::{Error, Result};
use crate::base::limits;
use crate::base::text::display_as_serialized;
use crate::base::text::one_line;

#[derive(Debug, Default, Deserialize, PartialEq)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Personal {
    /// The stash to use when the current folder is in none.
    stash: Option<PathBuf>,
    /// The folder of the model that `model pull` got.
    embedding_model: Option<PathBuf>,
    /// Which of `models` is the default.
    pub model: Option<String>,
    #[serde(default)]
    pub models: BTreeMap<String, Model>,
    /// Names that must never be shared, besides those that renga finds by itself.
    #[serde(default)]
    pub private_words: Vec<String>,
    #[serde(default)]
    pub logs: Logs,
    #[serde(default)]
    mode: Mode,
    pub org: Option<Membership>,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Eq, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    #[default]
    Personal,
    Org,
}

/// Belonging to an organisation: the addresses of two repositories.
#[derive(Debug, Deserialize, Serialize, PartialEq)]
#[serde(deny_unknown_fields)]
pub struct Membership {
    pub catalogue: String,
    pub outbox: String,
    /// An outbox that this person has said is private, where renga could not tell.
    #[serde(default, rename = "confirmedPrivate", skip_serializing_if = "Option::is_none")]
    pub confirmed_private: Option<String>,
}

#[derive(Debug, Deserialize, PartialEq)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Logs {
    /// How long an excerpt is kept after it is read.
    pub retention_days: u32,
    /// Read besides the agents' usual folders.
    pub sources: Vec<LogSource>,
}

impl Default for Logs {
    fn default() -> Self {
        Self { retention_days: 90, sources: Vec::new() }
    }
}

#[derive(Debug, Deserialize, PartialEq)]
#[serde(deny_unknown_fields)]
pub struct LogSource {
    path: PathBuf,
    #[serde(default)]
    pub origin: Origin,
}

impl LogSource {
    pub fn path(&self) -> PathBuf {
        from_home(&self.path)
    }
}

/// Whose a log is.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    #[default]
    Personal,
    #[serde(alias = "organisation")]
    #[value(alias = "organisation")]
    Organization,
    /// Strangers', such as a public data set; it never counts as use
    Community,
}

display_as_serialized!(Origin);

/// How to reach a language model. It has no place for a key: those come from the environment.
#[derive(Clone, Debug, Default, Deserialize, Serialize, PartialEq)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Model {
    /// An HTTP API's URL.
    pub endpoint: Option<String>,
    /// Which agent CLI this is, such as `claude`.
    pub agent: Option<String>,
    pub command: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub args: Vec<String>,
    pub name: Option<String>,
    pub api: Option<Api>,
    /// The name of the variable that holds the key.
    pub key_env: Option<String>,
    pub timeout_seconds: Option<u32>,
    pub max_tokens: Option<u32>,
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum Api {
    Openai,
    Azure,
    Anthropic,
}

impl Personal {
    pub fn path() -> PathBuf {
        xdg_dir("XDG_CONFIG_HOME", ".config").join("renga/config.toml")
    }

    pub fn load() -> Result<Self> {
        let path = Self::path();
        if !path.exists() {
            return Ok(Self::default());
        }
        Self::parse(&limits::read_file(&path, limits::CONFIG_BYTES)?.0)
    }

    pub fn parse(bytes: &[u8]) -> Result<Self> {
        super::parse(bytes, &Self::path().to_string_lossy())
    }

    pub fn mode(&self) -> Result<Mode> {
        let Some(named) = env::var("RENGA_MODE").ok().filter(|named| !named.is_empty()) else {
            return Ok(self.mode);
        };
        clap::ValueEnum::from_str(&named, true).map_err(|_| {
            Error::usage(format!("RENGA_MODE is `{}`", one_line(&named)), "Set it to personal or org.")
        })
    }

    pub fn stash(&self) -> Option<PathBuf> {
        self.stash.as_deref().map(from_home)
    }

    pub fn embedding_model(&self) -> Option<PathBuf> {
        self.embedding_model.as_deref().map(from_home)
    }
}

/// `~/` and a relative path both start at the home folder.
fn from_home(path: &Path) -> PathBuf {
    home_dir().join(path.strip_prefix("~").unwrap_or(path))
}

pub fn home_dir() -> PathBuf {
    env::home_dir().unwrap_or_default()
}

/// The folder that `variable` names, or else `default` in the home folder.
pub fn xdg_dir(variable: &str, default: &str) -> PathBuf {
    let named = env::var_os(variable).filter(|value| !value.is_empty());
    named.map_or_else(|| home_dir().join(default), PathBuf::from)
}
