use serde_json::json;

use renga_core::error::{Error, Result};
use renga_core::proposal::inspect::proposed_text;
use renga_core::proposal::listing::{Listed, Sort, list_proposals};
use renga_core::queue::{Filter, Status};
use renga_core::text::{count, one_line};

use super::flags::Filters;
use crate::cli::context::{Done, Verbosity, one_of};
use crate::cli::line::{DIM, Line};
use crate::cli::output::{SCHEMA_VERSION, with_fields};
use crate::cli::{Context, render};

#[derive(Default, clap::Args)]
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
    let reader = context.reader()?;
    let listing =
        list_proposals(&reader, &Filter { status, ..args.filters.pending(&reader)? }, args.sort, args.limit)?;
    if context.detail == Verbosity::Full && context.format().is_data() {
        let full = |listed: &Listed| {
            with_fields(
                listed,
                json!({ "payload": { "content": proposed_text(&reader, listed.proposal.id) } }),
            )
        };
        let proposals: Vec<_> = listing.proposals.iter().map(full).collect();
        let data = json!({ "schemaVersion": SCHEMA_VERSION, "totalCount": listing.total_count, "proposals": proposals });
        return context.emit(&data, |_| {}).map(|()| Done::Wholly);
    }
    context.emit(&listing, |page| {
        render::reminders::report_expired(page, &reader);
        let noun = status.map_or_else(|| "proposal".to_owned(), |status| format!("{status} proposal"));
        if listing.total_count == 0 {
            page.say(format!(
                "No {noun}s{}.",
                if args.filters == Filters::default() { "" } else { " match" }
            ));
            return render::reminders::suggest_first_sync(page, &reader);
        }
        render::proposal::table(page, &listing.proposals, reader.now, context.detail != Verbosity::Brief);
        let shown = if listing.proposals.len() < listing.total_count {
            format!("{} of ", listing.proposals.len())
        } else {
            String::new()
        };
        page.push(Line::of(DIM, format!("{shown}{}", count(listing.total_count, &noun))));
    })?;
    Ok(Done::Wholly)
}
