//! The ignore rules that keep all but assets out of a repository that `init` has made.

use super::Plan;
use crate::asset::{AssetType, path};
use crate::base::error::{IoContext, Result};
use crate::config::POLICY_FILE;
use crate::source::folder;
use std::fs;
use std::path::Path;

pub(super) const EXCLUDE_FILE: &str = ".git/info/exclude";

const EXCLUDE_HEADER: &str = "# Written by `renga init`: only assets are tracked here.";

const AGENT_HOMES: [&str; 8] =
    [".claude", ".agents", ".codex", ".copilot", ".gemini", ".cursor", ".opencode", "opencode"];

impl Plan {
    /// An agent's home holds credentials and logs, now or later. The rules go where git keeps them
    /// for this repository alone, so that `git add -A` takes only assets.
    pub(super) fn exclude_the_rest(&self) -> Result<()> {
        let root = &self.stash_dir;
        let is_ours =
            |name: &str| AssetType::of_folder(name).is_some() || [POLICY_FILE, ".git"].contains(&name);
        let is_agent_home = root.file_name().is_some_and(|name| AGENT_HOMES.iter().any(|home| name == *home));
        let mut rules = Vec::new();
        if is_agent_home || folder::entries(root)?.iter().any(|(name, _)| !is_ours(name)) {
            rules.extend(["/*".to_owned(), format!("!/{POLICY_FILE}")]);
            rules.extend(AssetType::ALL.map(|kind| format!("!/{}", kind.folder())));
        }
        rules.extend(path::LITTER.map(str::to_owned));
        rules.extend(self.left_out.iter().map(|file| exclusion(&file.path)));
        let earlier = fs::read_to_string(root.join(EXCLUDE_FILE)).unwrap_or_default();
        let (file, text) =
            (root.join(EXCLUDE_FILE), format!("{earlier}\n{EXCLUDE_HEADER}\n{}\n", rules.join("\n")));
        fs::create_dir_all(root.join(".git/info"))
            .and_then(|()| fs::write(&file, text))
            .cannot("write", &file)
    }
}

pub(super) fn own_rules(root: &Path) -> Option<String> {
    fs::read_to_string(root.join(EXCLUDE_FILE)).ok().filter(|rules| rules.contains(EXCLUDE_HEADER))
}

/// The ignore rule for exactly this path.
pub(super) fn exclusion(path: &str) -> String {
    let escape =
        |c: char| "\\*?[ ".contains(c).then_some('\\').into_iter().chain([if c == '\n' { '?' } else { c }]);
    format!("/{}", path.chars().flat_map(escape).collect::<String>())
}
