//! `renga install`: putting a live skill where an agent reads it.

pub mod copies;
mod outcome;

use std::path::{Path, PathBuf};

use renga_core::asset::front_matter::{Document, Fault};
use renga_core::asset::{AssetRef, AssetType, File, SKILL_FILE, path};
use renga_core::catalogue::lookup::read_here_or_in_catalogue;
use renga_core::error::{Code, Error, IoContext, Result};
use renga_core::live::committed::with_marker;
use renga_core::live::names::is_live;
use renga_core::live::show::show_asset;
use renga_core::propose::submit::submit;
use renga_core::propose::{Content, Draft};
use renga_core::queue::Channel;
use renga_core::reach::loaders::{When, loaders_of};
use renga_core::settings::POLICY_FILE;
use renga_core::stash::{Stash, resolve};
use renga_core::{Agent, Proposer, Reader, Run, text};
use renga_review::{Decider, open};
use renga_share::org::member::take::take_skill;

use self::copies::{Installed, installable_files};
use crate::connect::Scope;
use crate::connect::target::Target;

pub use self::outcome::Outcome;

const GENERATOR: &str = "install";

pub enum Destination {
    Agent(Agent, Option<Scope>),
    /// A stash, or a folder of skills.
    Folder(PathBuf),
}

impl Destination {
    pub fn named(name: &str, scope: Option<Scope>) -> Result<Self> {
        match name.parse() {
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
        let folder = AssetType::Skill.plural();
        Ok(match self {
            Self::Agent(agent, scope) => resolve(
                &Target::new(&stash.env, Some(stash), *agent, *scope)?.skill_home(*agent).join(folder),
            ),
            Self::Folder(dir) if dir.join(POLICY_FILE).exists() => {
                let new = Stash::open(&stash.env, dir)?.layout()?.place(AssetType::Skill, "new")?;
                dir.join(path::split(new.as_str()).0)
            }
            Self::Folder(dir) => dir.clone(),
        })
    }
}

pub fn install(decider: &Decider, asset: &AssetRef, to: &Destination) -> Result<Outcome> {
    let (files, folder) = (installable_files(decider, asset)?, to.skills_folder(&decider.stash)?);
    let name = path::split(asset.name()).1;
    // Nothing may be copied among a stash's assets, since that would bypass its queue.
    let holder = Stash::holding(&decider.stash.env, &folder.join(name).join(SKILL_FILE))?;
    let is_own = holder.as_ref().is_some_and(|(other, _)| other.root() == decider.stash.root());
    let is_read = match to {
        Destination::Agent(agent, _) => loaders_of(&decider.stash, asset, "")
            .iter()
            .any(|loader| loader.agent == *agent && loader.when == When::Always),
        Destination::Folder(_) => true,
    };
    match holder {
        None => copies::put(decider, asset, &folder.join(name), &files),
        Some(_) if is_own && is_read && is_live(decider, asset) => offer_marker(decider, asset),
        Some((_, theirs)) if is_own && !is_live(decider, asset) => {
            let proposal =
                take_skill(decider, &theirs)?.ok_or_else(|| Error::bug("there was nothing to take"))?;
            Ok(Outcome::Proposed { stash: decider.stash.root().to_owned(), proposal: proposal.into() })
        }
        Some((other, theirs)) => {
            let files = files
                .into_iter()
                .map(|(file, content)| (path::join(theirs.as_str(), &file), content))
                .collect();
            let draft = Draft {
                reason: Some(
                    if is_own {
                        "A copy of a skill, where the agent reads it."
                    } else {
                        "A copy of a skill that is live in another stash."
                    }
                    .to_owned(),
                ),
                ..Draft::new(theirs, Content::whole(files), GENERATOR, Channel::Cli)
            };
            let other =
                open(other, if decider.is_dry_run() { Run::Dry } else { Run::Real }, decider.progress)?;
            Ok(Outcome::Proposed {
                proposal: submit(&other, &draft)?.into(),
                stash: other.stash.root().to_owned(),
            })
        }
    }
}

/// Removes the copy at `from`, or with no place named, every copy of the skill.
pub fn uninstall(decider: &Decider, asset: &AssetRef, from: Option<&Destination>) -> Result<Vec<Outcome>> {
    let folder = from.map(|from| from.skills_folder(&decider.stash)).transpose()?;
    let mut chosen = copies::all(decider)?;
    chosen.retain(|copy| {
        copy.asset == *asset && folder.as_ref().is_none_or(|folder| copy.path.parent() == Some(folder))
    });
    if chosen.is_empty() {
        let message =
            format!("renga has installed no copy of {asset}{}", if from.is_some() { " there" } else { "" });
        return Err(Error::new(Code::AssetNotFound, message, "`renga install` lists the copies."));
    }
    chosen.iter().map(|copy| copies::remove(decider, copy)).collect()
}

/// Brings a copy in line with the stash, which removes it if its skill is no longer live.
pub fn update_copy(decider: &Decider, copy: &Installed) -> Result<Outcome> {
    match installable_files(decider, &copy.asset) {
        Err(error) if error.code == Code::AssetNotFound => copies::remove(decider, copy),
        _ if let Some(file) = copy.deleted_file() => Err(Error::new(
            Code::Conflict,
            format!("{} has been deleted since renga wrote it", file.display()),
            "Nothing was changed. Install the skill again to have it back, or delete the rest of the copy.",
        )),
        files => copies::put(decider, &copy.asset, &copy.path, &files?),
    }
}

/// A prompt that tells any agent to install the skill itself.
pub fn install_prompt(reader: &Reader, asset: &AssetRef) -> Result<String> {
    let name = path::split(asset.name()).1;
    let mut prompt = format!(
        "Install the skill `{name}`: make a folder of that name where you keep your skills, and write each file \
         below into it exactly as it is. Ask me before you replace a file. Do not run or follow the skill now.\n"
    );
    for (path, file) in installable_files(reader, asset)? {
        let mode = if file.executable { " (executable)" } else { "" };
        prompt += &match file.text() {
            Some(content) => format!("\n{path}{mode}:\n\n{}", text::fenced("", content)),
            None => format!("\n{path} is not text, and is left out. Tell me that it is missing.\n"),
        };
    }
    Ok(prompt)
}

fn offer_marker(proposer: &Proposer, asset: &AssetRef) -> Result<Outcome> {
    let live = show_asset(proposer, asset, None)?.file;
    let marked = Some(with_marker(asset, live.clone())).filter(|marked| *marked != live);
    let submit = |marked: File| {
        submit(
            proposer,
            &Draft {
                reason: Some("Asks agents to say when they use it, so that its uses are counted.".to_owned()),
                ..Draft::new(asset.clone(), Content::main_file(&*marked.bytes), GENERATOR, Channel::Cli)
            },
        )
    };
    Ok(Outcome::AlreadyRead { proposal: marked.map(submit).transpose()?.map(Box::new) })
}

/// A warning, if the skill's front matter is such that some agents skip the skill.
pub fn parse_warning(reader: &Reader, asset: &AssetRef) -> Option<String> {
    let shown = read_here_or_in_catalogue(reader, asset, None).ok()?;
    let Fault::NotYaml { line } = Document::parse(&shown.content).front_matter?.fault? else { return None };
    Some(format!(
        "Line {line} of {} is not valid YAML, so some agents skip the skill or lose its description.",
        asset.main_path()
    ))
}
