//! Whose settings `connect` changes: a project's or the user's.

use super::places::Registration;
use super::server::{SERVER, entry_in};
use super::{Agent, Scope};
use crate::base::error::{IoContext, Result};
use crate::config::{SettingsFile, home_dir};
use crate::source::{Stash, resolve};
use serde_json::Value;
use std::path::{Path, PathBuf};

/// Where the settings are, and how they name the stash.
pub struct Target<'a> {
    stash: Option<&'a Stash>,
    pub project: Option<&'a Path>,
    pub program: String,
    /// `--stash DIR`, unless renga finds the stash by itself from there.
    pub pin: Vec<String>,
}

impl<'a> Target<'a> {
    pub fn new(stash: Option<&'a Stash>, scope: Option<Scope>) -> Result<Self> {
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

    pub fn registrations(&self, agent: Agent) -> Vec<Registration> {
        let args =
            [&["mcp".to_owned()], &self.pin[..], &["--generator".to_owned(), agent.to_string()]].concat();
        agent.registrations(self.project, &self.program, &args)
    }

    /// The stash, if the agent reads its skills; otherwise the agent's own folder.
    pub fn skill_home(&self, agent: Agent) -> PathBuf {
        let homes = agent.skill_homes(self.project);
        let is_read =
            |root: &&Path| homes.iter().any(|home| resolve(&home.join("skills")) == root.join("skills"));
        self.stash.map(Stash::root).filter(is_read).map_or_else(|| homes[0].clone(), Path::to_owned)
    }

    /// An entry is renga's if `connect` could have written it. From a project, one for the whole
    /// user is renga's only if it names no stash: otherwise it serves another.
    pub fn owns(&self, registration: &Registration, entry: &Value, agent: Agent) -> bool {
        let words = |entry: &Value| {
            entry.get("args").unwrap_or(&entry["command"]).as_array().cloned().unwrap_or_default()
        };
        let is_outside = self.project.is_some_and(|project| !registration.file.starts_with(project));
        words(entry).ends_with(&["--generator".into(), agent.to_string().into()])
            && (!is_outside || words(entry) == words(&registration.entry))
    }

    pub fn is_connected(&self, agent: Agent) -> bool {
        let has_ours = |registration: &Registration| {
            SettingsFile::read(&registration.file)
                .ok()
                .and_then(|file| entry_in(&file, registration))
                .is_some_and(|entry| self.owns(registration, &entry, agent))
        };
        self.registrations(agent).iter().any(has_ours)
    }
}

/// `renga` if the PATH has it; otherwise this very program.
fn program() -> Result<String> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    if std::env::split_paths(&path).any(|dir| dir.join(SERVER).is_file()) {
        return Ok(SERVER.to_owned());
    }
    Ok(std::env::current_exe().cannot("find", SERVER)?.to_string_lossy().into_owned())
}
