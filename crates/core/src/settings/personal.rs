//! `$XDG_CONFIG_HOME/renga/config.toml`: what belongs to a person, not to a stash.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::limits;

#[derive(Debug, Default, Deserialize, PartialEq)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Personal {
    /// The stash to use when the current folder is in none.
    pub stash: Option<PathBuf>,
    /// The folder of the embedding model, as set by `model pull`.
    pub embedding_model: Option<PathBuf>,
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
    pub(super) mode: Mode,
    pub org: Option<Membership>,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Eq, strum::EnumString)]
#[serde(rename_all = "lowercase")]
#[strum(ascii_case_insensitive)]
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
    /// An outbox that the user has confirmed is private, where renga could not check.
    #[serde(default, rename = "confirmedPrivate", skip_serializing_if = "Option::is_none")]
    pub confirmed_private: Option<String>,
}

#[derive(Debug, Deserialize, PartialEq)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Logs {
    /// How long an excerpt is kept after it is read.
    pub retention_days: u32,
    /// Logs to read in addition to the agents' usual folders.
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
    pub path: PathBuf,
    #[serde(default)]
    pub origin: Origin,
}

/// Who a log belongs to.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    #[default]
    Personal,
    #[serde(alias = "organisation")]
    #[strum(to_string = "organization", serialize = "organisation")]
    Organization,
    /// Other people's logs, such as a public data set. They never count as uses.
    Community,
}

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
    /// Reads the settings, or gives the defaults if there is no file. `~/` and relative paths start at
    /// `home`.
    pub(super) fn load(file: &Path, home: &Path) -> Result<Self> {
        if !file.exists() {
            return Ok(Self::default());
        }
        let mut personal = Self::parse(&limits::read_file(file, limits::CONFIG_BYTES)?.0, file)?;
        let sources = personal.logs.sources.iter_mut().map(|source| &mut source.path);
        for path in personal.stash.iter_mut().chain(&mut personal.embedding_model).chain(sources) {
            *path = home.join(path.strip_prefix("~").unwrap_or(path));
        }
        Ok(personal)
    }

    /// Parses the settings. `file` is used only in error messages.
    pub fn parse(bytes: &[u8], file: &Path) -> Result<Self> {
        super::parse(bytes, &file.to_string_lossy())
    }
}
