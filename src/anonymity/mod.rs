//! Replacing whatever tells who wrote a text, or for whom. No I/O.
//!
//! Some details have a shape. The rest are learned into a [`Glossary`], and then replaced wherever they are.

mod glossary;
mod pass;
mod patterns;
mod words;

use std::collections::HashSet;
use std::ops::Range;

use aho_corasick::AhoCorasick;

use self::pass::Pass;
pub use glossary::Glossary;
pub use patterns::Kind;

/// A private word that is longer than this is found inside other words too.
const SHORT: usize = 6;

pub struct Anonymiser {
    finder: AhoCorasick,
    kinds: Vec<Kind>,
    tools: HashSet<String>,
    kept: HashSet<String>,
}

impl Anonymiser {
    pub fn pass(&self) -> Pass<'_> {
        Pass { anonymiser: self, seen: Vec::new() }
    }

    pub fn knows_a_word_in(&self, text: &str) -> bool {
        !self.known_words(text).is_empty()
    }

    fn known_words(&self, text: &str) -> Vec<(Range<usize>, Kind)> {
        let same_length =
            |c: char| c.to_lowercase().next().filter(|lower| lower.len_utf8() == c.len_utf8()).unwrap_or(c);
        let lower: String = text.chars().map(same_length).collect();
        let is_edge = |at: usize| match (text[..at].chars().next_back(), text[at..].chars().next()) {
            (Some(before), Some(after)) if before.is_ascii_alphabetic() && after.is_ascii_alphabetic() => {
                before.is_lowercase() && after.is_uppercase()
            }
            _ => true,
        };
        let found = self
            .finder
            .find_iter(&lower)
            .filter(|word| word.len() > SHORT || (is_edge(word.start()) && is_edge(word.end())));
        let whole = |word: aho_corasick::Match| {
            let end = (word.end()..=text.len()).find(|&at| is_edge(at)).unwrap_or(word.end());
            (word.start()..end, self.kinds[word.pattern()])
        };
        let mut found: Vec<_> = found.map(whole).collect();
        found.dedup_by(|later, earlier| later.0.start < earlier.0.end);
        found
    }
}
