//! How the queue and the stash are doing.

use maud::{Markup, html};

use renga_core::Reader;
use renga_core::error::Result;
use renga_core::text::count;
use renga_learn::usage::report::{LOWER_BOUND, usage_report};
use renga_review::audit::stats::{Record, backlog_by_day, generator_stats};

use crate::web::parts::layout::{Outcome, Page};
use crate::web::parts::{self, PAGE_SIZE, charts, markdown, shown};
use crate::web::request::Fields;

const DAYS: usize = 60;

pub fn page(reader: &Reader) -> Result<Outcome> {
    let (backlog, mut records, usage) =
        (backlog_by_day(reader, DAYS)?, generator_stats(reader, None)?, usage_report(reader, None)?);
    records.sort_by_key(|record| std::cmp::Reverse(record.counts.judged()));
    let (judged, unjudged) = records.split_at(records.partition_point(|record| record.counts.judged() > 0));
    let unused: Vec<_> = usage.skills.iter().filter(|skill| skill.counts.uses == 0).collect();
    let body = html! {
        h1 { "Insight" }
        section.file {
            h2 { "Backlog" }
            div.padded { (charts::bars("Proposals waiting at the end of each day", &backlog, &format!("{DAYS} days ago"))) }
        }
        h2 { "Confidence against what was kept" }
        p.meta {
            @if judged.is_empty() { "This fills in as you " a href="inbox" { "accept and reject proposals" } "." } @else {
                "A dot below the line is a generator that is surer than it should be. Larger dots are more decisions."
                @if !unjudged.is_empty() { " Nothing has been decided of " (count(unjudged.len(), "other generator")) "." }
            }
        }
        div.cards { @for record in judged.iter().take(PAGE_SIZE) { (generator(record)) } }
        h2 { "Never used" }
        @if !usage.has_ingested {
            p.meta { "Run " code { "renga ingest" } " to count uses from your agents' logs." }
        } @else {
            p.meta { (unused.len()) " of " (count(usage.skills.len(), "skill")) ". " (LOWER_BOUND) }
            ul.cloud {
                @for skill in unused.iter().take(PAGE_SIZE) { li { (parts::asset_link(&skill.asset)) } }
                @if unused.len() > PAGE_SIZE { li { "… " code { "renga usage --detail full" } " lists all." } }
            }
        }
    };
    Ok(Page::new("insight", "Insight", body).into())
}

fn generator(record: &Record) -> Markup {
    html! {
        section.file {
            h3 { a href=(Fields::default().with("generator", &record.generator).with("status", "all").at("inbox")) { (shown(&record.generator)) } }
            div.padded {
                @if record.bands.iter().any(|band| band.mean_confidence().is_some()) { (charts::calibration(&record.bands)) }
                p { (record.counts.accepted) " of " (record.counts.judged()) " kept as proposed." }
                p.meta { (markdown::inline(&record.advice)) }
            }
        }
    }
}
