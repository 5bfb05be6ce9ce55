//! A reason or a note, as teammates may read it.

use super::kind::Kind;
use super::normal::Normal;
use super::ranges::replace_ranges;
use super::{details, paths, secrets};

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
