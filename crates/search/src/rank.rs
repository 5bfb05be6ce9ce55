//! One ranking from words and meaning together, and the test of whether a hit fits a request at all.

use std::collections::HashMap;

use rusqlite::Connection;

use renga_core::error::Result;

use crate::index::EXACT_NAME_SCORE;
use crate::meaning::{Meanings, gist};
use crate::query::{Hit, Query};
use crate::terms;

/// What the best word match adds to the closeness in meaning. If its BM25 score is below
/// `STRONG_MATCH`, it adds proportionally less.
const WORD_WEIGHT: f64 = 0.14;
const STRONG_MATCH: f64 = 8.0;
/// The least closeness at which a hit with no matching word is listed. `LEAST_FITTING` is the least
/// score at which a hit is recommended.
const LEAST_LISTED: f64 = 0.1;
const LEAST_FITTING: f64 = 0.25;

/// Ranks `all` by their closeness to the query and their scores in `by_words`.
pub fn combine(meanings: &Meanings, query: &Query, all: Vec<Hit>, by_words: &[Hit]) -> Result<Vec<Hit>> {
    let gists: Vec<String> = all.iter().map(|hit| gist(&hit.asset, &hit.description)).collect();
    let closeness =
        meanings.closeness_to(meanings.of_request(query.text)?.view(), meanings.cached(&gists)?.view());
    if query.kind.is_none() {
        meanings.keep_only(&gists)?;
    }
    let scores = by_words.iter().map(|hit| hit.score).filter(|score| *score < EXACT_NAME_SCORE);
    let best = scores.fold(STRONG_MATCH, f64::max);
    let by_words: HashMap<_, _> = by_words.iter().map(|hit| (&hit.asset, hit.score)).collect();
    let score = |(hit, closeness): (Hit, f32)| {
        let closeness = f64::from(closeness);
        let score = match by_words.get(&hit.asset) {
            Some(&EXACT_NAME_SCORE) => EXACT_NAME_SCORE,
            Some(words) => closeness + WORD_WEIGHT * words / best,
            None => Some(closeness).filter(|closeness| *closeness >= LEAST_LISTED)?,
        };
        Some(Hit { score, is_by_meaning: true, ..hit })
    };
    let mut hits: Vec<Hit> = all.into_iter().zip(closeness).filter_map(score).collect();
    hits.sort_by(|a, b| b.score.total_cmp(&a.score));
    hits.truncate(query.limit.unwrap_or(usize::MAX));
    Ok(hits)
}

/// Merges the hits from two indexes. BM25 scores are not comparable across indexes, so the lists are
/// interleaved unless every hit is scored by meaning.
pub fn merge(first: Vec<Hit>, second: Vec<Hit>, limit: Option<usize>) -> Vec<Hit> {
    if second.is_empty() {
        return first;
    }
    let mut hits: Vec<(usize, Hit)> =
        first.into_iter().enumerate().chain(second.into_iter().enumerate()).collect();
    match hits.iter().all(|(_, hit)| hit.is_by_meaning) {
        true => hits.sort_by(|(_, a), (_, b)| b.score.total_cmp(&a.score)),
        false => hits.sort_by_key(|(rank, hit)| (hit.score < EXACT_NAME_SCORE, *rank)),
    }
    hits.into_iter().map(|(_, hit)| hit).take(limit.unwrap_or(usize::MAX)).collect()
}

/// The hits that are worth recommending for `request`, each with the reason.
pub fn fitting<'h>(request: &str, hits: &'h [Hit]) -> Result<Vec<(&'h Hit, String)>> {
    const SHORT_REQUEST: usize = 2;
    // The stemmer is SQLite's, so SQLite is asked which words match.
    let db = Connection::open_in_memory()?;
    db.execute_batch("CREATE VIRTUAL TABLE hits USING fts5(name, description, tokenize = 'porter ascii')")?;
    for (row, hit) in hits.iter().enumerate() {
        let [name, description] =
            [&terms::name_words(&hit.name), &hit.description].map(|text| terms::indexable(text));
        db.execute("INSERT INTO hits (rowid, name, description) VALUES (?, ?, ?)", (row, name, description))?;
    }
    let words = terms::keywords(request);
    let mut shared = vec![(Vec::new(), false); hits.len()];
    let mut select = db.prepare("SELECT rowid, bm25(hits, 1, 0) < 0 FROM hits WHERE hits MATCH ?")?;
    for word in &words {
        for found in select.query_map([format!("\"{word}\"")], |row| Ok((row.get(0)?, row.get(1)?)))? {
            let (row, is_in_name): (usize, bool) = found?;
            shared[row].0.push(word.as_str());
            shared[row].1 |= is_in_name;
        }
    }
    let judge = |(hit, (shared, is_in_name)): (&'h Hit, (Vec<&str>, bool))| {
        let has_the_words =
            shared.len() >= 2 || is_in_name || (!shared.is_empty() && words.len() <= SHORT_REQUEST);
        let reason = match shared.as_slice() {
            [] => "Its description is close in meaning.".to_owned(),
            _ => format!("It matches: {}.", shared[..shared.len().min(6)].join(", ")),
        };
        (if hit.is_by_meaning { hit.score >= LEAST_FITTING } else { has_the_words }).then_some((hit, reason))
    };
    Ok(hits.iter().zip(shared).filter_map(judge).collect())
}
