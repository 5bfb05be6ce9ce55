//! Whether a stash is a person's own, or a project's.

use std::path::Path;

use super::{Stash, folder, resolve};
use crate::Agent;
use crate::asset::path;
use crate::layout::conventions::is_agent_folder;
use crate::layout::survey::holds_only_assets;

impl Stash {
    /// Whether it is the user's home, an agent's home, or a repository that an agent's home links into.
    pub fn is_users(&self) -> bool {
        *self.is_users.get_or_init(|| {
            let (env, home) = (&self.env, resolve(&self.env.home));
            let is_hidden =
                self.root.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
            let mut homes = Agent::ALL.iter().map(|agent| agent.home(env)).filter(|dir| dir.exists());
            self.root == home
                || (is_hidden && self.root.parent() == Some(&home))
                || self.root.starts_with(resolve(&env.config_home()))
                || homes.any(|dir| {
                    ["", "skills", "CLAUDE.md", "AGENTS.md"]
                        .iter()
                        .any(|name| resolve(&dir.join(name)).starts_with(&self.root))
                })
        })
    }

    /// The top folder of the project in which agents would find this stash. `None` for the user's own.
    pub fn project(&self) -> Option<&Path> {
        let is_agents = self.workdir.file_name().is_some_and(|name| is_agent_folder(&name.to_string_lossy()));
        let is_home = || self.workdir == resolve(&self.env.home);
        match () {
            () if self.is_users() => None,
            () if is_agents => self.workdir.parent(),
            () if !self.prefix.is_empty() && is_home() => Some(&self.root)
                .filter(|_| !self.is_agent_folder())
                .map(|root| &**root)
                .or(self.root.parent()),
            () => Some(&self.workdir),
        }
    }

    fn is_agent_folder(&self) -> bool {
        is_agent_folder(path::split(&self.prefix).1)
    }

    /// Whether it is a repository of assets and nothing else, which people use from other projects.
    pub fn is_standalone(&self) -> bool {
        let mut names =
            Vec::from_iter(folder::entries(&self.root).unwrap_or_default().into_iter().map(|(name, _)| name));
        // `connect` puts one skill in an agent's folder, which does not make a project.
        let has_own_skills = |name: &&String| {
            is_agent_folder(name)
                && folder::entries(&self.root.join(name).join("skills")).is_ok_and(|skills| {
                    skills.iter().any(|(skill, _)| skill != crate::reach::loaders::CONNECT_SKILL)
                })
        };
        names.extend(Vec::from_iter(
            names.iter().filter(has_own_skills).map(|name| path::join(name, "skills")),
        ));
        self.project() == Some(&self.root) && holds_only_assets(names.iter().map(String::as_str))
    }
}
