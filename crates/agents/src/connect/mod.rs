//! `renga connect`: works out each change to an agent's settings, so it can be shown before it is made.

mod claude;
mod json;
mod launch;
mod options;
mod places;
mod receipt;
mod server;
pub(crate) mod target;

use std::sync::Arc;

use renga_core::asset::AssetRef;
use renga_core::error::Result;
use renga_core::progress::Silent;
use renga_core::propose::Content;
use renga_core::reach::loaders::CONNECT_SKILL;
use renga_core::settings::SettingsFile;
use renga_core::stash::{Stash, resolve};
use renga_core::{Agent, Environment, Run};
use renga_review::decide::direct::{Incoming, WriteOptions, write_directly};
use renga_review::{Hooks, open};

use self::launch::Launch;
use self::places::registrations;
use self::receipt::Receipt;
use self::target::Target;

pub use self::options::ConnectOptions;
pub use self::places::Scope;

const SKILL: &str = include_str!("SKILL.md");

pub struct Plan {
    pub settings: Vec<SettingsFile>,
    pub skill: SettingsFile,
    /// The stash that the skill's folder is part of, whose write path must then be used.
    skill_stash: Option<(Stash, AssetRef)>,
    receipt: SettingsFile,
    pub notes: Vec<String>,
}

/// Works out the changes that connect or disconnect an agent, and writes nothing. With no stash,
/// only the user-level settings can be disconnected.
pub fn plan(env: &Arc<Environment>, stash: Option<&Stash>, request: ConnectOptions) -> Result<Plan> {
    let ConnectOptions { agent, remove, .. } = request;
    let target = Target::new(env, stash, agent, request.scope)?;
    let (mut receipt, mut notes) = (Receipt::read(env)?, Vec::new());
    let mut settings = edit_servers(&target, request, &mut receipt, &mut notes)?;
    // The rules and the skill serve every stash, so they stay as long as any renga server does.
    let serves_another = remove && target.launches(agent).any(|launch| !target.is_served_by(&launch));
    if agent == Agent::Claude && !serves_another {
        let mut file = SettingsFile::read(&agent.folder(env, target.project).join("settings.json"))?;
        let found = receipt.of(&file.path);
        claude::edit_settings(&mut file, &target, request, found)?;
        settings.push(file);
    }
    settings.iter_mut().for_each(|file| receipt.keep_blank(file));

    let home = target.skill_home(agent);
    let mut skill = SettingsFile::read(&home.join("skills").join(CONNECT_SKILL).join("SKILL.md"))?;
    let skill_stash = Stash::holding(env, &resolve(&skill.path))?;
    let is_read =
        |root: &&std::path::Path| skill_stash.as_ref().is_some_and(|(holder, _)| holder.root() == *root);
    if let Some(root) = stash.map(Stash::root).filter(|root| !is_read(root) && !remove) {
        notes.push(format!(
            "{agent} does not load skills from {}; it reaches them through renga's search and read tools.",
            root.display()
        ));
    }

    let shares_it = |other: &&Agent| {
        **other != agent && target.skill_home(**other) == home && target.launches(**other).next().is_some()
    };
    if skill.before.as_deref().is_some_and(|text| text != SKILL) {
        notes.push(format!("{} has been changed, so it is left as it is.", skill.path.display()));
    } else if !remove || (!serves_another && Agent::ALL.iter().find(shares_it).is_none()) {
        skill.after = (!remove).then(|| SKILL.to_owned());
    }

    Ok(Plan { settings, skill, skill_stash, receipt: receipt.into_file(), notes })
}

/// Each file that holds the agent's servers, with renga's added, moved to this stash or removed.
fn edit_servers(
    target: &Target,
    request: ConnectOptions,
    receipt: &mut Receipt,
    notes: &mut Vec<String>,
) -> Result<Vec<SettingsFile>> {
    let ConnectOptions { agent, remove, .. } = request;
    let mut files = Vec::new();
    for (index, wanted) in registrations(target.env, agent, target.project, &target.launch).iter().enumerate()
    {
        let (mut file, found) = (SettingsFile::read(&wanted.file)?, receipt.of(&wanted.file));
        let written_for =
            |launch: &Launch| registrations(target.env, agent, target.project, launch).swap_remove(index);
        let mut leave =
            |why: &str| notes.push(format!("{} {why}, which is left as it is.", wanted.file.display()));
        let sharing = target.sharing(wanted);
        found.projects.retain(|project| project.exists() && Some(&**project) != sharing);
        found.projects.extend(sharing.filter(|_| !remove).map(Into::into));

        match server::entry_in(&file, wanted).map(|entry| (Launch::of_server(&entry, agent), entry)) {
            None if remove => {}
            None => server::add(&mut file, wanted, found)?,
            Some((None, _)) => leave("has a renga server of its own"),
            Some((Some(old), _)) if !target.is_served_by(&old) && (remove || sharing.is_some()) => {
                leave("has the server of another stash");
            }
            Some((Some(old), _)) if !remove => {
                server::update(&mut file, &written_for(&target.repointed(&old)), found)?
            }
            Some(_) if !found.projects.is_empty() => leave("has the server that other projects use"),
            Some((Some(old), entry))
                if entry == written_for(&old).entry && target.could_have_named(&old.program) =>
            {
                server::remove(&mut file, wanted, found)?;
            }
            Some(_) => leave("has a renga server with settings of yours"),
        }
        files.push(file);
    }
    Ok(files)
}

impl Plan {
    pub fn changes(&self) -> impl Iterator<Item = &SettingsFile> {
        self.settings.iter().chain([&self.skill]).filter(|file| file.is_changed())
    }

    /// Writes the planned changes. The skill goes first, since only its write can be refused.
    pub fn carry_out(&self, hooks: Hooks) -> Result<()> {
        match self.skill_stash.as_ref().filter(|_| self.skill.is_changed()) {
            Some((stash, asset)) => {
                let content = self.skill.after.clone().map_or(Content::Delete, Content::main_file);
                let incoming = Incoming { source: String::new(), content: Ok((asset.clone(), content)) };
                let options = WriteOptions { force: true, ..WriteOptions::default() };
                let decider = open(stash.clone(), Run::Real, &Silent)?.with_hooks(hooks);
                write_directly(&decider, vec![incoming], "connect", &options)?.remove(0).1?;
            }
            None => {
                self.skill.save()?;
                // This removes the skill's folder only if it is now empty.
                self.skill.path.parent().map(std::fs::remove_dir);
            }
        }
        self.settings.iter().chain([&self.receipt]).try_for_each(SettingsFile::save)
    }
}
