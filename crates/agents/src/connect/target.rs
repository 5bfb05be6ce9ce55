//! Whose settings `connect` changes: a project's or the user's.

use std::path::{Path, PathBuf};

use renga_core::error::{IoContext, Result};
use renga_core::settings::SettingsFile;
use renga_core::stash::{Stash, resolve};
use renga_core::{Agent, Environment};

use super::Scope;
use super::launch::{Launch, PROGRAM};
use super::places::{Registration, registrations};
use super::server::entry_in;

/// Where the settings are, and how they name the stash.
pub struct Target<'a> {
    pub env: &'a Environment,
    stash: Option<&'a Stash>,
    pub project: Option<&'a Path>,
    pub launch: Launch,
}

impl<'a> Target<'a> {
    /// With no `scope`, a project's stash is connected in the project. So is a repository of nothing but
    /// assets, if the user's settings already serve another stash.
    pub fn new(
        env: &'a Environment,
        stash: Option<&'a Stash>,
        agent: Agent,
        scope: Option<Scope>,
    ) -> Result<Self> {
        let user = Self::in_scope(env, stash, Scope::User)?;
        let is_taken = || user.launches(agent).any(|launch| !user.is_served_by(&launch));
        let is_projects = |stash: &Stash| {
            let is_connected_for_user = user.launches(agent).any(|launch| launch.stash == user.launch.stash);
            stash.project().is_some()
                && (is_agents(stash.root())
                    || !is_connected_for_user && (!stash.is_standalone() || is_taken()))
        };
        match scope {
            Some(Scope::Project) => Self::in_scope(env, stash, Scope::Project),
            None if stash.is_some_and(is_projects) => Self::in_scope(env, stash, Scope::Project),
            _ => Ok(user),
        }
    }

    fn in_scope(env: &'a Environment, stash: Option<&'a Stash>, scope: Scope) -> Result<Self> {
        let is_a_projects =
            |root: &&Path| is_agents(root) && root.parent() != env.home.canonicalize().ok().as_deref();
        let around = stash.map(Stash::root).filter(is_a_projects).and_then(Path::parent);
        let (project, place) = match (stash, scope, around) {
            (None, ..) => (None, None),
            (Some(stash), Scope::User, _) => (None, Some(stash.root().to_string_lossy().into_owned())),
            (Some(_), _, Some(project)) => (Some(project), None),
            (Some(stash), Scope::Project, None) => {
                (Some(stash.workdir()), Some(stash.prefix().to_owned()).filter(|prefix| !prefix.is_empty()))
            }
        };
        // A project's files are shared with teammates, so they name nothing of this machine.
        let program = if project.is_some() { PROGRAM.to_owned() } else { program(env)? };
        Ok(Self { env, stash, project, launch: Launch { program, stash: place } })
    }

    /// Whether `other` starts renga on this stash. It also counts if its stash no longer exists, so
    /// that a stale entry can be removed.
    pub(crate) fn is_served_by(&self, other: &Launch) -> bool {
        let place = |pin: &String| self.project.unwrap_or(Path::new("")).join(pin);
        let (ours, theirs) = (self.launch.stash.as_ref().map(place), other.stash.as_ref().map(place));
        let root = |place: Option<PathBuf>| {
            place.map(|place| Stash::widened(&place).unwrap_or_else(|| resolve(&place)))
        };
        self.stash.is_none()
            || theirs.as_ref().is_some_and(|theirs| !theirs.exists())
            || root(theirs) == root(ours)
    }

    /// Whether `connect` could have written this program here.
    pub(crate) fn could_have_named(&self, program: &str) -> bool {
        program == PROGRAM || (self.project.is_none() && Path::new(program).ends_with(PROGRAM))
    }

    /// `old`, changed to use this stash. It keeps its program, which the user may have chosen,
    /// unless that no longer exists.
    pub(crate) fn repointed(&self, old: &Launch) -> Launch {
        let program = Path::new(&old.program);
        let is_gone = self.could_have_named(&old.program) && program.is_absolute() && !program.exists();
        Launch {
            program: if is_gone { &self.launch } else { old }.program.clone(),
            stash: self.launch.stash.clone(),
        }
    }

    /// The project, if `registration` is in a file that the user's other projects read too.
    pub fn sharing(&self, registration: &Registration) -> Option<&Path> {
        self.project.filter(|project| !registration.file.starts_with(project))
    }

    /// The folder whose `skills` the agent loads: the stash if it is one, otherwise the agent's own folder.
    pub(crate) fn skill_home(&self, agent: Agent) -> PathBuf {
        let homes = agent.skill_homes(self.env, self.project);
        let is_read =
            |root: &&Path| homes.iter().any(|home| resolve(&home.join("skills")) == root.join("skills"));
        self.stash.map(Stash::root).filter(is_read).map_or_else(|| homes[0].clone(), Path::to_owned)
    }

    /// How each of the agent's files starts renga now.
    pub(crate) fn launches(&self, agent: Agent) -> impl Iterator<Item = Launch> {
        registrations(self.env, agent, self.project, &self.launch).into_iter().filter_map(
            move |registration| {
                Launch::of_server(
                    &entry_in(&SettingsFile::read(&registration.file).ok()?, &registration)?,
                    agent,
                )
            },
        )
    }
}

/// Whether `root` is a folder in which a command run beside it finds a stash.
fn is_agents(root: &Path) -> bool {
    root.ends_with(".claude") || root.ends_with(".agents")
}

/// The program to write in the settings: `renga` if it is on the PATH, otherwise this executable's path.
fn program(env: &Environment) -> Result<String> {
    let path = env.raw("PATH").unwrap_or_default();
    if std::env::split_paths(&path).any(|dir| dir.join(PROGRAM).is_file()) {
        return Ok(PROGRAM.to_owned());
    }
    Ok(std::env::current_exe().cannot("find", PROGRAM)?.to_string_lossy().into_owned())
}
