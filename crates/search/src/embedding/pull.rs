//! Getting an embedding model, from Hugging Face or a folder, and making it the one in use.

use std::fs;
use std::path::{Path, PathBuf};

use renga_core::Environment;
use renga_core::asset::path;
use renga_core::error::{Error, IoContext, Result};
use renga_core::progress::Progress;
use renga_core::settings::SettingsFile;
use renga_core::text::one_line;

use super::download::{Download, Pin};
use super::layout::{Layout, OPTIONAL_FILES};
use super::weights::WEIGHTS_FILE;
use super::{Embedder, unusable};

/// The models that renga offers by a short name. The first is the default.
const OFFERED: [(&str, &str, Pin); 3] = [
    (
        "multilingual",
        "ibm-granite/granite-embedding-107m-multilingual",
        Pin {
            revision: "d6cffd338414d6a1c1f5decfad5fec62eebc90d5",
            weights_sha256: "ae6f20cc5dc433041118c900b652d87532e1335dade78c37765f0b94d1161283",
        },
    ),
    (
        "english",
        "ibm-granite/granite-embedding-30m-english",
        Pin {
            revision: "9b5b096411652ec1189c68fcfb90d0a82c5b45af",
            weights_sha256: "3b1fcdc9c5eb954f603bc386474e321505ff29c6c67f21e3aa8db3d2d1a533cf",
        },
    ),
    (
        "english-large",
        "mixedbread-ai/mxbai-embed-large-v1",
        Pin {
            revision: "b33106f585b9ce46904ad7443a3b52b7a63e231c",
            weights_sha256: "36bfa45da00eb762ef9feebe4cff315ec779efadd08da11846bef5ba5b59b8f8",
        },
    ),
];

pub const DEFAULT: &str = OFFERED[0].0;

pub enum Choice {
    Hub(String),
    Folder(PathBuf),
    /// No model: ranking goes by words alone.
    Nothing,
}

impl Choice {
    pub fn named(name: &str) -> Result<Self> {
        let offered = OFFERED.iter().find(|(short, ..)| short.eq_ignore_ascii_case(name));
        let is_repository = name.matches('/').count() == 1
            && path::danger(name).is_none()
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "/-_.".contains(c));
        match offered {
            Some((_, repository, _)) => Ok(Self::Hub((*repository).to_owned())),
            None if name == "none" => Ok(Self::Nothing),
            None if Path::new(name).is_dir() => {
                Ok(Self::Folder(fs::canonicalize(name).cannot("find", name)?))
            }
            None if is_repository => Ok(Self::Hub(name.to_owned())),
            None => Err(Error::usage(
                format!("`{}` is neither a model nor a folder", one_line(name)),
                format!(
                    "Name {}, none, OWNER/MODEL or a folder.",
                    OFFERED.map(|(short, ..)| short).join(", ")
                ),
            )),
        }
    }

    /// Where the model is once it has been pulled.
    pub fn folder(&self, env: &Environment) -> Option<PathBuf> {
        match self {
            Self::Hub(repository) => Some(env.data_home().join("renga/models").join(repository)),
            Self::Folder(folder) => Some(folder.clone()),
            Self::Nothing => None,
        }
    }

    /// Downloads the model if needed, tests it, and only then records it in the personal settings.
    pub fn pull(&self, env: &Environment, progress: &dyn Progress) -> Result<()> {
        let folder = self.folder(env);
        if let Some(folder) = &folder {
            match (try_out(folder), self) {
                (Err(_), Self::Hub(repository)) => download(env, repository, folder, progress)?,
                (tried, _) => tried?,
            }
        }
        let mut settings = SettingsFile::read(&env.personal_file())?;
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

/// Downloads into a temporary folder and renames it, so `folder` never holds a partial download.
fn download(env: &Environment, repository: &str, folder: &Path, progress: &dyn Progress) -> Result<()> {
    let parent = folder.parent().unwrap_or(folder);
    let draft =
        fs::create_dir_all(parent).and_then(|()| tempfile::tempdir_in(parent)).cannot("create", parent)?;
    let pin = OFFERED.iter().find(|(_, name, _)| *name == repository).map(|(.., pin)| pin);
    let mut download = Download::of(env, repository, pin);
    let mut fetch = |name: &str| download.fetch(name, draft.path(), progress);
    ["config.json"].into_iter().chain(OPTIONAL_FILES).try_for_each(&mut fetch)?;
    // Check the configuration before downloading the large files, to refuse an unsupported model early.
    Layout::read(draft.path()).map_err(|cause| unusable(Path::new(repository), cause))?;
    ["tokenizer.json", WEIGHTS_FILE].into_iter().try_for_each(fetch)?;
    try_out(draft.path())?;
    let _ = fs::remove_dir_all(folder);
    fs::rename(draft.path(), folder).cannot("create", folder)
}
