//! Whether something that is live already says what a candidate would.

use renga_core::Reader;
use renga_core::error::Result;
use renga_core::live::show::{Shown, show_asset};
use renga_search::Query;
use renga_search::find::search_assets;

use super::speech;
use super::steps::Step;

const LOOKED_AT: usize = 5;

fn nearest(reader: &Reader, words: &str) -> Result<Vec<Shown>> {
    let hits =
        search_assets(reader, &Query { text: words, limit: Some(LOOKED_AT), ..Query::default() }, false)?;
    Ok(hits.iter().filter_map(|hit| show_asset(reader, &hit.asset, None).ok()).collect())
}

/// Whether one line of `text` has the words that name `step`, in order.
pub fn mentions(text: &str, step: &Step) -> bool {
    let object = step.object.iter().filter(|object| step.words.contains(object) && !step.head.contains(' '));
    let wanted: Vec<&str> = step.head.split(' ').chain(object.map(String::as_str)).collect();
    text.lines().any(|line| {
        let mut words = line
            .split(|c: char| c.is_whitespace() || "`/'\"(),".contains(c))
            .map(|word| word.trim_end_matches('.'));
        wanted.iter().all(|wanted| words.any(|word| word == *wanted))
    })
}

/// The live asset that has most of the telling ones among `steps`, and those that it lacks.
pub(crate) fn of_steps<'s>(
    reader: &Reader,
    steps: &'s [Step],
    topic: &[String],
) -> Result<Option<(Shown, Vec<&'s Step>)>> {
    let words: Vec<&str> =
        steps.iter().map(|step| step.head.as_str()).chain(topic.iter().map(String::as_str)).collect();
    let telling = steps.iter().filter(|step| !step.is_routine());
    let judge = |live: Shown| {
        let lacking: Vec<&Step> = telling.clone().filter(|step| !mentions(&live.content, step)).collect();
        let has = telling.clone().count() - lacking.len();
        // A tool in common is not yet the same task.
        let about: Vec<_> = speech::topic(&format!("{} {}", live.name, live.description))
            .iter()
            .map(|word| speech::stems(word))
            .collect();
        let is_on_topic = topic.iter().any(|word| about.contains(&speech::stems(word)));
        (has >= lacking.len().max(1) && (is_on_topic || (has > 1 && lacking.is_empty())))
            .then_some((live, lacking))
    };
    Ok(nearest(reader, &words.join(" "))?
        .into_iter()
        .filter_map(judge)
        .min_by_key(|(_, lacking)| lacking.len()))
}

/// Whether a paragraph of `text` has nearly all the words of `rule`.
pub fn states(text: &str, rule: &str) -> bool {
    let stems =
        |text: &str| speech::topic(text).iter().flat_map(|word| speech::stems(word)).collect::<Vec<_>>();
    let wanted = stems(rule);
    text.split("\n\n")
        .map(stems)
        .any(|has| 5 * wanted.iter().filter(|stem| has.contains(stem)).count() >= 4 * wanted.len())
}

pub(crate) fn has_rule(reader: &Reader, rule: &str) -> Result<bool> {
    Ok(nearest(reader, rule)?.iter().any(|live| states(&live.content, rule)))
}
