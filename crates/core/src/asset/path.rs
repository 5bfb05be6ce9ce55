//! Which paths an asset may have, on any file system that a clone may land on.

use unicode_normalization::UnicodeNormalization;

use crate::limits;
use crate::text::hidden;

/// Names that git treats specially. Some can make it run programs.
const GIT_NAMES: [&str; 4] = [".git", "git~1", ".gitattributes", ".gitmodules"];

/// Files and folders that tools and file managers generate. They are never part of an asset.
pub const LITTER: [&str; 5] = [".DS_Store", "Thumbs.db", "__pycache__", "node_modules", ".venv"];

pub fn is_litter(name: &str) -> bool {
    LITTER.contains(&name)
}

/// Whether `path` is a `.env` file other than a template. Its content is assumed to be secret.
pub(crate) fn is_env_file(path: &str) -> bool {
    let name = split(path).1;
    name == ".env"
        || (name.starts_with(".env.")
            && !["example", "sample", "template"].iter().any(|end| name.ends_with(end)))
}

/// Why `path` may not be written, if it may not.
pub fn danger(path: &str) -> Option<&'static str> {
    if path.starts_with('/') {
        return Some("it is absolute");
    }
    if path.len() > limits::PATH_BYTES || path.split('/').count() > limits::PATH_DEPTH {
        return Some("it is too long or too deep");
    }
    if path.contains('\\') {
        return Some("it has a backslash, which Windows reads as a folder");
    }
    if path.contains(['\n', '\t']) || path.chars().any(|c| hidden::kind_of(c).is_some()) {
        return Some("it has a control or invisible character");
    }
    path.split('/').find_map(|name| match name {
        "" | "." | ".." => Some("it has an empty, `.` or `..` part"),
        _ if name.len() > 255 => Some("a name in it is over 255 bytes"),
        _ if GIT_NAMES.iter().any(|git| name.trim_end_matches(['.', ' ']).eq_ignore_ascii_case(git)) => {
            Some("git gives that name a special meaning")
        }
        _ if is_litter(name) => Some("that name is for generated files, which are never part of an asset"),
        _ => None,
    })
}

/// Why a new file at `path` would stop a clone on Windows, if it would.
pub(crate) fn unportable(path: &str) -> Option<&'static str> {
    if path.contains([':', '*', '?', '"', '<', '>', '|']) {
        return Some("Windows allows none of : * ? \" < > | in a name");
    }
    path.split('/')
        .any(|name| name.ends_with(['.', ' ']))
        .then_some("a name in it ends with a dot or a space")
}

/// `path` in lower case and NFC, for comparing names as a case-insensitive file system does.
pub fn fold(path: &str) -> String {
    if path.is_ascii() {
        return path.to_ascii_lowercase();
    }
    path.nfc().flat_map(char::to_lowercase).collect()
}

pub(crate) fn is_folded(path: &str) -> bool {
    path.bytes().all(|byte| byte.is_ascii() && !byte.is_ascii_uppercase()) || fold(path) == path
}

/// The folders above `path`, outermost first: `a` and `a/b` for `a/b/c`.
pub fn folders(path: &str) -> impl DoubleEndedIterator<Item = &str> {
    path.match_indices('/').map(|(slash, _)| &path[..slash])
}

/// Splits `path` into its folder, which is empty at the top level, and its name.
pub fn split(path: &str) -> (&str, &str) {
    memchr::memrchr(b'/', path.as_bytes()).map_or(("", path), |slash| (&path[..slash], &path[slash + 1..]))
}

pub fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.to_owned() } else { format!("{folder}/{name}") }
}

/// What follows `folder/` in `path`.
pub fn below<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    if folder.is_empty() {
        return Some(path);
    }
    path.strip_prefix(folder)?.strip_prefix('/')
}

/// `path` without `ending`, which it may have in any letter case.
pub fn strip_ending<'a>(path: &'a str, ending: &str) -> Option<&'a str> {
    let (start, end) = path.split_at_checked(path.len().checked_sub(ending.len())?)?;
    end.eq_ignore_ascii_case(ending).then_some(start)
}

/// The skill's folder, if `path` is the path of a skill's main file.
pub fn skill_folder(path: &str) -> Option<&str> {
    strip_ending(path, "/SKILL.md")
}

/// Whether `end` is the last names of `path`, or all of them.
pub fn ends_with(path: &str, end: &str) -> bool {
    path.strip_suffix(end).is_some_and(|start| start.is_empty() || start.ends_with('/'))
}

/// Where `path` would be if the file or folder `from` were at `to`. `None` if it is not there.
pub fn moved(path: &str, from: &str, to: &str) -> Option<String> {
    if path == from { Some(to.to_owned()) } else { below(path, from).map(|rest| join(to, rest)) }
}
