//! The `@path` lines by which one instruction file takes in another.

use std::path::Path;

use crate::asset::path;

/// The Markdown files that the instruction file at `file` imports, by their path from the same root.
/// Imports in code, and those that lead outside the root, are left out.
pub fn imported_by(file: &str, text: &str) -> Vec<String> {
    let mut in_code = false;
    let prose = text.lines().filter(|line| {
        in_code ^= line.trim_start().starts_with("```");
        !in_code && line.contains('@')
    });
    let words = prose.flat_map(|line| line.split('`').step_by(2)).flat_map(str::split_whitespace);
    words.filter_map(|word| target(file, word.trim_end_matches(['.', ',', ';', ':', ')']))).collect()
}

/// The one file that `file` imports, if it says nothing else but headings and comments.
pub fn only_import(file: &str, text: &str) -> Option<String> {
    let is_said = |line: &&str| !(line.is_empty() || line.starts_with('#') || line.starts_with("<!--"));
    let mut lines = text.lines().map(str::trim).filter(is_said);
    let line = lines.next().filter(|_| lines.next().is_none())?;
    target(file, line.strip_prefix("See ").unwrap_or(line).trim_end_matches('.'))
}

fn target(file: &str, word: &str) -> Option<String> {
    let written =
        word.strip_prefix('@').filter(|path| !path.starts_with(['/', '~']) && !path.contains(' '))?;
    path::strip_ending(written, ".md")?;
    let joined = path::join(path::split(file).0, written.strip_prefix("./").unwrap_or(written));
    Some(gix::path::normalize(Path::new(&joined).into(), Path::new(""))?.to_str()?.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn imports_start_at_the_importing_file() {
        let text =
            "Read @../docs/style.md, and @./a.md.\n`@b.md` @~/c.md @../../d.md me@e.md\n```\n@f.md\n```\n";
        assert_eq!(imported_by(".claude/CLAUDE.md", text), ["docs/style.md", ".claude/a.md"]);
    }

    #[test]
    fn a_file_that_says_anything_else_is_more_than_an_import() {
        assert_eq!(only_import("CLAUDE.md", "# Claude\r\n\r\n@AGENTS.md").unwrap(), "AGENTS.md");
        assert_eq!(only_import("CLAUDE.md", "@AGENTS.md\n- Use tabs.\n"), None);
        assert_eq!(only_import("CLAUDE.md", "@AGENTS.md\n@GEMINI.md\n"), None);
    }
}
