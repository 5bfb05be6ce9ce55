//! Finds paths of a person's own machine, however they are quoted or marked up.

use std::ops::Range;

/// Folders that only a machine has at its root, and no web service.
const ROOTS: [&str; 9] = ["home", "users", "root", "tmp", "private", "volumes", "mnt", "media", "cygdrive"];
/// A slash as JSON and URLs escape it.
const SLASHES: [&str; 6] = ["\\/", "\\\\", "/", "\\", "%2F", "%2f"];

/// `is_local_folder` says whether this machine has some other folder at its root.
pub fn find(text: &str, is_local_folder: &dyn Fn(&str) -> bool) -> Vec<Range<usize>> {
    let mut found: Vec<Range<usize>> = Vec::new();
    for (at, _) in text.match_indices(['/', '\\', '%']) {
        if found.last().is_none_or(|path| path.end <= at)
            && let Some(start) = start_of_path(text, at, is_local_folder)
        {
            found.push(start..end_of_path(text, start, at));
        }
    }
    found
}

/// Where the path starts, if the slash at `at` is its first.
fn start_of_path(text: &str, at: usize, is_local_folder: &dyn Fn(&str) -> bool) -> Option<usize> {
    let (before, rest) = (&text[..at], after_slash(&text[at..])?);
    let name = &rest[..rest
        .bytes()
        .take(64)
        .take_while(|byte| byte.is_ascii_alphanumeric() || b"-_$.".contains(byte))
        .count()];
    let goes_on =
        |earlier: &str| earlier.ends_with(|c: char| c.is_ascii_alphanumeric() || "./\\}".contains(c));
    let home = ["~", "$HOME", "${HOME}", "%USERPROFILE%", "file://", "file:"]
        .iter()
        .find_map(|home| before.strip_suffix(home));
    let drive =
        before.strip_suffix(':').and_then(|rest| rest.strip_suffix(|c: char| c.is_ascii_alphabetic()));
    if let Some(earlier) = home.or(drive.filter(|_| !name.is_empty())).filter(|earlier| !goes_on(earlier)) {
        return Some(earlier.len());
    }
    let has_more = after_slash(&rest[name.len()..]).is_some();
    let is_root = ROOTS
        .iter()
        .any(|root| name.eq_ignore_ascii_case(root) && (name != "users" || is_local_folder(name)));
    let is_local = || is_root || name.starts_with("wsl") || (!name.starts_with('.') && is_local_folder(name));
    // A path may be joined to a short flag, as in `-I/home/kim`.
    let is_after_flag = before.len() >= 2 && before.as_bytes()[before.len() - 2] == b'-' && name == "home";
    (has_more && !name.is_empty() && (!goes_on(before) || is_after_flag) && is_local()).then_some(at)
}

fn after_slash(text: &str) -> Option<&str> {
    SLASHES.iter().find_map(|slash| text.strip_prefix(slash))
}

/// In quotes a path may have spaces.
fn end_of_path(text: &str, start: usize, first_slash: usize) -> usize {
    const PAIRS: [(char, char); 7] =
        [('"', '"'), ('\'', '\''), ('`', '`'), ('“', '”'), ('‘', '’'), ('「', '」'), ('<', '>')];
    const LONGEST: usize = 1024;
    let rest = &text[first_slash..text.floor_char_boundary(first_slash + LONGEST)];
    let closing = PAIRS.iter().find(|(open, _)| text[..start].ends_with(*open)).map(|(_, close)| *close);
    if let Some(end) = closing.and_then(|close| rest.lines().next()?.find(close)) {
        return first_slash + end;
    }
    let is_end = |(at, c): &(usize, char)| {
        let is_escaped_space = *c == ' ' && rest[..*at].ends_with('\\');
        let is_foreign_mark = !c.is_ascii() && !c.is_alphanumeric();
        (c.is_whitespace() && !is_escaped_space) || is_foreign_mark || "\"'`()[]{}<>,;|*".contains(*c)
    };
    let word = &rest[..rest.char_indices().find(is_end).map_or(rest.len(), |(at, _)| at)];
    first_slash + word.trim_end_matches(['.', ':', '_', '~', '!', '?']).len()
}

/// A path in a home folder as that folder, its user's name, and the rest.
pub(crate) fn split_home(path: &str) -> Option<(&str, &str, &str)> {
    let mut parts = path.split_inclusive(['/', '\\']).scan(0, |end, part| {
        *end += part.len();
        Some((*end - part.len(), part.trim_end_matches(['/', '\\'])))
    });
    parts
        .by_ref()
        .take(8)
        .find(|(_, part)| ["home", "users"].iter().any(|name| part.eq_ignore_ascii_case(name)))?;
    let (start, user) = parts.find(|(_, part)| !part.is_empty())?;
    Some((&path[..start + user.len()], user, &path[start + user.len()..]))
}
