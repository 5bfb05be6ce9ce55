//! A record of how the settings files were before `connect`, so that `--remove` can restore them exactly.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use renga_core::Environment;
use renga_core::error::Result;
use renga_core::settings::SettingsFile;

#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Found {
    /// The original text of a file that held only whitespace.
    blank: Option<String>,
    /// The original whitespace inside each object or list that was empty, by its path.
    pub empty: BTreeMap<String, String>,
    /// The projects that share renga's entry in a user-level file.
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

    /// Records the text of a file that was blank before `connect`, and restores it instead of
    /// deleting the file.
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
