//! What a person's words are doing: starting a task, urging it on, or correcting the agent.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;

use renga_core::asset::recipe::fill;
use renga_core::text::is_in;
use renga_search::terms;

fn pattern(source: &str) -> Regex {
    renga_core::text::pattern(&format!("(?i){source}"))
}

/// Words that steer a conversation, and say nothing of its subject.
const CHATTER: &str = "actually again ahead alright always anymore awesome carry continue cool course done fine going good got great \
    instead keep kindly lgtm looks never next nice nope ok okay perfect pls proceed remember resume retry right said stop sure told \
    try wait work works wrong yeah yep yes go run time today quick quickly new one 응 네 좋아 계속 진행 다시 해줘 고마워 はい 続けて 好的 继续";

/// What `text` is about, in its own words.
pub fn topic(text: &str) -> Vec<String> {
    let text = fill(text, |_| " ".to_owned()).to_lowercase();

    let words = text.split(|c: char| !c.is_alphanumeric() && c != '_');
    let is_telling = |word: &&str| {
        !is_in(CHATTER, word)
            && !word.contains(|c: char| c.is_ascii_digit())
            && !terms::keywords(word).is_empty()
    };
    words.filter(is_telling).map(str::to_owned).collect()
}

/// What a word is compared by: its start, or in a script with no spaces its pairs of characters.
pub fn stems(word: &str) -> Vec<String> {
    terms::keywords(word).iter().map(|term| term.trim_end_matches('s').chars().take(5).collect()).collect()
}

/// A correction does not, and nor does "go on" or "try again".
pub(crate) fn begins_task(text: &str) -> bool {
    !topic(text).is_empty() && !corrects(text)
}

pub fn corrects(text: &str) -> bool {
    const LONGEST: usize = 300;
    static OPENS: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"^(?:(?:please|and|but|hey|wait|again|actually|remember|also)[ ,:!]+)*(?:no[,.!:]|no (?:no|we|use|don)|nope|don['’]?t|do not|",
            r"never|always|stop|wrong|not like|that['’]?s (?:wrong|not)|i (?:told|said|already)|you (?:forgot|should|must|need to|keep)|we (?:always|never|use|don)|",
            r"remember to|nein|non[,.]|não|아니|아냐|違う|いや|不对|不是|不要|别)",
        ))
    });
    static CONTRASTS: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"instead|rather than|use \S+(?: \S+)?,? not |, not |, never |말고|하지 ?마|지 마|대신|항상|절대|ではなく|じゃなく|ないで|必ず|而不是|不要",
        )
    });
    text.chars().count() <= LONGEST && (OPENS.is_match(text.trim()) || CONTRASTS.is_match(text))
}

/// The stems of a correction, and again with `!` before those that it rules out, so that two that
/// say the opposite differ.
pub(crate) fn stance(text: &str) -> Vec<(String, f32)> {
    static RULED_OUT: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?:\bnot|n['’]t|\bnever|\bstop|instead of|rather than|\bavoid) ((?:(?:use|using|the) )*\S+)|(\S+) ?(?:말고|대신)",
        )
    });
    let ruled_out: Vec<String> = RULED_OUT
        .captures_iter(text)
        .flat_map(|found| found.get(1).or(found.get(2)))
        .flat_map(|words| topic(words.as_str()))
        .collect();
    let features = |word: &String| {
        let sign = if ruled_out.contains(word) { "!" } else { "" };
        stems(word).into_iter().flat_map(move |stem| [(format!("{sign}{stem}."), 0.5), (stem, 1.0)])
    };
    topic(text).iter().flat_map(features).collect()
}

/// The words that at least half of `texts` have, in the order of the plainest text that has most of them.
pub(crate) fn shared_words(texts: &[String]) -> Vec<String> {
    const MOST: usize = 5;
    let topics: Vec<Vec<String>> = texts.iter().map(|text| topic(text)).collect();
    let having = |word: &String| {
        topics.iter().filter(|words| words.iter().any(|other| stems(other) == stems(word))).count()
    };
    let shared_in = |words: &Vec<String>| {
        let mut seen = HashSet::new();
        let shared =
            words.iter().filter(|word| having(word) >= quorum(texts.len()) && seen.insert(stems(word)));
        (shared.take(MOST).cloned().collect::<Vec<_>>(), words.len())
    };
    let best = topics
        .iter()
        .map(shared_in)
        .max_by_key(|(shared, length)| (shared.len(), std::cmp::Reverse(*length)));
    best.unwrap_or_default().0
}

/// How many of so many texts must have a word for it to be theirs, and not one person's on one day.
fn quorum(texts: usize) -> usize {
    texts.div_ceil(2).max(2).min(texts)
}

/// The rule that `corrections` have in common: those clauses of the most typical one whose words
/// recur in the others, without its exclamations and asides.
pub(crate) fn rule_of(corrections: &[String]) -> Option<String> {
    static CLAUSE_END: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"[,.;:!?](?:\s+|$)|\s[-–—]+\s|[。、，！\n]"));
    static LEAD_IN: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"^(?:(?:no|please|and|but|again|just|so|i (?:told you|said)(?: to| that)?|remember to|you should) )+",
        )
    });
    let stems_of = |text: &str| topic(text).iter().flat_map(|word| stems(word)).collect::<Vec<_>>();
    let all: Vec<Vec<String>> = corrections.iter().map(|text| stems_of(text)).collect();
    let recurs =
        |stem: &&String| all.iter().filter(|other| other.contains(stem)).count() >= quorum(all.len());
    let score = |text: &str| {
        let stems = stems_of(text);
        (stems.iter().filter(recurs).count(), stems.len())
    };
    let typical = corrections.iter().max_by_key(|text| (3 * score(text).0).saturating_sub(score(text).1))?;
    let is_aside = |clause: &str| {
        ["아니", "아냐", "違う", "いや", "不对"].contains(&clause)
            || score(clause).0 == 0
            || 2 * score(clause).0 < score(clause).1
    };
    let clauses: Vec<_> = CLAUSE_END
        .split(typical)
        .map(str::trim)
        .filter(|clause| !is_aside(clause))
        .map(|clause| LEAD_IN.replace(clause, ""))
        .collect();
    (!clauses.is_empty()).then(|| format!("{}.", renga_core::text::capitalised(&clauses.join(", "))))
}
