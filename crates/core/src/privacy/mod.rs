//! The one detector of secrets and personal details, and what replaces them. No I/O.
//!
//! Some details have a shape. The rest are learned into a [`Glossary`], and then found wherever they are.

mod certainty;
mod details;
mod glossary;
mod hosts;
mod kind;
mod names;
mod normal;
mod notes;
mod pass;
mod paths;
mod ranges;
pub mod secrets;
mod words;

pub use self::certainty::Certainty;
pub use self::glossary::{Anonymiser, Glossary};
pub use self::kind::Kind;
pub use self::notes::note_for_others;
pub use self::pass::{Pass, Replaced};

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
