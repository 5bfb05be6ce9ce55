//! A quick test that rules out nearly all of a large repository's files, a folder at a time.

use std::collections::HashSet;

use super::conventions::{INSTRUCTION_NAMES, is_agent_folder};
use super::{Layout, Segment};
use crate::asset::{SKILL_FILE, path};

/// Lets through every file that could be part of an asset or be loaded by an agent, and some others.
/// Paths are from the repository's root.
pub struct Sieve<'a> {
    layout: &'a Layout,
    prefix: &'a str,
    /// The folders in the stash that hold a skill's main file.
    pub skills: HashSet<&'a str>,
    /// The last names of the patterns that start with `**`.
    names: Vec<&'a Segment>,
}

impl<'a> Sieve<'a> {
    /// `tracked` are the tracked files of the stash at `prefix`, from its root.
    pub fn new(layout: &'a Layout, prefix: &'a str, tracked: impl Iterator<Item = &'a str>) -> Self {
        let names = layout.patterns().filter_map(|(_, pattern)| pattern.after_any_depth()?.last()).collect();
        Self { layout, prefix, skills: tracked.filter_map(path::skill_folder).collect(), names }
    }

    /// Whether any file in `folder` passes, whatever its name.
    pub fn passes_all_in(&self, folder: &str) -> bool {
        let is_agents = |name: &str| {
            matches!(name, "commands" | "agents" | "rules" | "prompts")
                || (name.starts_with('.') && is_agent_folder(name))
        };
        let is_the_layouts = |inside: &str| {
            path::folders(inside).chain([inside]).any(|above| self.skills.contains(above))
                || self.layout.patterns().any(|(_, pattern)| pattern.leads_through(inside))
        };
        folder.is_empty()
            || folder == self.prefix
            || path::below(folder, self.prefix).is_some_and(is_the_layouts)
            || folder.split('/').any(is_agents)
    }

    pub fn passes_name(&self, name: &str) -> bool {
        name.eq_ignore_ascii_case(SKILL_FILE)
            || name == ".cursorrules"
            || INSTRUCTION_NAMES.contains(&name)
            || self.names.iter().any(|last| last.matches(name))
    }

    /// A test for files that come in order, which asks about each folder once.
    pub fn in_order<'f>(&self) -> impl FnMut(&'f str) -> bool {
        let mut last = None;
        move |file| {
            let (folder, name) = path::split(file);
            let known = last.filter(|(known, _)| *known == folder);
            last.insert(known.unwrap_or_else(|| (folder, self.passes_all_in(folder)))).1
                || self.passes_name(name)
        }
    }
}
