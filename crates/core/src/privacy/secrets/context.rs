//! Judges each word by how it looks and by what leads up to it: a label, a flag or a call.

use std::ops::Range;

use super::labels::{self, Label};
use super::secret::{KEY, PASSWORD, Secret};
use super::value::{self, Look};
use super::{shapes, words};
use crate::privacy::certainty::Certainty::{self, Likely, Possible, Sure};
use crate::text::is_in;

/// How many bytes from a word its label may be.
const REACH: usize = 120;
/// How many bytes above a cell the heading of its column may be.
const TABLE_REACH: usize = 2000;

/// Words that may stand between a label and its value.
const LINKS: &str = "is was to be now str string value default text const es est ist base basic bearer token";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Distance {
    /// In the same sentence or command.
    Near,
    /// `password X`.
    Next,
    /// `password = X`, `--password X`, `password is X`.
    Assigned,
}

pub fn find(text: &str, least: Certainty) -> Vec<Secret> {
    let mut found = Vec::new();
    for range in words::of(text) {
        let word = &text[range.clone()];
        found.extend(shapes::by_prefix(text, range.clone()));
        // A flag and its value may be one word, and a link may end in a key.
        let is_flag = word.starts_with('-') && !word.starts_with("--") && text[..range.start].ends_with(' ');
        let is_default = word.starts_with('-') && text[..range.start].ends_with(':');
        let mut range = range.start + if is_flag { 2 } else { usize::from(is_default) }..range.end;
        // In `user:password@host.example`, the host is no part of it.
        if let Some((_, host)) =
            word.rsplit_once('@').filter(|(_, host)| host.contains('.') && text[..range.start].ends_with(':'))
        {
            range.end = (range.end - host.len() - 1).max(range.start);
        }
        match judge(text, range.clone(), least) {
            None if word.len() > 16 && word.contains('/') => found.extend(in_path(text, range)),
            judged => found.extend(judged),
        }
    }
    found
}

fn in_path(text: &str, range: Range<usize>) -> Vec<Secret> {
    // A path's random parts are mostly the names of files. A webhook's are its key.
    let is_webhook =
        text[range.clone()].to_ascii_lowercase().contains("hook") && text[range.clone()].starts_with("//");
    let mut start = range.start;
    let parts = text[range].split('/').map(|part| {
        start += part.len() + 1;
        (part, start - 1 - part.len()..start - 1)
    });
    let certainty = if is_webhook { Sure } else { Possible };
    let keys = parts
        .filter(|(part, _)| value::is_generated(part) && !value::is_stand_in(part) && !part.contains('.'));
    keys.map(|(_, range)| Secret {
        range,
        what: if is_webhook { "a webhook's key" } else { "a random token" },
        certainty,
    })
    .collect()
}

fn judge(text: &str, range: Range<usize>, least: Certainty) -> Option<Secret> {
    let (before, word, after) = (&text[..range.start], &text[range.clone()], &text[range.end..]);
    let is_given =
        || before.trim_end_matches([' ', '"', '\'']).ends_with(['=', ':']) || follows_flag(before).is_some();
    let could_be_plain_secret = is_phrase(word) || (least < Sure && (before.ends_with(" is ") || is_given()));
    if !could_be_plain_secret && word.len() < 14 && word.bytes().all(|byte| byte.is_ascii_alphabetic()) {
        return None;
    }
    let look = value::look(word).filter(|look| *look > Look::Plain || could_be_plain_secret)?;
    let is_code = after.starts_with(['(', '['])
        || before.ends_with(['<', '['])
        || before.ends_with("{{")
        || before.ends_with("${");
    if is_code && look < Look::Generated {
        return None;
    }
    let named = before.trim_end_matches([' ', '"', '\'', '`', ':', '=']).as_bytes();
    let ends_in =
        |name: &str| named[named.len().saturating_sub(name.len())..].eq_ignore_ascii_case(name.as_bytes());
    let is_digest = value::is_hex(word)
        && ["sha", "sha256", "commit", "hash", "digest", "_id", " id", "uuid"].into_iter().any(ends_in);
    let labels = if is_digest { Vec::new() } else { labels_of(text, range.clone()) };
    let by_label = labels.into_iter().filter_map(|(label, distance)| {
        let what = if matches!(label, Label::Password | Label::Login) { PASSWORD } else { KEY };
        Some((by_label(label, distance, look, word, is_later_argument(before))?, what))
    });
    let (certainty, what) = by_label.chain(by_place(before, word, after, look)).max()?;
    let certainty = match (value::is_stand_in(word), look) {
        (true, Look::Generated) => return None,
        (true, _) => certainty.min(Likely),
        (false, _) => certainty,
    };
    let padding =
        if look == Look::Generated { after.bytes().take_while(|byte| *byte == b'=').count() } else { 0 };
    Some(Secret { range: range.start..range.end + padding, what, certainty })
}

fn by_label(
    label: Label,
    distance: Distance,
    look: Look,
    word: &str,
    is_argument: bool,
) -> Option<Certainty> {
    use Distance::{Assigned, Near, Next};
    let has_symbol = word.contains(value::is_symbol);
    let has_number = word.len() >= 8 && word.bytes().filter(u8::is_ascii_digit).count() >= 2;
    // Longer ones are mostly identifiers.
    let is_one_name = word.matches(['-', '_', '.']).count() < 2 && word.len() <= 20;
    let is_spelt_oddly = word.len() <= 24 && value::has_digit_for_letter(word);
    match (label, distance, look) {
        (Label::Password, Assigned, Look::Plain) if is_phrase(word) => Some(Sure),
        (Label::Password, Assigned, Look::Plain) => (!is_in(LINKS, word)).then_some(Likely),
        (Label::Token, Assigned, Look::Plain) => (word.len() >= 8).then_some(Likely),
        (_, _, Look::Plain) => None,
        (Label::Password, Assigned, _) => Some(Sure),
        (Label::Password, Next, _) if word.len() >= 7 => Some(Sure),
        (Label::Password, Near, Look::Simple) => (has_number && is_one_name).then_some(Sure),
        (Label::Key, Near, Look::Generated) if value::is_hex(word) => Some(Likely),
        (Label::Password | Label::Token | Label::Key, _, Look::Generated) => Some(Sure),
        (Label::Password, Near, Look::Complex) => {
            (word.len() >= 8 && (has_symbol || is_one_name || is_spelt_oddly)).then_some(Sure)
        }
        (Label::Token, Assigned | Next, _) if word.len() >= 8 => Some(Sure),
        (Label::Token, Assigned, _) => Some(Likely),
        (Label::Login, _, Look::Generated) => (!value::is_hex(word)
            || (distance == Assigned && word.len() >= 32 && !word.contains('-')))
        .then_some(Sure),
        (_, _, Look::Complex) => {
            (word.len() >= 8 && (has_symbol || is_spelt_oddly || (has_number && is_one_name))).then_some(Sure)
        }
        (Label::Login, _, Look::Simple) if is_argument && has_number && is_one_name => Some(Sure),
        _ => None,
    }
}

/// For a word with no label.
fn by_place(before: &str, word: &str, after: &str, look: Look) -> Option<(Certainty, &'static str)> {
    let has_symbol = word.contains(value::is_symbol);
    let is_after_flag = follows_flag(before)
        .is_some_and(|flag| is_in("-p -P -pw -w -a -A -X -k -K -N", flag))
        || before.ends_with(" /p ");
    let is_user = follows_flag(before) == Some("-u") && after.starts_with(':');

    match look {
        Look::Complex | Look::Generated if is_after_flag && (word.len() != 40 || !value::is_hex(word)) => {
            Some((Sure, PASSWORD))
        }
        Look::Generated if is_user => Some((Sure, "a key")),
        Look::Complex
            if (has_symbol || value::has_digit_for_letter(word))
                && word.len() >= 10
                && is_later_argument(before) =>
        {
            Some((Sure, PASSWORD))
        }
        // The other symbols are mostly those of sums, versions and variables.
        Look::Complex
            if word.len() >= 8
                && (word.contains(['!', '#']) || (has_symbol && value::has_digit_for_letter(word))) =>
        {
            Some((Possible, PASSWORD))
        }
        Look::Generated if word.len() >= 32 && before.ends_with(['"', '\'']) && after.starts_with('=') => {
            Some((Sure, "a key"))
        }
        Look::Generated if value::is_hex(word) => Some((Possible, "a random token")),
        Look::Generated => Some((Likely, "a random token")),
        _ => None,
    }
}

/// Several words that make one password.
fn is_phrase(word: &str) -> bool {
    word.len() >= 16 && word.matches('-').count() >= 2
}

/// Whether a quoted argument starts after `before`, and is not the call's first, which names the user.
fn is_later_argument(before: &str) -> bool {
    before.strip_suffix(['"', '\'']).is_some_and(|rest| rest.trim_end_matches(' ').ends_with(','))
}

/// The flag that `before` ends with.
fn follows_flag(before: &str) -> Option<&str> {
    let before = before.trim_end_matches(['"', '\'']);
    let before = before.strip_suffix(' ').unwrap_or(before);
    let length = before
        .bytes()
        .rev()
        .take(32)
        .take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'-')
        .count();
    Some(&before[before.len() - length..]).filter(|flag| flag.starts_with('-') && flag.len() > 1)
}

/// The labels that may be this word's: before it, after it, or at the head of its column.
fn labels_of(text: &str, word: Range<usize>) -> Vec<(Label, Distance)> {
    let floor = text.floor_char_boundary(word.start.saturating_sub(REACH));
    let line_start = text[floor..word.start].rfind('\n').map_or(floor, |end| floor + end + 1);
    let ceiling = text.floor_char_boundary(word.end + REACH / 2);
    let line_end = text[word.end..ceiling].find('\n').map_or(ceiling, |end| word.end + end);
    // A value may start the line after its label.
    let (above, lead) = (text[floor..line_start].trim_end(), &text[line_start..word.start]);
    let above = above.trim_end_matches(['`', '-', '|']).trim_end();
    let is_alone = lead.is_empty()
        && word.end == line_end
        && above.rsplit('\n').next().is_some_and(|line| line.starts_with('#'));
    let is_continued =
        is_link(lead) && (above.ends_with([':', '=', '>', '\\', '{']) || lead.contains("value") || is_alone);
    let start =
        if is_continued { above.rfind('\n').map_or(floor, |end| floor + end + 1) } else { line_start };
    let leading = labels::within(text, start..word.start).map(|(label, end)| {
        let distance = distance(&text[..end], &text[end.min(word.start)..word.start]);
        // By itself, "pass" is more often what tests do.
        let is_verb = distance == Distance::Near && text[..end].ends_with(" pass");
        (if is_verb { Label::Login } else { label }, distance)
    });
    let trailing = labels::within(text, word.end..line_end)
        .filter(|(label, end)| *label >= Label::Token || text[*end..].starts_with(" -S"));
    let heading =
        column_heading(text, line_start, word.start).into_iter().flat_map(|cell| labels::within(text, cell));
    leading
        .chain(trailing.map(|(label, _)| (label.min(Label::Login), Distance::Near)))
        .chain(heading.filter(|(label, _)| *label >= Label::Token).map(|(label, _)| (label, Distance::Next)))
        .collect()
}

fn distance(through_label: &str, gap: &str) -> Distance {
    if !is_link(gap) {
        return Distance::Near;
    }
    let is_flag = gap == " " && follows_flag(through_label).is_some();
    let is_assigned = is_flag || gap.contains(['=', ':']) || gap == " is ";
    match () {
        () if gap.contains('\n') && !gap.contains(':') && !gap.contains('>') => Distance::Near,
        () if is_assigned => Distance::Assigned,
        () => Distance::Next,
    }
}

/// Whether nothing in `gap` but punctuation and linking words parts a label from a value.
fn is_link(gap: &str) -> bool {
    let mut words = gap.split(|c: char| !c.is_ascii_alphabetic()).filter(|word| !word.is_empty());
    words.all(|word| is_in(LINKS, &word.to_ascii_lowercase()))
        && gap.chars().filter(|c| !c.is_ascii()).count() <= 6
}

/// In a Markdown table or in CSV, the first row's cell above the one at `at`.
fn column_heading(text: &str, line_start: usize, at: usize) -> Option<Range<usize>> {
    let lead = &text[line_start..at];
    let separator = if lead.trim_start().starts_with('|') { '|' } else { ',' };
    let column = lead.matches(separator).count();
    if column == 0 || (separator == ',' && lead.contains(' ')) {
        return None;
    }
    let floor = text.floor_char_boundary(line_start.saturating_sub(TABLE_REACH));
    let rows = text[floor..line_start]
        .split_inclusive('\n')
        .rev()
        .take_while(|row| row.matches(separator).count() >= column);
    let start = line_start - rows.map(str::len).sum::<usize>();
    let mut rows = text[start..line_start].lines();
    let mut cells = rows.next()?.split_inclusive(separator);
    if separator == '|' && !rows.next()?.contains("--") {
        return None;
    }
    let start = start + cells.by_ref().take(column).map(str::len).sum::<usize>();
    Some(start..start + cells.next()?.len())
}
