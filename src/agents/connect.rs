//! `renga connect`: works out each change to an agent's settings, so it can be shown before it is made.

use std::path::{Path, PathBuf};

use clap::ValueEnum;
use serde_json::{Value, json};

use super::json::Document;
use super::places::Registration;
use super::{Agent, Scope};
use crate::asset::{AssetRef, AssetType};
use crate::base::error::{IoContext, Result};
use crate::base::text::shell_word;
use crate::config::{POLICY_FILE, SettingsFile, home_dir, toml_table};
use crate::review::direct::{Incoming, Options};
use crate::review::{Content, Run, Workspace};
use crate::source::{Stash, resolve};

const SERVER: &str = "renga";
const SKILL_NAME: &str = "renga-propose";
const SKILL: &str = include_str!("SKILL.md");

/// The commands that write the stash or decide for a person. The last two rules catch any command
/// with flags before its verb, which a prefix cannot see past.
const ASK_FIRST: [&str; 15] = [
    "Bash(renga proposal accept:*)",
    "Bash(renga proposal revert:*)",
    "Bash(renga proposal drain:*)",
    "Bash(renga proposal capture:*)",
    "Bash(renga proposal purge:*)",
    "Bash(renga proposal restore:*)",
    "Bash(renga review:*)",
    "Bash(renga remember:*)",
    "Bash(renga import:*)",
    "Bash(renga init:*)",
    "Bash(renga migrate:*)",
    "Bash(renga connect:*)",
    "Bash(renga sync:*)",
    "Bash(renga -*)",
    "Bash(renga proposal -*)",
];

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

/// Where the settings are, and how they name the stash.
struct Target<'a> {
    stash: Option<&'a Stash>,
    project: Option<&'a Path>,
    program: String,
    /// `--stash DIR`, unless renga finds the stash by itself from there.
    pin: Vec<String>,
}

impl<'a> Target<'a> {
    fn new(stash: Option<&'a Stash>, scope: Option<Scope>) -> Result<Self> {
        let is_a_projects = |root: &&Path| {
            (root.ends_with(".claude") || root.ends_with(".agents"))
                && root.parent() != home_dir().canonicalize().ok().as_deref()
        };
        let around = stash.map(Stash::root).filter(is_a_projects).and_then(Path::parent);
        let (project, place) = match (stash, scope, around) {
            (None, ..) => (None, None),
            (Some(stash), Some(Scope::User), _) | (Some(stash), None, None) => {
                (None, Some(stash.root().to_string_lossy().into_owned()))
            }
            (Some(_), _, Some(project)) => (Some(project), None),
            (Some(stash), Some(Scope::Project), None) => {
                (Some(stash.workdir()), Some(stash.prefix().to_owned()).filter(|prefix| !prefix.is_empty()))
            }
        };
        // A project's files are shared with teammates, so they name nothing of this machine.
        let program = if project.is_some() { SERVER.to_owned() } else { program()? };
        Ok(Self {
            stash,
            project,
            program,
            pin: place.into_iter().flat_map(|place| ["--stash".to_owned(), place]).collect(),
        })
    }

    fn registrations(&self, agent: Agent) -> Vec<Registration> {
        let args = [&["mcp".to_owned()], &self.pin[..], &["--generator".to_owned(), agent.name().to_owned()]]
            .concat();
        agent.registrations(self.project, &self.program, &args)
    }

    /// The stash, if the agent reads its skills; otherwise the agent's own folder.
    fn skill_home(&self, agent: Agent) -> PathBuf {
        let homes = agent.skill_homes(self.project);
        let is_read =
            |root: &&Path| homes.iter().any(|home| resolve(&home.join("skills")) == root.join("skills"));
        self.stash.map(Stash::root).filter(is_read).map_or_else(|| homes[0].clone(), Path::to_owned)
    }

    /// An entry is renga's if `connect` could have written it. From a project, one for the whole
    /// user is renga's only if it names no stash: otherwise it serves another.
    fn owns(&self, registration: &Registration, entry: &Value, agent: Agent) -> bool {
        let words = |entry: &Value| {
            entry.get("args").unwrap_or(&entry["command"]).as_array().cloned().unwrap_or_default()
        };
        let is_outside = self.project.is_some_and(|project| !registration.file.starts_with(project));
        words(entry).ends_with(&["--generator".into(), agent.name().into()])
            && (!is_outside || words(entry) == words(&registration.entry))
    }

    fn is_connected(&self, agent: Agent) -> bool {
        let has_ours = |registration: &Registration| {
            SettingsFile::read(&registration.file)
                .ok()
                .and_then(|file| entry_in(&file, registration))
                .is_some_and(|entry| self.owns(registration, &entry, agent))
        };
        self.registrations(agent).iter().any(has_ours)
    }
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
        settings.push(claude_settings(
            &agent.folder(target.project).join("settings.json"),
            &words.join(" "),
            request,
        )?);
    }

    let home = target.skill_home(agent);
    if let Some(root) = stash.map(Stash::root).filter(|root| *root != home && !remove) {
        notes.push(format!(
            "{} does not load skills from {}; it reaches them through renga's search and read tools.",
            agent.name(),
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

fn is_toml(file: &SettingsFile) -> bool {
    file.path.extension().is_some_and(|extension| extension == "toml")
}

/// What a file has under renga's name now.
fn entry_in(file: &SettingsFile, registration: &Registration) -> Option<Value> {
    let text = file.before.as_deref()?.trim_start_matches('\u{FEFF}');
    let settings: Value = if is_toml(file) {
        toml::from_str(text).ok()?
    } else {
        jsonc_parser::parse_to_serde_value(text, &Default::default()).ok()?
    };
    settings.get(registration.servers)?.get(SERVER).cloned()
}

/// `renga` if the PATH has it; otherwise this very program.
fn program() -> Result<String> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    if std::env::split_paths(&path).any(|dir| dir.join(SERVER).is_file()) {
        return Ok(SERVER.to_owned());
    }
    Ok(std::env::current_exe().cannot("find", SERVER)?.to_string_lossy().into_owned())
}

fn register(
    mut file: SettingsFile,
    Registration { servers, entry, .. }: &Registration,
    remove: bool,
) -> Result<SettingsFile> {
    if is_toml(&file) {
        file.edit_toml(|document| {
            if remove {
                document
                    .get_mut(servers)
                    .and_then(|servers| servers.as_table_like_mut())
                    .map(|servers| servers.remove(SERVER));
                return Ok(());
            }
            let server = toml_table(document, &[servers, SERVER])?;
            let args: toml_edit::Array =
                entry["args"].as_array().into_iter().flatten().filter_map(Value::as_str).collect();
            server.insert("command", toml_edit::value(entry["command"].as_str().unwrap_or(SERVER)));
            server.insert("args", toml_edit::value(args));
            Ok(())
        })?;
    } else {
        let edit = |document: &Document| {
            if remove {
                document.remove(&[servers, SERVER]);
                return Ok(());
            }
            document.merge(&[servers, SERVER], entry)
        };
        file.edit(|text| Document::edit(text, edit))?;
    }
    Ok(file)
}

fn claude_settings(path: &Path, command: &str, request: Request) -> Result<SettingsFile> {
    let hooks = json!([{ "type": "command", "command": command, "timeout": 10 }]);
    let at_start = Vec::from_iter((!request.remove).then(|| json!({ "hooks": hooks })));
    let guard = Vec::from_iter(
        (!request.remove && request.guard).then(|| json!({ "matcher": "Edit|Write", "hooks": hooks })),
    );
    let is_our_hook = |group: &Value| {
        let runs_renga = |hook: &Value| {
            let program = hook["command"]
                .as_str()
                .and_then(|command| Some(command.split_once(" hook")?.0.trim_matches('\'')));
            program.is_some_and(|program| Path::new(program).ends_with(SERVER))
        };
        group["hooks"].as_array().is_some_and(|hooks| !hooks.is_empty() && hooks.iter().all(runs_renga))
    };
    let mut file = SettingsFile::read(path)?;
    file.edit(|text| {
        Document::edit(text, |document| {
            document.set_items(["hooks", "SessionStart"], is_our_hook, &at_start)?;
            document.set_items(["hooks", "PreToolUse"], is_our_hook, &guard)?;
            document.set_block(["permissions", "ask"], &ASK_FIRST.map(Value::from), !request.remove)
        })
    })?;
    Ok(file)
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
