//! `renga connect`: works out each change to an agent's settings, so it can be shown before it is made.

use clap::ValueEnum;

use super::claude;
use super::server::{entry_in, register};
use super::target::Target;
use super::{Agent, Scope};
use crate::asset::{AssetRef, AssetType};
use crate::base::error::Result;
use crate::base::text::shell_word;
use crate::config::{POLICY_FILE, SettingsFile};
use crate::review::direct::{Incoming, Options};
use crate::review::{Content, Run, Workspace};
use crate::source::Stash;

const SKILL_NAME: &str = "renga-propose";
const SKILL: &str = include_str!("SKILL.md");

#[derive(Clone, Copy, Debug)]
pub struct Request {
    pub agent: Agent,
    pub scope: Option<Scope>,
    /// Refuse the agent's direct edits to assets.
    pub guard: bool,
    pub remove: bool,
}

pub struct Plan {
    pub settings: Vec<SettingsFile>,
    pub skill: SettingsFile,
    /// The stash that the skill's folder is part of, whose write path must then be used.
    skill_stash: Option<Stash>,
    pub notes: Vec<String>,
}

/// With no stash, only the user's own settings can be disconnected.
pub fn plan(stash: Option<&Stash>, request: Request) -> Result<Plan> {
    let Request { agent, remove, .. } = request;
    let target = Target::new(stash, request.scope)?;
    let (mut settings, mut notes) = (Vec::new(), Vec::new());
    for registration in target.registrations(agent) {
        let file = SettingsFile::read(&registration.file)?;
        if entry_in(&file, &registration).is_none_or(|entry| target.owns(&registration, &entry, agent)) {
            settings.push(register(file, &registration, remove)?);
        } else {
            notes.push(format!(
                "{} has a renga server of its own, which is left as it is.",
                file.path.display()
            ));
        }
    }
    if agent == Agent::Claude {
        let words: Vec<String> = [&target.program, "hook"]
            .into_iter()
            .chain(target.pin.iter().map(String::as_str))
            .map(shell_word)
            .collect();
        settings.push(claude::settings(
            &agent.folder(target.project).join("settings.json"),
            &words.join(" "),
            request,
        )?);
    }

    let home = target.skill_home(agent);
    if let Some(root) = stash.map(Stash::root).filter(|root| *root != home && !remove) {
        notes.push(format!(
            "{agent} does not load skills from {}; it reaches them through renga's search and read tools.",
            root.display()
        ));
    }
    let mut skill = SettingsFile::read(&home.join("skills").join(SKILL_NAME).join("SKILL.md"))?;
    let shares_it = |other: &&Agent| {
        **other != agent && target.skill_home(**other) == home && target.is_connected(**other)
    };
    if skill.before.as_deref().is_some_and(|text| text != SKILL) {
        notes.push(format!("{} has been changed, so it is left as it is.", skill.path.display()));
    } else if !remove || Agent::value_variants().iter().find(shares_it).is_none() {
        skill.after = (!remove).then(|| SKILL.to_owned());
    }
    let skill_stash = home.join(POLICY_FILE).exists().then(|| Stash::open(&home)).transpose()?;
    Ok(Plan { settings, skill, skill_stash, notes })
}

impl Plan {
    pub fn changes(&self) -> impl Iterator<Item = &SettingsFile> {
        self.settings.iter().chain([&self.skill]).filter(|file| file.is_changed())
    }

    /// The skill goes first, since only its write can be refused.
    pub fn carry_out(&self) -> Result<()> {
        match self.skill_stash.as_ref().filter(|_| self.skill.is_changed()) {
            Some(stash) => {
                let content = self.skill.after.clone().map_or(Content::Delete, Content::main_file);
                let incoming = Incoming {
                    source: String::new(),
                    content: Ok((AssetRef::new(AssetType::Skill, SKILL_NAME)?, content)),
                };
                let options = Options { force: true, ..Options::default() };
                Workspace::open(stash.clone(), Run::Real)?
                    .write_directly(vec![incoming], "connect", &options)?
                    .remove(0)
                    .1?;
            }
            None => {
                self.skill.save()?;
                // Goes only if removing the skill has left it empty.
                self.skill.path.parent().map(std::fs::remove_dir);
            }
        }
        self.settings.iter().try_for_each(SettingsFile::save)
    }
}
