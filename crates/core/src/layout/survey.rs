//! The layout that `init` writes, worked out from what a folder holds.

use std::collections::BTreeMap;

use super::conventions::{AGENT_FILES, INSTRUCTION_NAMES, is_agent_folder, is_for_people};
use super::{Layout, Pattern, usual_patterns};
use crate::asset::{AssetType, path};
use crate::settings::POLICY_FILE;

/// A file that an agent would load, and a pattern that would cover it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Loadable {
    pub path: String,
    pub kind: AssetType,
    pub pattern: String,
}

/// The instruction files of a project, whether or not it has them yet.
const USUAL_INSTRUCTIONS: [&str; 7] = [
    "**/CLAUDE.md",
    "**/AGENTS.md",
    "**/GEMINI.md",
    ".claude/rules/**/*.md",
    ".cursor/rules/**/*.mdc",
    ".github/copilot-instructions.md",
    ".github/instructions/**/*.instructions.md",
];
/// How many folders must be alike for one pattern to take in any other like them.
const FEWEST_ALIKE: usize = 3;

impl Layout {
    fn empty() -> Self {
        Self { patterns: BTreeMap::new(), is_stated: true, ..Self::default() }
    }

    /// For a stash that is an agent's own folder. `agent` is that folder's usual name, such as `.claude`.
    pub fn of_agent_folder(agent: &str) -> Self {
        let mut layout = Self { is_stated: true, ..Self::default() };
        INSTRUCTION_NAMES[..3].iter().for_each(|name| layout.add(AssetType::Instruction, Pattern::new(name)));
        for (_, pattern, kind) in AGENT_FILES.iter().filter(|(folder, ..)| *folder == agent) {
            layout.add(*kind, Pattern::new(pattern));
        }
        // Codex keeps its built-in skills there.
        layout.exclude.extend((agent == ".codex").then(|| Pattern::new("skills/.system")));
        layout
    }

    /// For a stash that is the user's whole home.
    pub fn of_home() -> Self {
        let mut layout = Self { is_stated: true, ..Self::default() };
        for folder in [".claude", ".agents", ".codex", ".copilot", ".cursor", ".gemini"] {
            let own = Self::of_agent_folder(folder);
            let moved = |pattern: &Pattern| Pattern::new(&path::join(folder, pattern.as_str()));
            let loaded =
                own.patterns().filter(|(kind, _)| matches!(kind, AssetType::Skill | AssetType::Instruction));
            loaded.for_each(|(kind, pattern)| layout.add(kind, moved(pattern)));
            let listed = AGENT_FILES.iter().filter(|(name, ..)| *name == folder);
            listed.for_each(|(_, pattern, kind)| layout.add(*kind, moved(&Pattern::new(pattern))));
            layout.exclude.extend(own.exclude.iter().map(moved));
        }
        layout
    }

    /// For any other folder, which holds `files`. `is_tracked` says whether git already tracks them.
    pub fn of_folder(files: &[String], is_tracked: bool, loadable: &[Loadable]) -> Self {
        let has = |folder: &str| files.iter().any(|file| path::below(file, folder).is_some());
        // A stash that akm made has other folders too.
        let is_akms = has(".akm")
            || (["lessons", "memories"].into_iter().any(has) && ["skills", "knowledge"].into_iter().any(has));
        let is_for_assets = is_akms || holds_only_assets(files.iter().map(String::as_str));
        let mut layout = Self::empty();
        USUAL_INSTRUCTIONS
            .iter()
            .for_each(|pattern| layout.add(AssetType::Instruction, Pattern::new(pattern)));
        layout.cover(loadable);
        for kind in AssetType::with_folders() {
            let is_rengas_own = matches!(kind, AssetType::Knowledge | AssetType::Lesson | AssetType::Memory);
            let keeps_its_folder = match kind {
                // A repository of skills has scripts of its own, for its CI.
                AssetType::Script if is_tracked && has("scripts") => is_akms,
                _ => is_for_assets || (is_rengas_own && !has(kind.plural())),
            };
            for usual in usual_patterns(kind) {
                if keeps_its_folder {
                    layout.add(kind, usual);
                } else if !matches!(kind, AssetType::Script | AssetType::Workflow) {
                    layout.add(kind, Pattern::new(&format!(".claude/{usual}")));
                }
            }
        }
        for pattern in [".claude/skills/**", ".agents/skills/**"].into_iter().filter(|_| !is_for_assets) {
            layout.add(AssetType::Skill, Pattern::new(pattern));
        }
        layout
    }

    /// Adds patterns for `loadable`. Those that cover the most come first, since a new asset goes there.
    fn cover(&mut self, loadable: &[Loadable]) {
        let mut counts: BTreeMap<(AssetType, String), usize> = BTreeMap::new();
        loadable.iter().for_each(|file| *counts.entry((file.kind, file.pattern.clone())).or_default() += 1);
        let mut found = Vec::from_iter(generalise(counts));
        found.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
        for ((kind, pattern), _) in found {
            Pattern::try_from(pattern).into_iter().for_each(|pattern| self.add(kind, pattern));
        }
    }

    /// Takes in the layout of the stash in the folder `prefix`. Its places come first, so that new
    /// assets go where they did.
    pub fn take_over(&mut self, prefix: &str, inner: &Self, is_used: impl Fn(&str) -> bool) {
        let moved = |pattern: &Pattern| Pattern::new(&path::join(prefix, pattern.as_str()));
        for kind in AssetType::ALL {
            let own = self.patterns.remove(&kind).unwrap_or_default();
            let is_wanted = |pattern: &Pattern| match kind {
                AssetType::Instruction => !own.iter().any(|wide| wide.matches(pattern.as_str())),
                AssetType::Script | AssetType::Workflow => is_used(pattern.base()),
                _ => true,
            };
            let inner = Vec::from_iter(inner.patterns_of(kind).iter().map(moved).filter(is_wanted));
            // An unused folder at the root would take over the old refs of its type.
            let own =
                own.into_iter().filter(|own| !usual_patterns(kind).contains(own) || is_used(own.base()));
            inner.into_iter().chain(own).for_each(|pattern| self.add(kind, pattern));
        }
        self.exclude.extend(inner.exclude.iter().map(moved));
        self.widened_from.extend(inner.widened_from.iter().map(moved).chain([Pattern::new(prefix)]));
    }

    /// The keys of the `[layout]` table that differ from their defaults, with their patterns.
    pub fn entries(&self) -> Vec<(&'static str, &[Pattern])> {
        let mut entries = Vec::from_iter(AssetType::ALL.into_iter().filter_map(|kind| {
            Some((kind.plural(), self.patterns_of(kind))).filter(|(_, own)| *own != usual_patterns(kind))
        }));
        let others = [("exclude", self.exclude.as_slice()), ("widenedFrom", &self.widened_from)];
        entries.extend(others.into_iter().filter(|(_, patterns)| !patterns.is_empty()));
        entries
    }
}

/// Whether a folder with these files or folders is nothing but a stash, and so not a project.
pub fn holds_only_assets<'a>(mut paths: impl Iterator<Item = &'a str>) -> bool {
    paths.all(|path| {
        let top = path.split('/').next().unwrap_or_default();
        let is_agents = is_agent_folder(top) && path.split('/').nth(1).is_some_and(|name| name == "skills");
        (top.starts_with('.') && !is_agents)
            || top == POLICY_FILE
            || AssetType::of_folder(top).is_some()
            || INSTRUCTION_NAMES.contains(&top)
            || is_for_people(top.split('-').next().unwrap_or_default())
    })
}

/// Puts `*` for the one folder in which several patterns differ, and for a plugin's name.
fn generalise(counts: BTreeMap<(AssetType, String), usize>) -> BTreeMap<(AssetType, String), usize> {
    let wider = |pattern: &str| -> Vec<String> {
        let names: Vec<&str> = pattern.split('/').collect();
        let is_free = |name: &&&str| {
            !name.starts_with('.') && !name.contains('*') && AssetType::of_folder(name).is_none()
        };
        let free = names[..names.len() - 1].iter().take_while(is_free).count();
        (0..free).rev().map(|at| [&names[..at], &["*"], &names[at + 1..]].concat().join("/")).collect()
    };
    let mut alike: BTreeMap<(AssetType, String), usize> = BTreeMap::new();
    for (kind, pattern) in counts.keys() {
        wider(pattern).into_iter().for_each(|wide| *alike.entry((*kind, wide)).or_default() += 1);
    }
    let mut general = BTreeMap::new();
    for ((kind, pattern), count) in counts {
        let is_wanted =
            |wide: &String| alike[&(kind, wide.clone())] >= FEWEST_ALIKE || wide.contains("plugins/*/");
        *general
            .entry((kind, wider(&pattern).into_iter().find(is_wanted).unwrap_or(pattern)))
            .or_default() += count;
    }
    general
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::layout::conventions::recognise;

    fn patterns(files: &[&str], kind: AssetType) -> Vec<String> {
        let files: Vec<String> = files.iter().map(ToString::to_string).collect();
        let loadable = files.iter().filter_map(|path| {
            recognise(path, &|_| false).map(|(kind, pattern)| Loadable { path: path.clone(), kind, pattern })
        });
        let layout = Layout::of_folder(&files, true, &loadable.collect::<Vec<_>>());
        layout.patterns_of(kind).iter().map(ToString::to_string).collect()
    }

    #[test]
    fn folders_that_are_alike_share_a_pattern() {
        let files = ["plugins/ops/skills/a/SKILL.md", "one/a/SKILL.md", "two/b/SKILL.md", "three/c/SKILL.md"];
        assert_eq!(
            patterns(&files, AssetType::Skill),
            ["*/*", "plugins/*/skills/**", ".claude/skills/**", ".agents/skills/**"]
        );
    }

    #[test]
    fn a_repositorys_own_scripts_and_lessons_are_not_assets() {
        assert!(patterns(&["skills/a/SKILL.md", "scripts/ci/lint.sh"], AssetType::Script).is_empty());
        assert_eq!(
            patterns(&["src/main.rs", "lessons/one.md"], AssetType::Lesson),
            [".claude/lessons/**/*.md"]
        );
        assert_eq!(patterns(&["README.md"], AssetType::Script), ["scripts/**"]);
    }
}
