//! Getting an embedding model, from Hugging Face or a folder, and making it the one in use.

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::layout::{Layout, OPTIONAL_FILES};
use super::{Embedder, WEIGHTS_FILE, unusable};
use crate::asset::path;
use crate::base::error::{Code, Error, IoContext, Result};
use crate::base::progress::{Amount, Progress};
use crate::base::text::one_line;
use crate::config::{Personal, SettingsFile, xdg_dir};

/// The models that renga offers by a short name. The first is the default.
pub const OFFERED: [(&str, &str); 3] = [
    ("multilingual", "ibm-granite/granite-embedding-107m-multilingual"),
    ("english", "ibm-granite/granite-embedding-30m-english"),
    ("english-large", "mixedbread-ai/mxbai-embed-large-v1"),
];

pub enum Choice {
    Hub(String),
    Folder(PathBuf),
    /// No model: ranking goes by words alone.
    Nothing,
}

impl Choice {
    pub fn named(name: &str) -> Result<Self> {
        let offered = OFFERED.iter().find(|(short, _)| short.eq_ignore_ascii_case(name));
        let is_repository = name.matches('/').count() == 1
            && path::danger(name).is_none()
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "/-_.".contains(c));
        match offered {
            Some((_, repository)) => Ok(Self::Hub((*repository).to_owned())),
            None if name == "none" => Ok(Self::Nothing),
            None if Path::new(name).is_dir() => {
                Ok(Self::Folder(fs::canonicalize(name).cannot("find", name)?))
            }
            None if is_repository => Ok(Self::Hub(name.to_owned())),
            None => Err(Error::usage(
                format!("`{}` is neither a model nor a folder", one_line(name)),
                format!(
                    "Name {}, none, OWNER/MODEL or a folder.",
                    OFFERED.map(|(short, _)| short).join(", ")
                ),
            )),
        }
    }

    /// Where the model is once it has been pulled.
    pub fn folder(&self) -> Option<PathBuf> {
        match self {
            Self::Hub(repository) => {
                Some(xdg_dir("XDG_DATA_HOME", ".local/share").join("renga/models").join(repository))
            }
            Self::Folder(folder) => Some(folder.clone()),
            Self::Nothing => None,
        }
    }

    /// The settings change only once the model has been seen to work.
    pub fn pull(&self, progress: &dyn Progress) -> Result<()> {
        let folder = self.folder();
        if let Some(folder) = &folder {
            match (try_out(folder), self) {
                (Err(_), Self::Hub(repository)) => download(repository, folder, progress)?,
                (tried, _) => tried?,
            }
        }
        let mut settings = SettingsFile::read(&Personal::path())?;
        settings.edit_toml(|document| {
            match &folder {
                Some(folder) => document["embeddingModel"] = toml_edit::value(&*folder.to_string_lossy()),
                None => drop(document.remove("embeddingModel")),
            }
            Ok(())
        })?;
        settings.save()
    }
}

fn try_out(folder: &Path) -> Result<()> {
    Embedder::open(folder)?.test()
}

/// The folder appears whole or not at all.
fn download(repository: &str, folder: &Path, progress: &dyn Progress) -> Result<()> {
    let parent = folder.parent().unwrap_or(folder);
    let draft =
        fs::create_dir_all(parent).and_then(|()| tempfile::tempdir_in(parent)).cannot("create", parent)?;
    let fetch = |name: &str| fetch(repository, name, &draft.path().join(name), progress);
    ["config.json"].into_iter().chain(OPTIONAL_FILES).try_for_each(fetch)?;
    // Before the large files, so that a model of another kind is refused at once.
    Layout::read(draft.path()).map_err(|cause| unusable(Path::new(repository), cause))?;
    ["tokenizer.json", WEIGHTS_FILE].into_iter().try_for_each(fetch)?;
    try_out(draft.path())?;
    let _ = fs::remove_dir_all(folder);
    fs::rename(draft.path(), folder).cannot("create", folder)
}

fn fetch(repository: &str, name: &str, target: &Path, progress: &dyn Progress) -> Result<()> {
    const PATIENCE: Option<Duration> = Some(Duration::from_secs(300));
    let hub = std::env::var("HF_ENDPOINT").unwrap_or_else(|_| "https://huggingface.co".to_owned());
    let url = format!("{}/{repository}/resolve/main/{name}", hub.trim_end_matches('/'));
    let failed = |cause: &dyn std::fmt::Display| {
        Error::new(
            Code::ModelFailed,
            format!("cannot download {url}: {cause}"),
            "Check the model's name, the network and the free space. Or get it some other way, and name its folder.",
        )
    };
    let client =
        crate::base::http::client().timeout_connect(PATIENCE).timeout_per_read(PATIENCE).build().new_agent();
    let body = match client.get(&url).call() {
        Err(ureq::Error::StatusCode(404)) if OPTIONAL_FILES.contains(&name) => return Ok(()),
        response => response.map_err(|error| failed(&error))?.into_body(),
    };
    let amount = body.content_length().map_or(Amount::Unknown, Amount::Bytes);
    let save = || {
        fs::create_dir_all(target.parent().unwrap_or(target))?;
        let (mut file, mut reader) = (fs::File::create(target)?, body.into_reader());
        while let copied @ 1.. = io::copy(&mut reader.by_ref().take(1 << 20), &mut file)? {
            progress.advance(copied);
        }
        file.sync_all()
    };
    progress.during(&format!("Downloading {name}"), amount, save).map_err(|error| failed(&error))
}
