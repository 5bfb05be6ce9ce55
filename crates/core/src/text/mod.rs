//! Helpers for text: decoding untrusted bytes, making text safe to print, and small formatting tasks.

pub mod hidden;

use std::borrow::Cow;

/// Bytes as text, honouring a byte-order mark.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// Decodes text that will be stored, honouring a byte-order mark. `None` if any byte is invalid.
pub fn decode_exactly(bytes: &[u8]) -> Option<Cow<'_, str>> {
    let (text, _, has_errors) = encoding_rs::UTF_8.decode(bytes);
    (!has_errors).then_some(text)
}

/// `text` on one line with hidden characters escaped, so it is safe in a terminal or a commit message.
pub fn one_line(text: &str) -> String {
    if text.bytes().all(|byte| matches!(byte, b' '..=b'~')) && !text.contains("  ") {
        return text.trim().to_owned();
    }
    let words: Vec<&str> = text.split_ascii_whitespace().collect();
    hidden::draw(&words.join(" ")).into_owned()
}

/// `text` quoted, if needed, as one word of a shell command.
pub fn shell_word(text: &str) -> String {
    if !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || "/._-:@+=".contains(c)) {
        return text.to_owned();
    }
    gix::quote::single(text.into()).to_string()
}

/// At most `most` characters of `text`, ending in "…" if any are left out.
pub fn clip(text: &str, most: usize) -> Cow<'_, str> {
    let mut starts = text.char_indices().map(|(start, _)| start).skip(most.saturating_sub(1));
    match (text.len() > most).then(|| starts.next().zip(starts.next())).flatten() {
        Some((end, _)) => format!("{}…", &text[..end]).into(),
        None => text.into(),
    }
}

/// The first words of `text` as a name: `deploy-to-staging`. It is empty if there are none.
pub fn slug(text: &str) -> String {
    let text = text.to_lowercase();
    let words: Vec<&str> =
        text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).take(6).collect();
    words.join("-").chars().take(48).collect::<String>().trim_end_matches('-').to_owned()
}

pub fn capitalised(text: &str) -> String {
    let mut characters = text.chars();
    characters.next().into_iter().flat_map(char::to_uppercase).chain(characters).collect()
}

/// `code` as a Markdown code block, with a fence longer than any run of backticks in it.
pub fn fenced(language: &str, code: &str) -> String {
    let fence = "`".repeat(code.split(|c| c != '`').map(str::len).fold(2, usize::max) + 1);
    format!("{fence}{language}\n{}\n{fence}\n", code.strip_suffix('\n').unwrap_or(code))
}

/// `stem`, `stem-2`, `stem-3` and so on.
pub fn numbered(stem: &str) -> impl Iterator<Item = String> {
    (1..).map(move |number| if number == 1 { stem.to_owned() } else { format!("{stem}-{number}") })
}

/// An amount with its noun: "1 proposal", "2 proposals".
pub fn count(amount: usize, noun: &str) -> String {
    format!("{amount} {noun}{}", if amount == 1 { "" } else { "s" })
}

/// Formats a confidence with two or three decimals. It never rounds up: 0.949 is below a threshold of 0.95.
pub fn confidence(confidence: Option<f64>) -> String {
    // Debug keeps the point of `1.0`, but writes the smallest values with an exponent.
    let digits = |value: f64| if value < 0.001 { "0.0".to_owned() } else { format!("{value:?}") };
    confidence.map_or_else(|| "-".to_owned(), |value| format!("{:0<4.5}", digits(value)))
}

/// A rough count of a language model's tokens: four ASCII characters, or any other one, make a token.
pub fn tokens(text: &str) -> usize {
    let ascii = text.bytes().filter(u8::is_ascii).count();
    ascii.div_ceil(4) + text.chars().count() - ascii
}

/// Whether `word` is in `list`, whose words have white space between them.
pub fn is_in(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|listed| listed == word)
}

/// Compiles a regex that is a constant in renga's source. Panics if it is invalid.
pub fn pattern(source: &str) -> regex::Regex {
    regex::Regex::new(source).expect("the pattern is valid")
}

/// Implements `Display` for each enum with the names that it has in JSON.
#[macro_export]
macro_rules! display_as_serialized {
    ($($name:ty),*) => {$(
        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                serde::Serialize::serialize(self, f)
            }
        }
    )*};
}

/// Turns byte offsets into line numbers.
pub struct LineIndex(Vec<usize>);

impl LineIndex {
    pub fn new(text: &str) -> Self {
        Self(memchr::memchr_iter(b'\n', text.as_bytes()).collect())
    }

    pub fn line_of(&self, offset: usize) -> usize {
        self.0.partition_point(|&newline| newline < offset) + 1
    }
}
