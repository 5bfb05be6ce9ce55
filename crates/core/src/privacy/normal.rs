//! One spelling of each character, so that NFD, full-width forms and invisible characters hide nothing.

use std::borrow::Cow;
use std::ops::Range;

use unicode_normalization::char::canonical_combining_class;
use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfkc_quick};

use crate::text::hidden::{self, Kind};

/// A text in NFKC, and the way back from its offsets to those of the original.
pub struct Normal<'a> {
    pub text: Cow<'a, str>,
    /// Each stretch that was changed: where it is now, and where it was.
    changed: Vec<(Range<usize>, Range<usize>)>,
}

impl<'a> Normal<'a> {
    pub fn of(original: &'a str) -> Self {
        if original.is_ascii()
            || (is_nfkc_quick(original.chars()) == IsNormalized::Yes && !original.contains(is_invisible))
        {
            return Self { text: original.into(), changed: Vec::new() };
        }
        let (mut text, mut changed) = (String::with_capacity(original.len()), Vec::new());
        let ends = original.char_indices().skip(1).filter(|(_, c)| !joins_previous(*c)).map(|(at, _)| at);
        let mut start = 0;
        for end in ends.chain([original.len()]) {
            let (letter, at) = (&original[start..end], text.len());
            if letter.is_ascii() {
                text.push_str(letter);
            } else {
                text.extend(letter.chars().filter(|c| !is_invisible(*c)).nfkc());
                changed.extend((text[at..] != *letter).then_some((at..text.len(), start..end)));
            }
            start = end;
        }
        Self { text: text.into(), changed }
    }

    /// What `range` of the normal text was made from.
    pub fn original(&self, range: Range<usize>) -> Range<usize> {
        let last_before = |offset: usize| {
            self.changed[..self.changed.partition_point(|(now, _)| now.start < offset)].last()
        };
        let start = match last_before(range.start + 1) {
            Some((now, was)) if range.start < now.end => was.start,
            Some((now, was)) => was.end + (range.start - now.end),
            None => range.start,
        };
        let end = last_before(range.end)
            .map_or(range.end, |(now, was)| was.end + range.end.saturating_sub(now.end));
        start..end
    }
}

fn is_invisible(character: char) -> bool {
    !character.is_ascii() && hidden::kind_of(character).is_some_and(|kind| kind != Kind::Control)
}

/// An accent, the rest of a Hangul syllable, or a half-width voicing mark.
fn joins_previous(character: char) -> bool {
    !character.is_ascii()
        && (canonical_combining_class(character) != 0
            || matches!(character, '\u{1160}'..='\u{11FF}' | '\u{FF9E}' | '\u{FF9F}'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_leads_back_to_the_text_that_it_was_made_from() {
        let mut random = fastrand::Rng::with_seed(5);
        let pieces = ["a", " ", "김", "\u{1100}\u{1175}\u{11B7}", "e\u{301}", "Ａ", "\u{200B}", "ｶﾞ", "："];
        for _ in 0..2000 {
            let original: String = (0..random.usize(1..9)).filter_map(|_| random.choice(pieces)).collect();
            let normal = Normal::of(&original);
            for (start, character) in normal.text.char_indices() {
                let source = &original[normal.original(start..start + character.len_utf8())];
                assert_eq!(Normal::of(source).text, character.to_string(), "in {original:?}");
            }
        }
    }
}
