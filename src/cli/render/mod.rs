//! The pieces of text that several commands show.

pub mod diff;
pub mod proposal;
pub mod reminders;

use anstyle::Style;

use renga_core::asset::lineage::Lineage;
use renga_core::clock::Time;
use renga_core::error::Error;
use renga_core::text::count;
use renga_core::validate::{Finding, Level};
use renga_learn::improve::evidence::ReadableEvidence;
use renga_learn::usage::report::UseCounts;

use super::line::{ACCENT, BAD, DIM, Line, PLAIN, WARY};
use super::page::Page;

pub use renga_core::clock::age;
pub use renga_core::text::confidence;

pub fn moment(time: Time) -> String {
    format!("{:.16}Z", time.naive_utc().to_string())
}

/// A bar for each count, where a dot is none.
pub fn sparkline(counts: &[usize]) -> String {
    const BARS: [char; 9] = ['·', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
    let most = counts.iter().copied().fold(1, usize::max);
    counts.iter().map(|count| BARS[(count * 8).div_ceil(most)]).collect()
}

pub fn uses(counts: &UseCounts) -> Line {
    counts.last_used.map_or_else(
        || Line::of(DIM, "never, as far as the logs show"),
        |last| {
            Line::of(
                PLAIN,
                format!("at least {}, last on {}  ", count(counts.uses, "time"), last.date_naive()),
            )
            .and(ACCENT, sparkline(&counts.weekly))
        },
    )
}

/// What the logs hold at each piece of evidence that points into them.
pub fn excerpts(page: &mut Page, evidence: &[ReadableEvidence]) {
    for item in evidence.iter().filter(|item| !item.excerpt.is_empty()) {
        page.heading(&item.title);
        item.excerpt.iter().for_each(|line| page.quote("│ ", line));
    }
}

/// Labelled lines.
pub fn lineage(lineage: &Lineage) -> Vec<(&'static str, Line)> {
    let fields = [("Born of", lineage.request.clone()), ("Builds on", lineage.parent_list())];
    fields.into_iter().filter_map(|(label, text)| Some((label, Line::of(PLAIN, text?)))).collect()
}

pub fn finding(finding: &Finding) -> Line {
    let style: Style = match finding.level {
        Level::Error => BAD,
        Level::Caution => WARY,
        Level::Warning => DIM,
    };
    Line::of(style, format!("{}: ", finding.level.name())).and(PLAIN, finding)
}

/// Indented, under the line that they are about.
pub fn findings<'a>(page: &mut Page, findings: impl IntoIterator<Item = &'a Finding>) {
    page.0.extend(findings.into_iter().map(|each| Line::of(PLAIN, "  ").then(finding(each))));
}

/// One of many that was left undone, with its cause and the way on.
pub fn refusal(page: &mut Page, what: Line, error: &Error) {
    page.push(Line::of(BAD, "Skipped ").then(what));
    page.quote("  ", &error.message);
    page.push(Line::of(DIM, format!("  {}", error.remedy)));
}
