//! A password may hold spaces, brackets and any script. Between quotes it is one value all the same.

use std::ops::Range;

use super::labels::{self, Label};
use super::secret::{KEY, PASSWORD, Secret};
use super::value;
use crate::privacy::certainty::Certainty::{self, Likely, Sure};

const LONGEST: usize = 80;
/// How many bytes before the quote its label may start.
const REACH: usize = 24;

pub fn find(text: &str) -> impl Iterator<Item = Secret> {
    memchr::memchr2_iter(b'"', b'\'', text.as_bytes()).filter_map(|quote| {
        let range = opened_at(text, quote)?;
        let before = text[..quote].trim_end_matches([' ', '"', '\'', '=', ':', '(', ',', '>']);
        let gap = &text[before.len()..quote];
        // In a list of names, `"password", "…"` is only the next name.
        let is_given = gap.contains(['=', ':', '('])
            || gap == " "
            || (gap.contains(',') && !text[range.clone()].contains(' '));
        let start = text.floor_char_boundary(before.len().saturating_sub(REACH));
        let labels = labels::within(text, if is_given { start..before.len() } else { 0..0 });
        let (label, _) = labels.filter(|(label, end)| *label >= Label::Key && *end == before.len()).last()?;
        let certainty = judge(&text[range.clone()], label)?;
        Some(Secret { range, what: if label == Label::Password { PASSWORD } else { KEY }, certainty })
    })
}

/// What stands between the quote at `quote` and the next on its line, if that is not a single plain word.
fn opened_at(text: &str, quote: usize) -> Option<Range<usize>> {
    let (bytes, start) = (text.as_bytes(), quote + 1);
    matches!(bytes[..quote].last(), Some(b' ' | b'=' | b':' | b'(' | b',')).then_some(())?;
    let length = memchr::memchr2(bytes[quote], b'\n', &bytes[start..bytes.len().min(start + LONGEST)])?;
    let is_word =
        bytes[start..start + length].iter().all(|byte| byte.is_ascii_alphanumeric() || *byte == b'_');
    (bytes[start + length] != b'\n' && length >= 8 && !is_word).then_some(start..start + length)
}

fn judge(value: &str, label: Label) -> Option<Certainty> {
    let is_template = value
        .starts_with(['<', '[', '{', '$', '%', '/', '~', '.', '*', '^', ' ', '-', '+', ','])
        || ["${", "{{", "$(", "://", "%s", "\\"].iter().any(|sign| value.contains(sign));
    let words = value.split(' ').count();
    if is_template || words > 6 || value::is_stand_in(value) || (label < Label::Password && words > 1) {
        return None;
    }
    let has_digit = value.split(|c: char| !c.is_alphanumeric()).any(value::has_own_digits);
    let has_both_cases = value.contains(char::is_uppercase) && value.contains(char::is_lowercase);
    let is_in_groups = words == 4 && value.split(' ').all(|group| group.len() == 4);
    match label {
        Label::Password if is_in_groups || (has_digit && (words == 1 || !has_both_cases)) => Some(Sure),
        Label::Password => Some(Likely),
        Label::Token if has_digit && has_both_cases && !value.contains('/') => Some(Sure),
        _ => (has_both_cases && value::has_digit_for_letter(value) && !value.contains('/')).then_some(Sure),
    }
}
