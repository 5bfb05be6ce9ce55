//! Splits text into the words that could be a value: what stands between spaces, quotes and `=`.

use std::ops::Range;

/// Anything shorter is no secret worth the name.
const SHORTEST: usize = 4;

pub fn of(text: &str) -> impl Iterator<Item = Range<usize>> {
    let (bytes, mut at) = (text.as_bytes(), 0);
    std::iter::from_fn(move || {
        while at < bytes.len() {
            let start = at;
            while at < bytes.len() && !ends_word(bytes, at) {
                at += 1;
            }
            let end = at;
            // In a string literal, the `n` of `\n` would hide where the next word starts.
            at += if matches!(bytes[at..], [b'\\', b'n' | b'r' | b't', ..]) { 2 } else { 1 };
            if end - start >= SHORTEST {
                return Some(trimmed(text, start..end));
            }
        }
        None
    })
}

#[inline(always)]
fn ends_word(bytes: &[u8], at: usize) -> bool {
    match bytes[at] {
        b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' => false,
        // These two start the next field of a query string, or are part of a password.
        b'&' | b'?' => {
            let mut name = bytes[at + 1..].iter().take(32);
            name.find(|byte| !byte.is_ascii_alphabetic() && !b"_-".contains(byte)) == Some(&b'=')
        }
        byte => !matches!(byte, b'!' | b'#'..=b'%' | b'*' | b'+' | b'-'..=b'/' | b'@' | b'^' | b'_' | b'~'),
    }
}

/// Without the full stop of a sentence, or the stars of bold text.
fn trimmed(text: &str, range: Range<usize>) -> Range<usize> {
    let word = text[range.clone()].trim_end_matches('.');
    let word = if text[range.clone()].ends_with("...") { &text[range.clone()] } else { word };
    let inner = word.strip_prefix("**").unwrap_or(word);
    let start = range.start + word.len() - inner.len();
    start..start + inner.strip_suffix("**").unwrap_or(inner).len()
}
