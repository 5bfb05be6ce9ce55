use std::path::PathBuf;

use serde_json::json;

use renga_core::error::Result;
use renga_core::settings::Origin;
use renga_core::text::count;
use renga_learn::logs::{LogFormat, Tally};
use renga_learn::usage::ingest::{IngestOptions, forget_logs, ingest};
use renga_learn::usage::keep::Ingested;

use super::context::Done;
use super::line::{BOLD, DIM, Line, PLAIN};
use super::page::Page;
use super::{Context, render};

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  renga ingest\n  renga ingest data-set.jsonl --origin community")]
pub struct Args {
    /// Logs, or folders of them, which are read whole [default: each agent's usual folder]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Whose logs they are [default: as before, or personal]
    #[arg(long, value_name = "personal|organization|community")]
    origin: Option<Origin>,
    /// In a project's stash, read the conversations of other projects too
    #[arg(long)]
    all_projects: bool,
    /// Erase the excerpts that were kept; the counts of uses stay
    #[arg(long, conflicts_with_all = ["paths", "origin", "all_projects"])]
    forget: bool,
}

pub fn run(args: Args, context: &Context) -> Result<Done> {
    let reader = context.reader()?;
    if args.forget {
        let forgotten = forget_logs(&reader)?;
        context.emit_change(true, &json!({ "forgotten": forgotten }), |page| {
            page.say(format!(
                "{} the excerpts of {}.",
                context.verb("Erased", "erase"),
                count(forgotten, "conversation")
            ));
            page.push(Line::of(
                DIM,
                "The counts of uses stay. Another ingest reads the logs that still exist.",
            ));
        })?;
        return Ok(Done::Wholly);
    }
    let ingested = ingest(
        &reader,
        &IngestOptions { paths: args.paths, origin: args.origin, all_projects: args.all_projects },
    )?;
    context.emit_change(ingested.failed.is_empty(), &ingested, |page| {
        let row = |(agent, tally): (&LogFormat, &Tally)| {
            let counts = [
                (tally.files, "log"),
                (tally.prompts, "prompt"),
                (tally.replies, "answer"),
                (tally.tool_calls, "tool call"),
            ];
            [Line::of(BOLD, agent)]
                .into_iter()
                .chain(counts.map(|(amount, noun)| Line::of(PLAIN, count(amount, noun))))
                .collect()
        };
        page.table("", ingested.agents.iter().map(row).collect());
        summary(page, &ingested);
    })?;
    Ok(Done::wholly_if(ingested.failed.is_empty()))
}

pub fn summary(page: &mut Page, ingested: &Ingested) {
    ingested.failed.iter().for_each(|error| render::refusal(page, Line::of(PLAIN, "a log"), error));
    page.say(match (ingested.logs_found, ingested.conversations) {
        (0, _) => "No logs were found. Name a log or a folder: `renga ingest PATH`.".to_owned(),
        (found, 0) => format!("Nothing new in {}.", count(found, "log")),
        (_, read) => format!(
            "Read {}, and found {}.",
            count(read, "conversation"),
            count(ingested.new_uses, "new use")
        ),
    });
    let mut note = |amount: usize, text: String| page.0.extend((amount > 0).then(|| Line::of(DIM, text)));
    note(
        ingested.skipped_lines,
        format!("Skipped {} that could not be read.", count(ingested.skipped_lines, "line")),
    );
    note(
        ingested.unrecognised.len(),
        format!("Passed over {} of no known agent.", count(ingested.unrecognised.len(), "file")),
    );
    if let Some(project) = &ingested.project {
        let logs = count(ingested.of_other_projects, "log");
        note(
            ingested.of_other_projects,
            format!("Left out work outside {}, in {logs}; --all-projects reads it.", project.display()),
        );
    }
    let days = count(ingested.retention_days as usize, "day");
    note(
        ingested.conversations,
        format!("Excerpts are kept for {days}; `renga ingest --forget` erases them."),
    );
}
