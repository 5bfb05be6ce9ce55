//! Characters that a reader cannot see, or that act on a terminal.
//!
//! Context decides: a joiner inside an emoji or a Persian word, and a direction mark in
//! right-to-left prose, are ordinary text.

use std::borrow::Cow;
use std::fmt::Write;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Acts on a terminal: escape, backspace, a carriage return with no line feed.
    Control,
    /// Reorders the text around it.
    Bidi,
    /// An invisible copy of ASCII, or a stray variation selector. Models read what they spell.
    Tag,
    /// Takes no space.
    ZeroWidth,
}

#[derive(Clone, Copy, Debug)]
pub struct Hidden {
    pub offset: usize,
    pub character: char,
    pub kind: Kind,
}

/// The only tag sequences that Unicode recommends: the flags of England, Scotland and Wales.
const FLAGS: [&str; 3] = [
    "\u{1F3F4}\u{E0067}\u{E0062}\u{E0065}\u{E006E}\u{E0067}\u{E007F}",
    "\u{1F3F4}\u{E0067}\u{E0062}\u{E0073}\u{E0063}\u{E0074}\u{E007F}",
    "\u{1F3F4}\u{E0067}\u{E0062}\u{E0077}\u{E006C}\u{E0073}\u{E007F}",
];

/// The kind of hidden character that this is, ignoring context. `None` if it is an ordinary one.
pub fn kind_of(character: char) -> Option<Kind> {
    match character {
        ' '..='~' | '\n' | '\t' => None,
        '\0'..='\u{1F}' | '\u{7F}'..='\u{9F}' | '\u{2028}' | '\u{2029}' => Some(Kind::Control),
        '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}' => Some(Kind::Bidi),
        '\u{E0000}'..='\u{E0FFF}' => Some(Kind::Tag),
        '\u{AD}' | '\u{34F}' | '\u{61C}' | '\u{115F}' | '\u{1160}' | '\u{17B4}' | '\u{17B5}' => {
            Some(Kind::ZeroWidth)
        }
        '\u{180E}' | '\u{200B}'..='\u{200F}' | '\u{2060}'..='\u{2065}' | '\u{206A}'..='\u{206F}' => {
            Some(Kind::ZeroWidth)
        }
        '\u{3164}' | '\u{FE00}'..='\u{FE0F}' | '\u{FEFF}' | '\u{FFA0}' | '\u{FFF9}'..='\u{FFFB}' => {
            Some(Kind::ZeroWidth)
        }
        '\u{1D173}'..='\u{1D17A}' => Some(Kind::ZeroWidth),
        _ => None,
    }
}

/// Every hidden character of `text`, in order.
pub fn find(text: &str) -> Vec<Hidden> {
    let mut found = Vec::new();
    if text.bytes().all(|byte| matches!(byte, b' '..=b'~' | b'\n' | b'\t')) {
        return found;
    }
    let mut line_start = 0;
    for line in text.split_inclusive('\n') {
        let mut right_to_left = None;
        let mut flag_end = 0;
        for (at, character) in line.char_indices() {
            if character == '\u{1F3F4}'
                && let Some(flag) = FLAGS.iter().find(|flag| line[at..].starts_with(*flag))
            {
                flag_end = at + flag.len();
            }
            let Some(kind) = kind_of(character).filter(|_| at >= flag_end) else {
                continue;
            };
            let before = line[..at].chars().next_back();
            let after = line[at + character.len_utf8()..].chars().next();
            let ordinary = match character {
                '\r' => after == Some('\n'),
                '\u{FEFF}' => line_start + at == 0,
                '\u{200C}' | '\u{200D}' => {
                    (is_visible_non_ascii(before) || before == Some('\u{FE0F}'))
                        && after.and_then(kind_of).is_none()
                }
                '\u{FE00}'..='\u{FE0F}' => is_visible_non_ascii(before) || after == Some('\u{20E3}'),
                '\u{E0100}'..='\u{E01EF}' => {
                    matches!(before, Some('\u{3400}'..='\u{9FFF}' | '\u{20000}'..='\u{3FFFF}'))
                }
                '\u{61C}' | '\u{200E}' | '\u{200F}' | '\u{202A}'..='\u{202C}' | '\u{2066}'..='\u{2069}' => {
                    *right_to_left.get_or_insert_with(|| line.chars().any(is_right_to_left))
                }
                _ => false,
            };
            if !ordinary {
                found.push(Hidden { offset: line_start + at, character, kind });
            }
        }
        line_start += line.len();
    }
    found
}

/// `text` with each hidden character drawn as `<U+202E>`.
pub fn draw(text: &str) -> Cow<'_, str> {
    let found = find(text);
    if found.is_empty() {
        return Cow::Borrowed(text);
    }
    let mut drawn = String::with_capacity(text.len() + 8 * found.len());
    let mut copied = 0;
    for hidden in found {
        drawn.push_str(&text[copied..hidden.offset]);
        let _ = write!(drawn, "<U+{:04X}>", u32::from(hidden.character));
        copied = hidden.offset + hidden.character.len_utf8();
    }
    drawn.push_str(&text[copied..]);
    Cow::Owned(drawn)
}

fn is_visible_non_ascii(character: Option<char>) -> bool {
    character.is_some_and(|c| !c.is_ascii() && kind_of(c).is_none())
}

fn is_right_to_left(character: char) -> bool {
    character.is_alphabetic()
        && matches!(character, '\u{590}'..='\u{8FF}' | '\u{FB1D}'..='\u{FDFF}' | '\u{FE70}'..='\u{FEFC}')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ordinary_text_is_left_alone() {
        for text in [
            "\u{FEFF}a first line\r\n",
            "👩\u{200D}💻 ❤\u{FE0F}\u{200D}🔥 1\u{FE0F}\u{20E3} ⚠\u{FE0F}",
            "می\u{200C}خواهم",
            "שלום \u{200F}(git)\u{200E} \u{2066}abc\u{2069}",
            FLAGS[1],
        ] {
            assert_eq!(draw(text), text);
        }
    }

    #[test]
    fn hidden_characters_are_drawn() {
        assert_eq!(draw("a\x1b[2Jb\rc"), "a<U+001B>[2Jb<U+000D>c");
        assert_eq!(draw("a\u{202E}b\u{200D}c"), "a<U+202E>b<U+200D>c");
        assert_eq!(draw("שלום\u{202E}"), "שלום<U+202E>");
        assert_eq!(draw("🏴\u{E0072}\u{E007F}"), "🏴<U+E0072><U+E007F>");
        assert_eq!(draw("❤\u{FE0F}\u{FE01}"), "❤\u{FE0F}<U+FE01>");
    }
}
