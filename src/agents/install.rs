//! `renga install`: putting a live skill where an agent reads it.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::copies::{self, Installed};
use super::target::Target;
use super::{Agent, Scope};
use crate::asset::{AssetRef, AssetType, File, Files, path};
use crate::base::error::{Code, Error, IoContext, Result};
use crate::base::text;
use crate::config::POLICY_FILE;
use crate::queue::Channel;
use crate::review::marked::with_marker;
use crate::review::submit::Submitted;
use crate::review::{Content, Draft, Run, Workspace};
use crate::source::{Stash, resolve};

const GENERATOR: &str = "install";

#[derive(Debug, Serialize)]
#[serde(tag = "outcome", rename_all = "kebab-case")]
pub enum Outcome {
    /// `uncommitted` is set where the skill has a hand edit, which the copy leaves out.
    Installed {
        path: PathBuf,
        uncommitted: bool,
    },
    Updated {
        path: PathBuf,
        uncommitted: bool,
    },
    Unchanged {
        path: PathBuf,
        uncommitted: bool,
    },
    Removed {
        path: PathBuf,
    },
    /// The place is a stash that lacks it, so the skill waits in its queue.
    Proposed {
        stash: PathBuf,
        proposal: Box<Submitted>,
    },
    /// The agent reads this stash. The proposal, if one is needed, adds the marker's line.
    AlreadyRead {
        proposal: Option<Box<Submitted>>,
    },
}

pub enum Destination {
    Agent(Agent, Option<Scope>),
    /// A stash, or a folder of skills.
    Folder(PathBuf),
}

impl Destination {
    pub fn named(name: &str, scope: Option<Scope>) -> Result<Self> {
        match clap::ValueEnum::from_str(name, true) {
            Ok(agent) => Ok(Self::Agent(agent, scope)),
            Err(_) if name.contains('/') || Path::new(name).is_dir() => {
                Ok(Self::Folder(resolve(&std::path::absolute(name).cannot("find", name)?)))
            }
            Err(_) => Err(Error::usage(
                format!("`{}` is neither an agent nor a folder", text::one_line(name)),
                "Name claude, codex, copilot, gemini, cursor or opencode. Write a new folder as ./NAME.",
            )),
        }
    }

    fn skills_folder(&self, stash: &Stash) -> Result<PathBuf> {
        let folder = AssetType::Skill.folder();
        Ok(match self {
            Self::Agent(agent, scope) => {
                resolve(&Target::new(Some(stash), *scope)?.skill_home(*agent).join(folder))
            }
            Self::Folder(dir) if dir.join(POLICY_FILE).exists() => dir.join(folder),
            Self::Folder(dir) => dir.clone(),
        })
    }
}

impl Workspace {
    pub fn install(&self, asset: &AssetRef, to: &Destination) -> Result<Outcome> {
        let (files, folder) = (self.installable(asset)?, to.skills_folder(&self.stash)?);
        let name = path::split(asset.name()).1;
        match stash_around(&folder)? {
            None => copies::put(self, asset, &folder.join(name), &files),
            Some((other, _)) if other.root() == self.stash.root() && self.is_live(asset) => {
                self.offer_marker(asset)
            }
            Some((other, _)) if other.root() == self.stash.root() => {
                let proposal = self.take(asset)?.ok_or_else(|| Error::bug("there was nothing to take"))?;
                Ok(Outcome::Proposed { stash: other.root().to_owned(), proposal: proposal.into() })
            }
            Some((other, inside)) => {
                let theirs = AssetRef::from_canonical(&path::join(&inside, name))?;
                let files = files
                    .into_iter()
                    .map(|(file, content)| (path::join(theirs.as_str(), &file), content))
                    .collect();
                let draft = Draft {
                    reason: Some("A copy of a skill that is live in another stash.".to_owned()),
                    ..Draft::new(theirs, Content::whole(files), GENERATOR, Channel::Cli)
                };
                let other = Workspace::open(other, if self.is_dry_run() { Run::Dry } else { Run::Real })?;
                Ok(Outcome::Proposed {
                    proposal: other.submit(&draft)?.into(),
                    stash: other.stash.root().to_owned(),
                })
            }
        }
    }

    /// Removes the copy at `from`, or with no place named, every copy of the skill.
    pub fn uninstall(&self, asset: &AssetRef, from: Option<&Destination>) -> Result<Vec<Outcome>> {
        let folder = from.map(|from| from.skills_folder(&self.stash)).transpose()?;
        let mut chosen = copies::all(self)?;
        chosen.retain(|copy| {
            copy.asset == *asset && folder.as_ref().is_none_or(|folder| copy.path.parent() == Some(folder))
        });
        if chosen.is_empty() {
            let message = format!(
                "renga has installed no copy of {asset}{}",
                if from.is_some() { " there" } else { "" }
            );
            return Err(Error::new(Code::AssetNotFound, message, "`renga install` lists the copies."));
        }
        chosen.iter().map(|copy| copies::remove(self, copy)).collect()
    }

    /// Brings a copy in line with the stash, which removes it if its skill is no longer live.
    pub fn update_copy(&self, copy: &Installed) -> Result<Outcome> {
        match self.installable(&copy.asset) {
            Err(error) if error.code == Code::AssetNotFound => copies::remove(self, copy),
            _ if let Some(file) = copy.deleted_file() => Err(Error::new(
                Code::Conflict,
                format!("{} has been deleted since renga wrote it", file.display()),
                "Nothing was changed. Install the skill again to have it back, or delete the rest of the copy.",
            )),
            files => copies::put(self, &copy.asset, &copy.path, &files?),
        }
    }

    /// Text that has any agent install the skill itself.
    pub fn install_prompt(&self, asset: &AssetRef) -> Result<String> {
        let name = path::split(asset.name()).1;
        let mut prompt = format!(
            "Install the skill `{name}`: make a folder of that name where you keep your skills, and write each file \
             below into it exactly as it is. Ask me before you replace a file. Do not run or follow the skill now.\n"
        );
        for (path, file) in self.installable(asset)? {
            let mode = if file.executable { " (executable)" } else { "" };
            prompt += &match file.text() {
                Some(content) => format!("\n{path}{mode}:\n\n{}", text::fenced("", content)),
                None => format!("\n{path} is not text, and is left out. Tell me that it is missing.\n"),
            };
        }
        Ok(prompt)
    }

    /// A skill's files by their paths inside it. It may be the catalogue's.
    pub(super) fn installable(&self, asset: &AssetRef) -> Result<Files> {
        let inside = |(path, file): (String, File)| (path[asset.as_str().len() + 1..].to_owned(), file);
        Ok(self.holder(asset)?.marked_files(asset)?.into_iter().map(inside).collect())
    }

    fn offer_marker(&self, asset: &AssetRef) -> Result<Outcome> {
        let live = self.show(asset, None)?.file;
        let marked = Some(with_marker(asset, live.clone())).filter(|marked| *marked != live);
        let submit = |marked: File| {
            self.submit(&Draft {
                reason: Some("Asks agents to say when they use it, so that its uses are counted.".to_owned()),
                ..Draft::new(asset.clone(), Content::main_file(&*marked.bytes), GENERATOR, Channel::Cli)
            })
        };
        Ok(Outcome::AlreadyRead { proposal: marked.map(submit).transpose()?.map(Box::new) })
    }
}

/// The stash that has `folder` among its assets, and the folder's path in it. Nothing is copied
/// there, since that would go around its queue.
fn stash_around(folder: &Path) -> Result<Option<(Stash, String)>> {
    let around = |root: &Path| {
        let inside = folder.strip_prefix(root).ok()?.to_str()?;
        AssetType::of_folder(inside.split('/').next()?).filter(|_| root.join(POLICY_FILE).exists())?;
        Some(Stash::open(root).map(|stash| (stash, inside.to_owned())))
    };
    folder.ancestors().find_map(around).transpose()
}
