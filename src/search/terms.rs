//! Turns text into the terms that are indexed, and a query into FTS5 syntax.
//!
//! Korean, Japanese and Chinese words are often two characters long and not set apart by spaces,
//! so those scripts are indexed as overlapping pairs of characters.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::{decompose_canonical, is_combining_mark};

use crate::base::limits;

/// Left out of a query that has other words.
const STOP_WORDS: [&str; 30] = [
    "a", "an", "and", "are", "as", "at", "be", "by", "can", "do", "for", "from", "how", "i", "in", "is",
    "it", "me", "my", "of", "on", "or", "that", "the", "this", "to", "what", "when", "with", "you",
];

fn is_cjk(character: char) -> bool {
    matches!(character, '\u{3005}' | '\u{3041}'..='\u{30FA}' | '\u{30FC}'..='\u{30FF}' | '\u{3400}'..='\u{9FFF}' | '\u{AC00}'..='\u{D7A3}' | '\u{20000}'..='\u{3FFFF}')
}

/// Gives `emit` each character in the form that is compared, and a space for anything that is not
/// part of a word. FTS5 does the same for ASCII by itself.
fn fold(text: &str, mut emit: impl FnMut(char)) {
    for character in text.nfkc() {
        match character {
            _ if character.is_ascii() || is_cjk(character) => emit(character),
            '\u{C0}'..='\u{24F}' | '\u{1E00}'..='\u{1EFF}' if character.is_alphabetic() => {
                decompose_canonical(character, |part| {
                    part.to_lowercase().filter(|part| !is_combining_mark(*part)).for_each(&mut emit);
                })
            }
            '\u{FE00}'..='\u{FE0F}' => {}
            _ if character.is_alphanumeric() || is_combining_mark(character) => {
                character.to_lowercase().for_each(&mut emit)
            }
            _ => emit(' '),
        }
    }
}

/// `text` as the index takes it. The last character of a run stands alone too, so that a query
/// of one character finds it anywhere.
pub fn indexable(text: &str) -> String {
    let mut terms = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        if line.is_ascii() {
            terms.push_str(line);
            continue;
        }
        let mut previous = None;
        let mut emit = |character: char| {
            let current = Some(character).filter(|c| is_cjk(*c));
            if let Some(previous) = previous {
                terms.extend([' ', previous].into_iter().chain(current).chain([' ']));
            }
            terms.extend(current.is_none().then_some(character));
            previous = current;
        };
        fold(line, &mut emit);
        emit(' ');
    }
    terms
}

/// FTS5 queries for `text`: the exact one, then a looser one for when that finds nothing.
///
/// Only letters and digits are kept, inside quotes, so nothing typed is ever FTS5 syntax.
pub fn expressions(text: &str) -> Vec<String> {
    let mut folded = String::new();
    fold(text, |character| folded.push(character.to_ascii_lowercase()));
    let chunks: Vec<Vec<char>> = folded.split_whitespace().map(|chunk| chunk.chars().collect()).collect();
    let runs = chunks.iter().flat_map(|chunk| chunk.chunk_by(|a, b| is_cjk(*a) == is_cjk(*b)));
    let (mut exact, mut loose, mut common) = (Vec::new(), Vec::new(), Vec::new());
    for run in runs.take(limits::QUERY_TERMS) {
        let run = &run[..run.len().min(limits::QUERY_TERMS)];
        if is_cjk(run[0]) {
            let pairs: Vec<String> = run.windows(2).map(String::from_iter).collect();
            match pairs.as_slice() {
                [] => exact.push(format!("\"{}\"*", run[0])),
                // Longer than a word: a sentence, whose words cannot be told apart.
                _ if run.len() > 4 => loose.extend(pairs.iter().map(|pair| format!("\"{pair}\""))),
                // A Korean word may end in a particle.
                [stem @ .., _] if !stem.is_empty() && run[0] >= '\u{AC00}' => {
                    loose.push(format!("\"{}\"", stem.join(" ")))
                }
                _ => {}
            }
            exact.extend((!pairs.is_empty()).then(|| format!("\"{}\"", pairs.join(" "))));
            continue;
        }
        let words = run.split(|c| c.is_ascii() && !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        let phrase = words.map(String::from_iter).collect::<Vec<_>>().join(" ");
        if STOP_WORDS.contains(&phrase.as_str()) {
            common.push(format!("\"{phrase}\""));
        } else if !phrase.is_empty() {
            exact.push(format!("\"{phrase}\""));
            loose.push(format!("\"{phrase}\"*"));
        }
    }
    loose.truncate(limits::QUERY_TERMS);
    let exact = if exact.is_empty() { common } else { exact };
    [exact, loose].into_iter().filter(|terms| !terms.is_empty()).map(|terms| terms.join(" OR ")).collect()
}
