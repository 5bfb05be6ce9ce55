//! The one detector of secrets and personal details, and what replaces them. No I/O.
//!
//! Some details have a shape. The rest are learned into a [`Glossary`], and then found wherever they are.

mod details;
mod glossary;
mod hosts;
mod kind;
mod names;
mod normal;
mod pass;
pub mod paths;
pub mod secrets;
mod words;

use std::ops::Range;

pub use glossary::{Anonymiser, Glossary};
pub use kind::Kind;
pub use pass::{Pass, Replaced};

use normal::Normal;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Certainty {
    /// Worth a question before it is published.
    Possible,
    /// Left out of what is kept of a log.
    Likely,
    /// Enough to refuse a proposal for.
    Sure,
}

/// A reason or a note as teammates may read it: with no secret, local path, e-mail address or phone
/// number. `is_local_folder` says whether this machine has a folder of that name at its root.
pub fn note_for_others(note: &str, is_local_folder: &dyn Fn(&str) -> bool) -> String {
    let note = secrets::redact(note);
    let normal = Normal::of(&note);
    let paths = paths::find(&normal.text, is_local_folder).into_iter().map(|range| (range, Kind::Path));
    let contacts = details::contacts(&normal.text).into_iter().map(|detail| (detail.range, detail.kind));
    let found =
        paths.chain(contacts).map(|(range, kind)| (normal.original(range), format!("[{}]", kind.name())));
    replace_ranges(&note, found)
}

/// Of ranges that overlap, the one that starts first is replaced.
fn replace_ranges<S: AsRef<str>>(
    text: &str,
    replacements: impl IntoIterator<Item = (Range<usize>, S)>,
) -> String {
    let mut replacements = Vec::from_iter(replacements);
    replacements.sort_by_key(|(range, _)| range.start);
    let (mut replaced, mut copied) = (String::with_capacity(text.len()), 0);
    for (range, replacement) in replacements {
        if range.start >= copied {
            replaced.extend([&text[copied..range.start], replacement.as_ref()]);
        }
        copied = copied.max(range.end);
    }
    replaced + &text[copied..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_note_loses_its_paths_however_they_are_written() {
        for (note, shared) in [
            ("Seen in /home/kim/acme/notes.md.", "Seen in [path]."),
            ("**/Users/kim/a** and _~/work/b_", "**[path]** and _[path]_"),
            ("[notes](file:///home/kim/a.md)", "[notes]([path])"),
            ("“/home/kim/a”, 「/Users/김/a」", "“[path]”, 「[path]」"),
            ("경로는/Users/kim/x 입니다", "경로는[path] 입니다"),
            ("\"/Users/kim/Client Files/acme/a.md\" is gone", "\"[path]\" is gone"),
            (r"C:\Users\kim\acme and /mnt/c/Users/kim", "[path] and [path]"),
            (r"{path:\/home\/kim\/a} %2Fhome%2Fkim%2Fa", "{path:[path]} [path]"),
            ("／home／kim／a $HOME/acme /scratch/kim", "[path] [path] [path]"),
            ("Mail kim@acme.com or call 010-2345-6789", "Mail [email] or call [phone]"),
        ] {
            assert_eq!(note_for_others(note, &|name| name == "scratch"), shared);
        }
    }

    #[test]
    fn routes_and_links_are_no_paths() {
        let note = "Poll /healthz and /api/v1, see https://example.com/home/a and src/home/page.rs, use git@example.com:a/b";
        assert_eq!(note_for_others(note, &|_| false), note);
    }
}
