//! What `connect` found that the connected files no longer show, kept so that `--remove` can put it back.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use renga_core::Environment;
use renga_core::error::Result;
use renga_core::settings::SettingsFile;

#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Found {
    /// The text of a file that had nothing in it.
    blank: Option<String>,
    /// The space inside each object or list that was empty.
    pub empty: BTreeMap<String, String>,
    /// The projects that share the entry in a file of the user's.
    pub projects: BTreeSet<PathBuf>,
}

pub struct Receipt {
    file: SettingsFile,
    found: BTreeMap<String, Found>,
}

impl Receipt {
    pub fn read(env: &Environment) -> Result<Self> {
        let file = SettingsFile::read(&env.data_home().join("renga/connected.json"))?;
        let found =
            file.before.as_deref().and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default();
        Ok(Self { file, found })
    }

    pub fn of(&mut self, file: &Path) -> &mut Found {
        self.found.entry(file.display().to_string()).or_default()
    }

    /// Keeps a file that was there, though blank, from being removed.
    pub(crate) fn keep_blank(&mut self, file: &mut SettingsFile) {
        let found = self.of(&file.path);
        match &file.before {
            Some(_) if file.after.is_none() => file.after = found.blank.take(),
            Some(text) if file.is_changed() && text.trim_start_matches('\u{FEFF}').trim().is_empty() => {
                found.blank = Some(text.clone());
            }
            _ => {}
        }
    }

    pub(crate) fn into_file(mut self) -> SettingsFile {
        self.found.retain(|_, found| *found != Found::default());
        self.file.after = serde_json::to_string(&self.found).ok().filter(|_| !self.found.is_empty());
        self.file
    }
}
