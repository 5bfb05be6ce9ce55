//! The ignore rules that keep an agent's credentials and logs out of the repository that holds its home.

use std::fs;
use std::path::{Path, PathBuf};

use renga_core::asset::{AssetType, path};
use renga_core::error::Result;
use renga_core::layout::Layout;
use renga_core::settings::POLICY_FILE;
use renga_core::stash::{Stash, resolve};
use renga_core::system::disk;
use renga_core::{Agent, Environment};

const HEADER: &str = "# Written by `renga init`: only assets are tracked here.";

/// Files and folders that identify an agent's home, whatever its name.
const TELLTALES: [&str; 4] = [".credentials.json", "oauth_creds.json", "history.jsonl", "shell-snapshots"];
/// What people write by hand in an agent's home, besides assets.
const HAND_WRITTEN: [&str; 6] = ["CLAUDE.md", "AGENTS.md", "GEMINI.md", "rules", "hooks", "output-styles"];

/// Whether `root` is an agent's home, which holds or will hold credentials and logs. Symlinks are
/// followed. `covering` is its place in a repository, if it has one yet.
pub(crate) fn is_agent_home(env: &Environment, root: &Path, covering: Option<&Stash>) -> bool {
    let hidden_names = || Agent::ALL.iter().map(|agent| format!(".{agent}")).chain([".agents".to_owned()]);
    let mut homes =
        Agent::ALL.iter().map(|agent| agent.home(env)).chain(hidden_names().map(|name| env.home.join(name)));
    // These folders count as an agent's home only in a repository that `init` creates for them.
    let is_likely = resolve(&env.home) == root || hidden_names().any(|name| root.ends_with(name));
    homes.any(|home| resolve(&home) == root)
        || TELLTALES.iter().any(|name| root.join(name).exists())
        || (is_likely && covering.is_none_or(|stash| Rules::of(stash).hides_the_rest()))
}

/// The rules in `.git/info/exclude`, which no clone shares.
pub struct Rules {
    file: PathBuf,
    prefix: String,
    text: String,
}

impl Rules {
    pub fn of(stash: &Stash) -> Self {
        let file = stash.exclude_file();
        Self { text: fs::read_to_string(&file).unwrap_or_default(), file, prefix: stash.prefix().to_owned() }
    }

    /// Whether an earlier `init` left out exactly this path of the stash.
    pub(crate) fn leaves_out(&self, path: &str) -> bool {
        self.has(&self.rule_for(path))
    }

    /// Whether the rules ignore everything but the assets, the policy and the [`HAND_WRITTEN`] files.
    pub(crate) fn hides_the_rest(&self) -> bool {
        self.has(&self.rule_for_the_rest())
    }

    fn has(&self, rule: &str) -> bool {
        self.text.split_once(HEADER).is_some_and(|(_, ours)| ours.lines().any(|line| line == rule))
    }

    fn rule_for(&self, path: &str) -> String {
        let escape = |c: char| {
            "\\*?[ ".contains(c).then_some('\\').into_iter().chain([if c == '\n' { '?' } else { c }])
        };
        format!("/{}", path::join(&self.prefix, path).chars().flat_map(escape).collect::<String>())
    }

    fn rule_for_the_rest(&self) -> String {
        format!("{}*", self.rule_for(""))
    }

    pub(crate) fn hide_the_rest(&mut self, is_wanted: bool, layout: &Layout) {
        let names = Vec::from_iter(
            AssetType::with_folders().map(AssetType::plural).chain([POLICY_FILE]).chain(HAND_WRITTEN),
        );
        let mut rules = vec![self.rule_for_the_rest()];
        rules.extend(names.iter().map(|name| format!("!{}", self.rule_for(name))));
        let places = layout.patterns().map(|(_, pattern)| pattern.base());
        for place in places.filter(|place| {
            place.split('/').next().is_some_and(|top| !top.is_empty() && !names.contains(&top))
        }) {
            // Git looks inside a folder only if the folder itself is not ignored.
            rules.extend(
                path::folders(place)
                    .map(|folder| self.rule_for(folder))
                    .flat_map(|folder| [format!("!{folder}"), format!("{folder}/*")]),
            );
            rules.push(format!("!{}", self.rule_for(place)));
        }
        let mut seen = std::collections::HashSet::new();
        rules.retain(|rule| seen.insert(rule.clone()));
        if is_wanted { self.add(rules) } else { self.remove(&rules) }
    }

    /// Adds ignore rules for litter and for the `left_out` paths, and removes the rules for the
    /// `taken` paths.
    pub fn update<'a>(&mut self, left_out: impl Iterator<Item = &'a str>, taken: &[String]) {
        self.add(
            path::LITTER
                .map(str::to_owned)
                .into_iter()
                .chain(left_out.map(|path| self.rule_for(path)))
                .collect(),
        );
        self.remove(&Vec::from_iter(taken.iter().map(|path| self.rule_for(path))));
    }

    fn add(&mut self, mut rules: Vec<String>) {
        rules.retain(|rule| !self.has(rule));
        if !self.text.contains(HEADER) {
            rules.insert(0, format!("\n{HEADER}"));
        }
        self.text.extend(rules.into_iter().map(|rule| rule + "\n"));
    }

    fn remove(&mut self, rules: &[String]) {
        let unwanted: std::collections::HashSet<&str> = rules.iter().map(String::as_str).collect();
        if let Some((theirs, ours)) = self.text.split_once(HEADER) {
            let kept: String = ours
                .split_inclusive('\n')
                .filter(|line| !unwanted.contains(line.trim_end_matches('\n')))
                .collect();
            self.text = format!("{theirs}{HEADER}{kept}");
        }
    }

    pub(crate) fn are_rengas(&self) -> bool {
        self.text.contains(HEADER)
    }

    pub fn save(&self) -> Result<()> {
        if fs::read_to_string(&self.file).unwrap_or_default() == self.text {
            return Ok(());
        }
        disk::rewrite(&self.file, self.text.as_bytes())
    }
}
