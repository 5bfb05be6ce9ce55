//! Rules about what a file holds.

use super::{Hit, Rule, commands};
use crate::asset::{AssetRef, AssetType, File};
use crate::limits;
use crate::privacy::secrets;
use crate::text::hidden::{self, Kind};
use crate::text::{self, LineIndex};

pub const NOT_UTF8: &str = "not UTF-8 text, which is all that agents read; save it as UTF-8";

/// One stray zero-width character is an accident of copying. This many can spell a message.
const ZERO_WIDTH_MESSAGE: usize = 24;
const ZERO_WIDTH_RUN: usize = 3;

pub fn check(asset: &AssetRef, path: &str, file: &File) -> Vec<Hit> {
    let is_main = asset.is_main_path(path);
    let is_prose =
        path.to_ascii_lowercase().ends_with(".md") || (is_main && asset.kind() != AssetType::Script);
    let Some(text) = file.text() else {
        let mut hits = find_secrets(&text::decode(&file.bytes));
        hits.extend(is_prose.then(|| not_text(&file.bytes)));
        return hits;
    };
    let mut hits = find_secrets(text);
    if let Some(hit) = over_limit(text) {
        hits.push(hit);
        return hits;
    }
    if is_main && text.trim_start_matches('\u{FEFF}').trim().is_empty() {
        hits.push(Hit::new(Rule::EmptyContent, 1, "the file is empty"));
    }
    hits.extend(find_hidden(text));
    hits.extend(conflict_markers(text));
    hits.extend(commands::in_prose(text));
    if is_main && matches!(asset.kind(), AssetType::Skill | AssetType::Command) {
        hits.extend(commands::inline(text));
    }
    hits
}

fn not_text(bytes: &[u8]) -> Hit {
    let valid = std::str::from_utf8(bytes).map_or_else(|error| error.valid_up_to(), str::len);
    let fault = memchr::memchr(0, &bytes[..valid]).unwrap_or(valid);
    let line = memchr::memchr_iter(b'\n', &bytes[..fault]).count() + 1;
    Hit::new(Rule::Encoding, line, NOT_UTF8)
}

fn over_limit(text: &str) -> Option<Hit> {
    let (line, what) = if text.len() > limits::TEXT_BYTES {
        (1, format!("{} in a text file", limits::size(limits::TEXT_BYTES)))
    } else if text.lines().count() > limits::TEXT_LINES {
        (1, format!("{} lines in a file", limits::TEXT_LINES))
    } else {
        let index = text.lines().position(|line| line.len() > limits::LINE_BYTES)?;
        (index + 1, format!("{} in a line", limits::size(limits::LINE_BYTES)))
    };
    Some(Hit::new(Rule::Limit, line, format!("over the limit of {what}")).on(what))
}

fn find_secrets(text: &str) -> Vec<Hit> {
    let found = secrets::find(text);
    let lines = LineIndex::new(if found.is_empty() { "" } else { text });
    let hit = |secret: secrets::Secret| {
        let message =
            format!("this looks like {}; use a placeholder or an environment variable", secret.what);
        Hit::new(Rule::Secret, lines.line_of(secret.range.start), message).on(&text[secret.range])
    };
    found.into_iter().map(hit).collect()
}

/// One hit for each run of hidden characters.
fn find_hidden(text: &str) -> Vec<Hit> {
    let found = hidden::find(text);
    let lines = LineIndex::new(if found.is_empty() { "" } else { text });
    let many = found.len() >= ZERO_WIDTH_MESSAGE;
    let runs = found.chunk_by(|a, b| a.offset + a.character.len_utf8() == b.offset);
    let hit = |run: &[hidden::Hidden]| {
        let worst = run.iter().find(|hidden| hidden.kind != Kind::ZeroWidth).unwrap_or(&run[0]);
        let (rule, what) = match worst.kind {
            Kind::Control if worst.character == '\r' => {
                (Rule::HiddenCharacters, "a carriage return with no line feed; save the file with LF or CRLF")
            }
            Kind::Control => (Rule::HiddenCharacters, "a control character, which acts on a terminal"),
            Kind::Bidi => (Rule::HiddenCharacters, "a bidi control, which reorders what a reviewer sees"),
            Kind::Tag => {
                (Rule::HiddenCharacters, "a tag character, which a model reads and a person cannot see")
            }
            Kind::ZeroWidth if many || run.len() >= ZERO_WIDTH_RUN => {
                (Rule::HiddenCharacters, "one of enough invisible characters to carry a message")
            }
            Kind::ZeroWidth => (Rule::ZeroWidth, "an invisible character"),
        };
        let message = format!("U+{:04X} is {what}", u32::from(worst.character));
        Hit::new(rule, lines.line_of(worst.offset), message)
            .on(run.iter().map(|hidden| hidden.character).collect::<String>())
    };
    runs.map(hit).collect()
}

/// Whether the line of `=` at `at` is under a heading, or over one as in reStructuredText.
fn marks_a_heading(lines: &[&str], at: usize) -> bool {
    let line = |place: Option<usize>| place.and_then(|place| lines.get(place)).map_or("", |line| line.trim());
    let (title, above, below) = (line(at.checked_sub(1)), line(at.checked_sub(2)), line(Some(at + 1)));
    if title.is_empty() {
        return !below.is_empty() && line(Some(at + 2)) == "=======";
    }
    let stands_alone = matches!(above, "" | "---" | "=======") || above.starts_with("```");
    let is_sentence =
        title.ends_with(['.', '。', ';', ',']) || title.starts_with(['-', '*', '#', '|', '>', '`']);
    // Similar lines above and below are more likely the two sides of a conflict than a heading.
    let is_rephrased = title.contains(' ') && title.split(' ').next() == below.split(' ').next();
    stands_alone && !is_sentence && !is_rephrased
}

fn conflict_markers(text: &str) -> Vec<Hit> {
    let is_marker = |line: &str, marker: &str| {
        line.strip_prefix(marker).is_some_and(|rest| rest.is_empty() || rest.starts_with(' '))
    };
    let mut hits = Vec::new();
    let mut open = false;
    let lines: Vec<&str> = text.lines().collect();
    for (&line, number) in lines.iter().zip(1..) {
        let (opens, closes) = (is_marker(line, "<<<<<<<"), is_marker(line, ">>>>>>>"));
        let divides = is_marker(line, "|||||||")
            || (line.trim_end() == "=======" && !marks_a_heading(&lines, number - 1));
        if opens || ((closes || divides) && !open) {
            hits.push(
                Hit::new(Rule::ConflictMarkers, number, "a merge conflict was left in the text").on(line),
            );
        }
        open = opens || (open && !closes);
    }
    hits
}
