use std::path::Path;

use serde::Serialize;

use renga_core::Reader;
use renga_core::error::{Error, Result};
use renga_core::proposal::inspect::proposed_text;
use renga_core::proposal::listing::{Listed, Sort};
use renga_core::queue::{Filter, Status};
use renga_core::text::{count, one_line};
use renga_review::audit::inbox::{Inbox, list_across};

use super::flags::Filters;
use crate::cli::context::{Done, Verbosity, one_of};
use crate::cli::line::{DIM, Line};
use crate::cli::output::SCHEMA_VERSION;
use crate::cli::{Context, render};

#[derive(Clone, Default, clap::Args)]
#[command(after_help = "Example:\n  renga proposal list --generator reflect --min-confidence 0.8")]
pub struct Args {
    /// pending (the default), accepted, rejected, reverted, expired, superseded or all
    #[arg(long)]
    status: Option<String>,
    #[arg(long, default_value = "confidence", value_parser = one_of::<Sort>())]
    sort: Sort,
    /// The most to show
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// List those of every stash that renga knows
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    filters: Filters,
}

pub fn run(args: Args, context: &Context) -> Result<Done> {
    let status = match args.status.as_deref().unwrap_or("pending") {
        "all" => None,
        name => Some(name.parse::<Status>().map_err(|_| {
            Error::usage(
                format!("`{}` is not a status", one_line(name)),
                "Use pending, accepted, rejected, reverted, expired, superseded or all.",
            )
        })?),
    };
    let filter_in = |reader: &Reader| Ok(Filter { status, ..args.filters.pending(reader)? });
    let Inbox { total_count, proposals, readers, unreadable } =
        list_across(&context.stashes(args.all)?, context.run(), &filter_in, args.sort, args.limit)?;
    render::reminders::report_unreadable(&unreadable);
    let has_payloads = context.detail == Verbosity::Full && context.format().is_data();
    let rows = proposals.iter().map(|(at, listed)| Row {
        listed,
        stash_dir: args.all.then(|| readers[*at].stash.root()),
        payload: has_payloads
            .then(|| Payload { content: proposed_text(&readers[*at], listed.proposal.id) }.into()),
    });
    let data = Rows {
        schema_version: has_payloads.then_some(SCHEMA_VERSION),
        total_count,
        proposals: rows.collect(),
    };
    context.emit(&data, |page| {
        readers.iter().for_each(|reader| render::reminders::report_expired(page, reader));
        let noun = status.map_or_else(|| "proposal".to_owned(), |status| format!("{status} proposal"));
        if total_count == 0 {
            page.say(format!(
                "No {noun}s{}.",
                if args.filters == Filters::default() { "" } else { " match" }
            ));
            return render::reminders::suggest_first_sync(page, &readers[0]);
        }
        let stash_of = |row: &Row| row.stash_dir.map(|dir| readers[0].env().abbreviated(dir));
        let rows = Vec::from_iter(data.proposals.iter().map(|row| (row.listed, stash_of(row))));
        render::proposal::table_across(page, &rows, readers[0].now, context.detail != Verbosity::Brief);
        let shown = if rows.len() < total_count { format!("{} of ", rows.len()) } else { String::new() };
        page.push(Line::of(DIM, format!("{shown}{}", count(total_count, &noun))));
    })?;
    Ok(Done::Wholly)
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Rows<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    schema_version: Option<u32>,
    total_count: usize,
    proposals: Vec<Row<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Row<'a> {
    #[serde(flatten)]
    listed: &'a Listed,
    #[serde(skip_serializing_if = "Option::is_none")]
    stash_dir: Option<&'a Path>,
    #[serde(skip_serializing_if = "Option::is_none")]
    payload: Option<Box<Payload>>,
}

#[derive(Serialize)]
struct Payload {
    content: Option<String>,
}
