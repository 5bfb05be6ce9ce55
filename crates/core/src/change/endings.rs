//! Line endings. New content takes those of the file that it replaces, and is otherwise left as it is.

use similar::Algorithm;

use super::deadline;
use crate::asset::File;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    Lf,
    Crlf,
}

/// The line ending that a file uses throughout. `None` if it is binary, or has mixed endings or none.
pub(crate) fn style_of(file: &File) -> Option<Style> {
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
        (None, Some(_)) if old.contains('\n') && !to_lf(text).contains('\r') => {
            File::new(follow_each_line(old, text).into_bytes(), new.executable)
        }
        _ => copy(replaced, new),
    }
}

/// `new` with the ending that each of its lines has in `old`, where a lone CR ends a line too. A line
/// that is added takes the ending of the one before it.
pub fn follow_each_line(old: &str, new: &str) -> String {
    let (old, new) = (split_lines(old), split_lines(new));
    let [old_text, new_text] =
        [&old, &new].map(|lines| lines.iter().map(|(text, _)| *text).collect::<Vec<_>>());
    let mut followed = String::new();
    for op in similar::capture_diff_slices_deadline(
        Algorithm::Myers,
        &old_text,
        &new_text,
        Some(deadline::deadline()),
    ) {
        for (offset, (text, typed)) in new[op.new_range()].iter().enumerate() {
            let own = op.old_range().nth(offset).map(|line| old[line].1).filter(|ending| !ending.is_empty());
            let mut neighbours =
                old[..op.old_range().end].iter().rev().chain(&old).map(|(_, ending)| *ending);
            let ending = own.or_else(|| neighbours.find(|ending| ending.ends_with('\n'))).unwrap_or("\n");
            followed.extend([*text, if typed.is_empty() { "" } else { ending }]);
        }
    }
    followed
}

/// Each line's text and its ending.
fn split_lines(text: &str) -> Vec<(&str, &str)> {
    let (mut lines, mut rest) = (Vec::new(), text);
    while !rest.is_empty() {
        let (line, after) = rest.split_at(rest.find(['\r', '\n']).unwrap_or(rest.len()));
        let (ending, after) = after.split_at(if after.starts_with("\r\n") { 2 } else { after.len().min(1) });
        lines.push((line, ending));
        rest = after;
    }
    lines
}

/// `file` converted to the line endings of `model`, or unchanged if `model` has no consistent style.
pub fn copy(model: &File, file: File) -> File {
    let converted = match (style_of(model), file.text()) {
        (Some(Style::Lf), Some(text)) => to_lf(text),
        (Some(Style::Crlf), Some(text)) => to_lf(text).replace('\n', "\r\n"),
        _ => return file,
    };
    File::new(converted.into_bytes(), file.executable)
}

/// `file` with `text` appended as a new paragraph.
pub fn with_paragraph(file: &File, text: &str) -> File {
    let gap = if file.bytes.ends_with(b"\n") { "\n" } else { "\n\n" };
    let added = copy(file, File::new(format!("{gap}{text}\n").into_bytes(), false));
    File::new([&*file.bytes, &*added.bytes].concat(), file.executable)
}

/// `file` with LF endings, so that checkouts from different machines compare equal.
pub fn in_lf(file: &File) -> File {
    file.text().map_or_else(|| file.clone(), |text| File::new(to_lf(text).into_bytes(), file.executable))
}

pub(crate) fn to_lf(text: &str) -> String {
    text.replace("\r\n", "\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_line_that_was_typed_in_changes() {
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..500 {
            let endings: Vec<&str> = (0..6).filter_map(|_| random.choice(["\n", "\r\n", "\r"])).collect();
            let text = |edited: usize, endings: &[&str]| -> String {
                let line = |number: usize| {
                    format!("line {number}{}{}", if number == edited { "!" } else { "" }, endings[number])
                };
                (0..6).map(line).collect()
            };
            let edited = random.usize(..6);
            assert_eq!(
                follow_each_line(&text(9, &endings), &text(edited, &["\r\n"; 6])),
                text(edited, &endings)
            );
        }
    }
}
