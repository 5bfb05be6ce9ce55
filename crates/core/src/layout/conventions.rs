//! The names by which agents find their files, and so the pattern that would cover each.

use crate::asset::{AssetType, path};
use crate::text::is_in;

use AssetType::{Agent, Command, Instruction};

/// Instruction files that are read in whatever folder they lie.
pub const INSTRUCTION_NAMES: [&str; 5] =
    ["CLAUDE.md", "AGENTS.md", "GEMINI.md", "AGENTS.override.md", "CLAUDE.local.md"];

/// What each agent's folder holds besides skills: the folder, the pattern within it, and the type.
pub const AGENT_FILES: [(&str, &str, AssetType); 22] = [
    (".claude", "commands/**/*.md", Command),
    (".claude", "agents/**/*.md", Agent),
    (".claude", "rules/**/*.md", Instruction),
    (".codex", "prompts/**/*.md", Command),
    (".codex", "agents/**/*.toml", Agent),
    (".copilot", "agents/**/*.md", Agent),
    (".copilot", "instructions/**/*.instructions.md", Instruction),
    (".copilot", "copilot-instructions.md", Instruction),
    (".cursor", "commands/**/*.md", Command),
    (".cursor", "agents/**/*.md", Agent),
    (".cursor", "rules/**/*.mdc", Instruction),
    (".cursor", "rules/**/*.md", Instruction),
    (".gemini", "commands/**/*.toml", Command),
    (".gemini", "agents/**/*.md", Agent),
    (".github", "prompts/**/*.prompt.md", Command),
    (".github", "agents/**/*.md", Agent),
    (".github", "instructions/**/*.instructions.md", Instruction),
    (".github", "copilot-instructions.md", Instruction),
    (".opencode", "commands/**/*.md", Command),
    (".opencode", "command/**/*.md", Command),
    (".opencode", "agents/**/*.md", Agent),
    (".opencode", "agent/**/*.md", Agent),
];

const FOREIGN_FOLDERS: &str = "vendor vendored third_party third-party 3rdparty node_modules site-packages \
    fixtures fixture __fixtures__ test-fixtures test_fixtures testdata test-data test_data __mocks__ __snapshots__";
const TEST_FOLDERS: &str = "test tests __tests__ spec e2e";
const FILES_FOR_PEOPLE: &str = "readme contributing changelog license";

/// The folders above a file, as far as the first that agents look in.
fn outer_folders(path: &str) -> impl Iterator<Item = &str> {
    let names = path::split(path).0.split('/');
    names.take_while(|name| {
        AssetType::of_folder(name).is_none_or(|kind| kind == AssetType::Script) && *name != "rules"
    })
}

/// Whether `path` is in test fixtures or in vendored code.
pub fn is_foreign(path: &str) -> bool {
    outer_folders(path).any(|name| is_in(FOREIGN_FOLDERS, name))
}

pub fn is_agent_folder(name: &str) -> bool {
    name == ".agents" || AGENT_FILES.iter().any(|(folder, ..)| *folder == name)
}

/// Whether a file is one like `README.md`, which is written for people.
pub fn is_for_people(path: &str) -> bool {
    is_in(FILES_FOR_PEOPLE, &path::fold(path::split(path).1.split('.').next().unwrap_or_default()))
}

/// Whether agents take the file at `path` for instructions, whatever a layout calls it.
pub fn is_instruction_file(path: &str) -> bool {
    let name = path::split(path).1;
    INSTRUCTION_NAMES.contains(&name)
        || recognise(path, &|_| false).is_some_and(|(kind, _)| kind == Instruction)
}

/// A quick test that every file passes which [`recognise`] could know.
pub fn has_loadable_ending(path: &str) -> bool {
    [".md", ".mdc", ".toml", ".cursorrules"].iter().any(|end| path::strip_ending(path, end).is_some())
}

/// The type of a file that an agent would load, and a pattern that covers it and its like. `is_bundle`
/// says whether a folder is a plugin's root, or is arranged like one.
pub fn recognise(file: &str, is_bundle: &dyn Fn(&str) -> bool) -> Option<(AssetType, String)> {
    let (folder, name) = path::split(file);
    if !has_loadable_ending(name) || is_foreign(file) {
        return None;
    }
    if INSTRUCTION_NAMES.contains(&name) {
        return Some((Instruction, format!("**/{name}")));
    }
    let is_respelt =
        folder.is_empty() && INSTRUCTION_NAMES.iter().any(|usual| usual.eq_ignore_ascii_case(name));
    if is_respelt || name == ".cursorrules" {
        return Some((Instruction, literal(file)));
    }
    if outer_folders(file).any(|name| is_in(TEST_FOLDERS, name)) {
        return None;
    }
    if let Some(skill) = path::skill_folder(file) {
        let home = path::folders(skill).find(|folder| path::split(folder).1 == "skills");
        let pattern = home.map_or_else(|| within(path::split(skill).0, "*"), |home| within(home, "**"));
        return Some((AssetType::Skill, pattern));
    }
    let mut roots = [""].into_iter().chain(path::folders(file)).filter(|_| !is_for_people(file));
    roots.find_map(|root| {
        let (rest, own) = (path::below(file, root)?, path::split(root).1);
        let (_, pattern, kind) = AGENT_FILES.iter().find(|(agent, pattern, kind)| {
            let (start, ending) = pattern.split_once("**/*").unwrap_or((pattern, ""));
            // A repository of dotfiles often leaves out the dot.
            let is_agents = own == *agent || (own == &agent[1..] && is_bundle(root));
            rest.starts_with(start)
                && path::strip_ending(rest, ending).is_some()
                && (is_agents || (*agent == ".claude" && *kind != Instruction && is_bundle(root)))
        })?;
        Some((*kind, within(root, pattern)))
    })
}

/// A pattern for `path`. Characters that mean something in a pattern are matched by `?`.
pub fn literal(path: &str) -> String {
    path.replace(['*', '[', ']', '{', '}', '!', '~'], "?")
}

fn within(folder: &str, pattern: &str) -> String {
    path::join(&literal(folder), pattern)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pattern(file: &str) -> Option<String> {
        recognise(file, &|root| root == "plugins/ops" || root == "claude").map(|(_, pattern)| pattern)
    }

    #[test]
    fn what_agents_load_is_recognised() {
        for (file, expected) in [
            ("pdf/SKILL.md", "*"),
            ("plugins/ops/skills/web/deploy/skill.md", "plugins/ops/skills/**"),
            ("plugins/ops/commands/ship.md", "plugins/ops/commands/**/*.md"),
            ("apps/web/.cursor/rules/style.mdc", "apps/web/.cursor/rules/**/*.mdc"),
            ("claude/rules/style.md", "claude/rules/**/*.md"),
            (".github/copilot-instructions.md", ".github/copilot-instructions.md"),
            ("tests/AGENTS.md", "**/AGENTS.md"),
            ("skills/fixtures/make/SKILL.md", "skills/**"),
            ("Claude.md", "Claude.md"),
        ] {
            assert_eq!(pattern(file).as_deref(), Some(expected), "{file}");
        }
    }

    #[test]
    fn code_fixtures_and_documentation_are_not() {
        for file in [
            "scripts/ci/lint.sh",
            "docs/agents.md",
            "docs/commands/init.md",
            "plugins/ops/agents/README.md",
            "tests/skills/a/SKILL.md",
            "vendor/lib/AGENTS.md",
            ".github/workflows/ci.md",
        ] {
            assert_eq!(pattern(file), None, "{file}");
        }
    }
}
