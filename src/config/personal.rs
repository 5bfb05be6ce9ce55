//! `$XDG_CONFIG_HOME/renga/config.toml`: what belongs to a person, not to a stash.

use std::collections::BTreeMap;
use std::env;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::base::error::Result;
use crate::base::limits;

#[derive(Debug, Default, Deserialize, PartialEq)]
#[serde(deny_unknown_fields)]
pub struct Personal {
    /// The stash to use when the current folder is in none.
    stash: Option<PathBuf>,
    /// Which of `models` is the default.
    pub model: Option<String>,
    #[serde(default)]
    pub models: BTreeMap<String, Model>,
}

/// How to reach a language model. It has no place for a key: those come from the environment.
#[derive(Clone, Debug, Default, Deserialize, Serialize, PartialEq)]
#[serde(deny_unknown_fields)]
pub struct Model {
    /// An HTTP API's URL.
    pub endpoint: Option<String>,
    /// Which agent CLI this is, such as `claude`.
    pub agent: Option<String>,
    pub command: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub args: Vec<String>,
    pub name: Option<String>,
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

    /// `~/` and a relative path both start at the home folder.
    pub fn stash(&self) -> Option<PathBuf> {
        self.stash.as_ref().map(|path| home_dir().join(path.strip_prefix("~").unwrap_or(path)))
    }
}

pub fn home_dir() -> PathBuf {
    env::home_dir().unwrap_or_default()
}

/// The folder that `variable` names, or else `default` in the home folder.
pub fn xdg_dir(variable: &str, default: &str) -> PathBuf {
    let named = env::var_os(variable).filter(|value| !value.is_empty());
    named.map_or_else(|| home_dir().join(default), PathBuf::from)
}
