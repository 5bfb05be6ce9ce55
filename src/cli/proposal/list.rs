use clap::ValueEnum;
use serde_json::json;

use super::Filters;
use crate::base::error::{Error, Result};
use crate::base::text::{count, one_line};
use crate::cli::context::Verbosity;
use crate::cli::line::{DIM, Line};
use crate::cli::output::{SCHEMA_VERSION, with_fields};
use crate::cli::{Context, Done, render};
use crate::queue::{Filter, Status};
use crate::review::Listed;
use crate::review::listing::Sort;

#[derive(Default, clap::Args)]
#[command(after_help = "Example:\n  renga proposal list --generator reflect --min-confidence 0.8")]
pub struct Args {
    /// pending (the default), accepted, rejected, reverted, expired, superseded or all
    #[arg(long)]
    status: Option<String>,
    #[arg(long, default_value = "confidence")]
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
        name => Some(Status::from_str(name, true).map_err(|_| {
            Error::usage(
                format!("`{}` is not a status", one_line(name)),
                "Use pending, accepted, rejected, reverted, expired, superseded or all.",
            )
        })?),
    };
    let workspace = context.open()?;
    let listing =
        workspace.list(&Filter { status, ..args.filters.pending(&workspace)? }, args.sort, args.limit)?;
    if context.detail == Verbosity::Full && context.format().is_data() {
        let full = |listed: &Listed| {
            with_fields(
                listed,
                json!({ "payload": { "content": workspace.proposed_text(listed.proposal.id) } }),
            )
        };
        let proposals: Vec<_> = listing.proposals.iter().map(full).collect();
        let data = json!({ "schemaVersion": SCHEMA_VERSION, "totalCount": listing.total_count, "proposals": proposals });
        return context.emit(&data, |_| {}).map(|()| Done::Wholly);
    }
    context.emit(&listing, |page| {
        render::reminders::report_expired(page, &workspace);
        let noun = status.map_or_else(|| "proposal".to_owned(), |status| format!("{status} proposal"));
        if listing.total_count == 0 {
            page.say(format!(
                "No {noun}s{}.",
                if args.filters == Filters::default() { "" } else { " match" }
            ));
            return render::reminders::suggest_first_sync(page, &workspace);
        }
        render::proposal::table(page, &listing.proposals, workspace.now, context.detail != Verbosity::Brief);
        let shown = if listing.proposals.len() < listing.total_count {
            format!("{} of ", listing.proposals.len())
        } else {
            String::new()
        };
        page.push(Line::of(DIM, format!("{shown}{}", count(listing.total_count, &noun))));
    })?;
    Ok(Done::Wholly)
}
