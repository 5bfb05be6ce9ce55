//! One pattern of a layout, such as `plugins/*/skills/**`.

use std::fmt;

use gix::glob::wildmatch;
use serde::{Deserialize, Deserializer, de};

use super::conventions::is_foreign;
use crate::asset::path;
use crate::text::one_line;

const WILDCARDS: [char; 3] = ['*', '?', '['];
const MOST_ANY_DEPTHS: usize = 2;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Segment {
    Name(String),
    /// One name, with wildcards.
    Glob(String),
    /// `**`: any number of folders.
    AnyDepth,
}

/// A path from the stash's root, with wildcards. A wildcard does not match a hidden name, but a leading
/// `**` does. A pattern that starts with a wildcard stays out of fixtures and vendored code.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pattern {
    text: String,
    segments: Vec<Segment>,
    /// The lengths of the folder that every match is in, and of the text that every match ends with.
    base: usize,
    ending: usize,
}

impl TryFrom<String> for Pattern {
    type Error = String;

    fn try_from(written: String) -> Result<Self, String> {
        let text = written.strip_prefix("./").unwrap_or(&written);
        let text = text.strip_suffix('/').unwrap_or(text);
        match fault_of(text) {
            Some(why) => Err(format!("`{}` cannot be a pattern: {why}", one_line(&written))),
            None => Ok(Self::new(text)),
        }
    }
}

/// By a visitor, so that an error has the line of the pattern and not that of its list.
impl<'de> Deserialize<'de> for Pattern {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Text;
        impl de::Visitor<'_> for Text {
            type Value = Pattern;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a pattern in quotes")
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Pattern, E> {
                text.to_owned().try_into().map_err(E::custom)
            }
        }
        deserializer.deserialize_str(Text)
    }
}

fn fault_of(text: &str) -> Option<&'static str> {
    let mut names = text.split('/');
    if text.starts_with(['/', '~']) || names.clone().any(|name| name == "..") {
        return Some("it leads outside the stash");
    }
    if text.starts_with('!') {
        return Some("what is left out goes under `exclude`");
    }
    if text.contains(['{', '}']) {
        return Some("braces are not expanded; write one pattern for each choice");
    }
    if names.clone().filter(|name| *name == "**").count() > MOST_ANY_DEPTHS {
        return Some("it has `**` more than twice");
    }
    path::danger(text).or_else(|| {
        names.find_map(|name| match name {
            _ if name != "**" && name.contains("**") => Some("`**` must stand alone between slashes"),
            _ if name.rfind('[') > name.rfind(']') => Some("a `[` is never closed"),
            _ => None,
        })
    })
}

impl Segment {
    pub fn matches(&self, name: &str) -> bool {
        match self {
            Self::Name(own) => own == name,
            _ if path::is_litter(name) || name.eq_ignore_ascii_case(".git") => false,
            Self::Glob(glob) if name.starts_with('.') && !glob.starts_with('.') => false,
            Self::Glob(glob) => {
                glob == "*" || wildmatch(glob.as_str().into(), name.into(), wildmatch::Mode::IGNORE_CASE)
            }
            Self::AnyDepth => !name.starts_with('.'),
        }
    }
}

impl Pattern {
    /// For a pattern that is known to be valid.
    pub(super) fn new(text: &str) -> Self {
        let segment = |name: &str| match name {
            "**" => Segment::AnyDepth,
            _ if name.contains(WILDCARDS) => Segment::Glob(name.to_owned()),
            _ => Segment::Name(name.to_owned()),
        };
        let mut segments: Vec<Segment> = text.split('/').map(segment).collect();
        if segments.last() == Some(&Segment::AnyDepth) {
            segments.push(segment("*"));
        }
        let base = text.find(WILDCARDS).map_or(text.len(), |at| path::split(&text[..at]).0.len());
        let ending = text.rsplit(['*', '?', ']', '/']).next().unwrap_or_default().len();
        Self { text: text.to_owned(), segments, base, ending }
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn segments(&self) -> &[Segment] {
        &self.segments
    }

    /// The part before the first name with a wildcard.
    pub fn base(&self) -> &str {
        &self.text[..self.base]
    }

    /// What follows a leading `**/`, if it has one.
    pub fn after_any_depth(&self) -> Option<&[Segment]> {
        self.segments.strip_prefix(&[Segment::AnyDepth])
    }

    pub fn matches(&self, path: &str) -> bool {
        let ending = &self.text[self.text.len() - self.ending..];
        if !path.starts_with(self.base()) || path::strip_ending(path, ending).is_none() {
            return false;
        }
        let is_match = match self.after_any_depth() {
            Some(rest) => {
                let starts = [0].into_iter().chain(path.match_indices('/').map(|(slash, _)| slash + 1));
                starts.into_iter().any(|start| match_all(rest, &path[start..]))
            }
            None => match_all(&self.segments, path),
        };
        is_match && (self.base > 0 || !is_foreign(path))
    }

    /// Whether `path` or a folder above it matches, whatever kind of code is there.
    pub fn contains(&self, path: &str) -> bool {
        let mode = wildmatch::Mode::NO_MATCH_SLASH_LITERAL;
        path.starts_with(self.base())
            && path::folders(path)
                .chain([path])
                .any(|part| wildmatch(self.as_str().into(), part.into(), mode))
    }

    /// Whether something below `folder` could match by name. A leading `**` does not count.
    pub fn leads_through(&self, folder: &str) -> bool {
        self.left_after(folder).is_some_and(|left| !left.is_empty())
    }

    /// Whether `path` is anywhere in the folder that `**` stands in, hidden or not.
    pub fn encloses(&self, path: &str) -> bool {
        self.left_after(path::split(path).0).is_some_and(|left| left.first() == Some(&Segment::AnyDepth))
    }

    /// The segments that are left inside `folder`. Where letter case is ignored, `Skills` is `skills`.
    fn left_after(&self, folder: &str) -> Option<&[Segment]> {
        let mut left = Some(&self.segments[..]).filter(|_| self.after_any_depth().is_none())?;
        for name in folder.split('/') {
            match left.first()? {
                Segment::AnyDepth => break,
                segment if segment.matches(name) || *segment == Segment::Name(path::fold(name)) => {
                    left = &left[1..]
                }
                _ => return None,
            }
        }
        Some(left)
    }

    /// Where a new asset called `name` goes, if the pattern names one folder and any name in it.
    pub fn place(&self, name: &str) -> Option<String> {
        let wild = path::below(&self.text, self.base())?;
        let last = wild.strip_prefix("**/").unwrap_or(wild).strip_prefix('*')?.trim_start_matches('*');
        let name = if wild.starts_with("**") { name } else { path::split(name).1 };
        (!last.contains(['/', '*', '?', '['])).then(|| path::join(self.base(), &[name, last].concat()))
    }
}

fn match_all(segments: &[Segment], path: &str) -> bool {
    let Some((first, others)) = segments.split_first() else {
        return false;
    };
    let (name, rest) = path.split_once('/').map_or((path, None), |(name, rest)| (name, Some(rest)));
    match (first, rest) {
        (Segment::AnyDepth, _) => {
            match_all(others, path)
                || rest.is_some_and(|rest| first.matches(name) && match_all(segments, rest))
        }
        (_, None) => others.is_empty() && first.matches(name),
        (_, Some(rest)) => first.matches(name) && match_all(others, rest),
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wildcards_keep_to_their_depth_and_out_of_hidden_and_foreign_folders() {
        for (pattern, path, expected) in [
            ("skills/**", "skills/a", true),
            ("skills/**", "skills/web/vendor/a", true),
            ("skills/**", "skills", false),
            ("skills/**", "skills/.backup/a", false),
            ("skills/**", "skillset/a", false),
            ("*", "a/b", false),
            ("lessons/**/*.md", "lessons/A.MD", true),
            ("plugins/*/skills/**", "plugins/ops/skills/deploy", true),
            ("**/CLAUDE.md", "CLAUDE.md", true),
            ("**/CLAUDE.md", "apps/web/.claude/CLAUDE.md", true),
            ("**/CLAUDE.md", "docs/claude.md", false),
            ("**/CLAUDE.md", "vendor/lib/CLAUDE.md", false),
            ("**/CLAUDE.md", "tests/fixtures/a/CLAUDE.md", false),
        ] {
            assert_eq!(Pattern::new(pattern).matches(path), expected, "{pattern} {path}");
        }
    }

    #[test]
    fn no_pattern_leaves_the_stash_or_enters_git() {
        for text in [
            "",
            "/etc/*",
            "../*",
            "a/../../b",
            "~/x",
            ".git/**",
            "a/.GIT/x",
            "a\\b",
            "a**",
            "[a",
            "!a",
            "{a,b}",
        ] {
            assert!(Pattern::try_from(text.to_owned()).is_err(), "{text}");
        }
        assert!(!Pattern::new(".g*/*").matches(".git/config"));
    }

    #[test]
    fn a_new_asset_has_a_place_only_where_one_folder_is_named() {
        let place = |pattern| Pattern::new(pattern).place("web/lint");
        assert_eq!(place(".claude/skills/**").unwrap(), ".claude/skills/web/lint");
        assert_eq!(place("*").unwrap(), "lint");
        assert_eq!(place(".github/prompts/**/*.prompt.md").unwrap(), ".github/prompts/web/lint.prompt.md");
        assert_eq!(place("plugins/*/skills/**"), None);
        assert_eq!(place("CLAUDE.md"), None);
    }
}
