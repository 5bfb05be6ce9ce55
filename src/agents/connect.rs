//! `renga connect`: works out each change to an agent's settings, so it can be shown before it is made.

use std::path::{Path, PathBuf};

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
use crate::source::Stash;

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

pub fn plan(stash: &Stash, request: Request) -> Result<Plan> {
    let Request { agent, remove, .. } = request;
    // A project's stash is one that renga finds by itself from inside the project.
    let is_agent_folder = stash.root().ends_with(".claude") || stash.root().ends_with(".agents");
    let project = stash
        .root()
        .parent()
        .filter(|parent| is_agent_folder && home_dir().canonicalize().ok().as_deref() != Some(parent));
    let (project, is_found) = match (request.scope, project) {
        (Some(Scope::User), _) | (None, None) => (None, false),
        (_, Some(project)) => (Some(project), true),
        (Some(Scope::Project), None) => (Some(stash.workdir()), stash.prefix().is_empty()),
    };
    // A project's files are shared with teammates, so they name nothing of this machine.
    let program = if project.is_some() { SERVER.to_owned() } else { program()? };
    let place =
        project.map_or_else(|| stash.root().to_string_lossy().into_owned(), |_| stash.prefix().to_owned());
    let pin = if is_found { Vec::new() } else { vec!["--stash".to_owned(), place] };
    let args = [&["mcp".to_owned()], &pin[..], &["--generator".to_owned(), agent.name().to_owned()]].concat();

    let mut settings = Vec::new();
    for registration in agent.registrations(project, &program, &args) {
        settings.push(register(&registration, remove)?);
    }
    if agent == Agent::Claude {
        let words: Vec<String> =
            [&program, "hook"].into_iter().chain(pin.iter().map(String::as_str)).map(shell_word).collect();
        settings.push(claude_settings(
            &agent.folder(project).join("settings.json"),
            &words.join(" "),
            request,
        )?);
    }

    let homes = agent.skill_homes(project);
    let is_the_stash = |home: &&PathBuf| {
        home.join("skills").canonicalize().ok().or_else(|| Some(home.canonicalize().ok()?.join("skills")))
            == Some(stash.root().join("skills"))
    };
    let mut notes = Vec::new();
    let home = homes.iter().find(is_the_stash).map_or_else(|| homes[0].clone(), |_| stash.root().to_owned());
    if home != stash.root() && !remove {
        notes.push(format!(
            "{} does not load skills from {}; it reaches them through renga's search and read tools.",
            agent.name(),
            stash.root().display()
        ));
    }
    let mut skill = SettingsFile::read(&home.join("skills").join(SKILL_NAME).join("SKILL.md"))?;
    if skill.before.as_deref().is_none_or(|text| text == SKILL) {
        skill.after = (!remove).then(|| SKILL.to_owned());
    } else {
        notes.push(format!("{} has been changed, so it is left as it is.", skill.path.display()));
    }
    let skill_stash = home.join(POLICY_FILE).exists().then(|| Stash::open(&home)).transpose()?;
    Ok(Plan { settings, skill, skill_stash, notes })
}

/// `renga` if the PATH has it; otherwise this very program.
fn program() -> Result<String> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    if std::env::split_paths(&path).any(|dir| dir.join(SERVER).is_file()) {
        return Ok(SERVER.to_owned());
    }
    Ok(std::env::current_exe().cannot("find", SERVER)?.to_string_lossy().into_owned())
}

fn register(Registration { file, servers, entry }: &Registration, remove: bool) -> Result<SettingsFile> {
    let mut file = SettingsFile::read(file)?;
    if file.path.extension().is_some_and(|extension| extension == "toml") {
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
    let rules = if request.remove { Vec::new() } else { ASK_FIRST.map(Value::from).to_vec() };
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
            document.set_items(
                ["permissions", "ask"],
                |rule| ASK_FIRST.iter().any(|ours| rule == ours),
                &rules,
            )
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
