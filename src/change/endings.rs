//! Line endings. The one adjustment that renga makes is to have them follow the file being replaced.

use similar::{Algorithm, DiffTag};

use super::diff;
use crate::asset::File;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    Lf,
    Crlf,
}

/// `None` for a binary file, and for text with mixed endings or none.
pub fn style_of(file: &File) -> Option<Style> {
    let text = file.text()?;
    match (text.matches('\n').count(), text.matches("\r\n").count()) {
        (1.., 0) => Some(Style::Lf),
        (all @ 1.., crlf) if all == crlf => Some(Style::Crlf),
        _ => None,
    }
}

/// `new` with the line endings of `replaced`, unless they are the only change.
pub fn follow(replaced: &File, new: File) -> File {
    let Some((old, text)) =
        replaced.text().zip(new.text()).filter(|(old, text)| old.contains('\r') || text.contains('\r'))
    else {
        return new;
    };
    match (style_of(replaced), style_of(&new)) {
        _ if to_lf(old) == to_lf(text) => new,
        (None, Some(_)) if old.contains('\n') => {
            File::new(follow_each_line(old, text).into_bytes(), new.executable)
        }
        _ => copy(replaced, new),
    }
}

/// Where `old` has both endings, a line that stays keeps its own, and a new one takes the commoner.
fn follow_each_line(old: &str, new: &str) -> String {
    let usual = if old.matches("\r\n").count() * 2 > old.matches('\n').count() { "\r\n" } else { "\n" };
    let (old_lf, new_lf) = (to_lf(old), to_lf(new));
    let [old, old_lf, new_lf] =
        [old, &old_lf, &new_lf].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let ops =
        similar::capture_diff_slices_deadline(Algorithm::Myers, &old_lf, &new_lf, Some(diff::deadline()));
    let part = |op: &similar::DiffOp| match op.tag() {
        DiffTag::Equal => old[op.old_range()].concat(),
        _ => new_lf[op.new_range()].concat().replace('\n', usual),
    };
    ops.iter().map(part).collect()
}

/// `file` in the style of `model`, if that has one.
pub fn copy(model: &File, file: File) -> File {
    let converted = match (style_of(model), file.text()) {
        (Some(Style::Lf), Some(text)) => to_lf(text),
        (Some(Style::Crlf), Some(text)) => to_lf(text).replace('\n', "\r\n"),
        _ => return file,
    };
    File::new(converted.into_bytes(), file.executable)
}

/// `file` with `text` as its last paragraph.
pub fn with_paragraph(file: &File, text: &str) -> File {
    let gap = if file.bytes.ends_with(b"\n") { "\n" } else { "\n\n" };
    let added = copy(file, File::new(format!("{gap}{text}\n").into_bytes(), false));
    File::new([&*file.bytes, &*added.bytes].concat(), file.executable)
}

/// `file` as it compares whichever machine checked it out.
pub fn in_lf(file: &File) -> File {
    file.text().map_or_else(|| file.clone(), |text| File::new(to_lf(text).into_bytes(), file.executable))
}

pub fn to_lf(text: &str) -> String {
    text.replace("\r\n", "\n")
}
