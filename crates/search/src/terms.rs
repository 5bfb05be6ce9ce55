//! Turns text into the terms that are indexed, and a query into FTS5 syntax.
//!
//! Korean, Japanese and Chinese words are often two characters long and not set apart by spaces,
//! so those scripts are indexed as overlapping pairs of characters.

use std::collections::HashSet;
use std::sync::LazyLock;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::{decompose_canonical, is_combining_mark};

use renga_core::limits;
use renga_core::text::is_in;

/// Stop words that are dropped from any query that has other words.
const STOP_WORDS: &str = "a an and are as at be by can do for from how i in is it me my of on or that the this to \
    what when with you";
/// More stop words, dropped only from a sentence. In a short query, `make` or `show` may be the point.
const SENTENCE_STOP_WORDS: &str = "about above after again all also am any been before being below between both \
    but could did does doing down during each else few had has have having he her here hers him his if into its \
    itself just may might more most much must myself no nor not now off once only other our ours out over own \
    same shall she should so some such than their them then there these they those through too under until up us \
    very was we were where which while who whom whose why will would your yours s t m d ll re ve don \
    please help want need like know tell give get provide show looking find make let hi hello hey thanks thank \
    really able possible kindly way something use using specific specifically";
const SHORTEST_SENTENCE: usize = 4;

fn is_stop_word(word: &str) -> bool {
    static ALL: LazyLock<HashSet<&str>> =
        LazyLock::new(|| STOP_WORDS.split(' ').chain(SENTENCE_STOP_WORDS.split(' ')).collect());
    ALL.contains(word)
}

/// The distinct words of `text` that say what it is about, as they are indexed.
pub fn keywords(text: &str) -> Vec<String> {
    let terms = indexable(text).to_ascii_lowercase();
    let words = terms.split(|c: char| c.is_ascii() && !c.is_ascii_alphanumeric());
    let mut seen = HashSet::new();
    let is_telling =
        |word: &&str| word.chars().nth(1).is_some() && !is_stop_word(word) && seen.insert(word.to_string());
    words.filter(is_telling).take(limits::QUERY_TERMS).map(str::to_owned).collect()
}

/// `text` without its stop words and punctuation, unless that is all of it.
pub(crate) fn without_stop_words(text: &str) -> String {
    let words = text.split(|c: char| !c.is_alphanumeric() && !is_combining_mark(c));
    let kept: Vec<&str> =
        words.filter(|word| !word.is_empty() && !is_stop_word(&word.to_lowercase())).collect();
    if kept.is_empty() { text.to_owned() } else { kept.join(" ") }
}

/// Splits a name into lower-case words: `pdf form filler` for `PDFForm_filler`.
pub(crate) fn name_words(name: &str) -> String {
    let characters: Vec<char> = name.chars().collect();
    let mut words = String::new();
    for (index, &character) in characters.iter().enumerate() {
        let (before, after) = (characters[index.saturating_sub(1)], characters.get(index + 1));
        let ends_capitals =
            index > 0 && before.is_uppercase() && after.is_some_and(|after| after.is_lowercase());
        if character.is_uppercase() && (before.is_lowercase() || ends_capitals) {
            words.push(' ');
        }
        words.extend(if "-_/".contains(character) { ' ' } else { character }.to_lowercase());
    }
    words
}

/// A name as it is written, and also in parts if it runs words together.
pub(crate) fn name_forms(name: &str) -> String {
    if name.contains(char::is_uppercase) { format!("{name} {}", name_words(name)) } else { name.to_owned() }
}

fn is_cjk(character: char) -> bool {
    matches!(character, '\u{3005}' | '\u{3041}'..='\u{30FA}' | '\u{30FC}'..='\u{30FF}' | '\u{3400}'..='\u{9FFF}' | '\u{AC00}'..='\u{D7A3}' | '\u{20000}'..='\u{3FFFF}')
}

/// Normalises `text` and passes each character to `emit`, with a space for any that is not part of a
/// word. ASCII is passed unchanged, since FTS5 folds it.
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

/// `text` prepared for indexing: normalised, with CJK runs as bigrams. A run's last character is also a
/// term, so that a one-character query finds it anywhere.
pub(crate) fn indexable(text: &str) -> String {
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
pub(crate) fn expressions(text: &str) -> Vec<String> {
    let mut folded = String::new();
    fold(text, |character| folded.push(character.to_ascii_lowercase()));
    let chunks: Vec<Vec<char>> = folded.split_whitespace().map(|chunk| chunk.chars().collect()).collect();
    let is_sentence = chunks.len() >= SHORTEST_SENTENCE;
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
        let words: Vec<String> = words.map(String::from_iter).collect();
        // In a few words, `pre-commit` is a name. In a sentence, `user's` and `high-quality` are not.
        for phrase in if is_sentence { words } else { vec![words.join(" ")] } {
            if is_stop_word(&phrase) && (is_sentence || is_in(STOP_WORDS, &phrase)) {
                common.push(format!("\"{phrase}\""));
            } else if !phrase.is_empty() {
                exact.push(format!("\"{phrase}\""));
                loose.push(format!("\"{phrase}\"*"));
            }
        }
    }
    let mut seen = HashSet::new();
    exact.retain(|term| seen.insert(term.clone()));
    exact.truncate(limits::QUERY_TERMS);
    common.truncate(limits::QUERY_TERMS);
    loose.truncate(limits::QUERY_TERMS);
    let exact = if exact.is_empty() { common } else { exact };
    // A word that is common in bodies may be rare in descriptions, so the columns are scored separately.
    let express = |terms: Vec<String>| match terms.join(" OR ") {
        any if is_sentence => format!("{{name description}}: ({any}) OR body: ({any})"),
        any => any,
    };
    [exact, loose].into_iter().filter(|terms| !terms.is_empty()).map(express).collect()
}
