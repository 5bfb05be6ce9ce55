use anstyle::Style;
use serde_json::json;

use renga_core::error::Result;
use renga_review::audit::bands::Counts;
use renga_review::audit::stats::generator_stats;

use crate::cli::Context;
use crate::cli::context::Done;
use crate::cli::line::{ACCENT, BAD, DIM, GOOD, Line, PLAIN, WARY};

#[derive(Clone, clap::Args)]
#[command(after_help = "Example:\n  renga proposal stats --generator claude")]
pub struct Args {
    /// Only this generator
    #[arg(long, value_name = "NAME")]
    generator: Option<String>,
}

const BAR_WIDTH: usize = 16;

/// Each outcome's title, its mark in the bar, and its count. The marks differ without colour too.
fn outcomes(counts: &Counts) -> [(&'static str, Style, &'static str, usize); 6] {
    [
        ("accept", GOOD, "█", counts.accepted),
        ("auto", ACCENT, "▓", counts.automatic),
        ("edit", WARY, "▒", counts.edited),
        ("reject", BAD, "░", counts.rejected),
        ("revert", BAD, "×", counts.reverted),
        ("expire", DIM, "·", counts.expired),
    ]
}

pub fn run(args: Args, context: &Context) -> Result<Done> {
    let records = generator_stats(&context.reader()?, args.generator.as_deref())?;
    context.emit(&json!({ "generators": records }), |page| {
        if records.is_empty() {
            page.say("There are no proposals to count.");
        }
        for record in &records {
            page.heading(&record.generator);
            page.0.last_mut().into_iter().for_each(|line| {
                *line = line.clone().and(DIM, format!("  {} pending", record.counts.pending))
            });
            let titles =
                outcomes(&record.counts).map(|(title, style, mark, _)| Line::of(style, mark).and(DIM, title));
            let header = [Line::of(DIM, "confidence")].into_iter().chain(titles).collect();
            let rows = record.bands.iter().map(|band| {
                let counts = outcomes(&band.counts)
                    .map(|(.., count)| Line::of(if count == 0 { DIM } else { PLAIN }, format!("{count:>4}")));
                [Line::of(PLAIN, &band.band)].into_iter().chain(counts).chain([bar(&band.counts)]).collect()
            });
            page.table("  ", [header].into_iter().chain(rows).collect());
            page.push(Line::of(
                if record.auto_accept.is_some() { GOOD } else { DIM },
                format!("  {}", record.advice),
            ));
        }
    })?;
    Ok(Done::Wholly)
}

/// Each outcome's share of those decided.
fn bar(counts: &Counts) -> Line {
    let total: usize = outcomes(counts).iter().map(|(.., count)| count).sum();
    let (mut line, mut counted, mut drawn) = (Line::default(), 0, 0);
    for (_, style, mark, count) in outcomes(counts).into_iter().filter(|(.., count)| *count > 0) {
        counted += count;
        let end = (counted * BAR_WIDTH + total / 2) / total;
        line = line.and(style, mark.repeat(end - std::mem::replace(&mut drawn, end)));
    }
    line
}
