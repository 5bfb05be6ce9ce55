use serde::Serialize;

use renga_core::error::Result;
use renga_core::queue::short_id;
use renga_core::text::{count, one_line};
use renga_search::find::search_assets;
use renga_search::{Hit, Query, USUAL_LIMIT};

use super::Context;
use super::context::Done;
use super::line::{BOLD, DIM, Line, PLAIN, WARY};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  renga search flaky test --type skill")]
pub struct Args {
    /// Words in any language; with none, every asset is listed
    query: Vec<String>,
    /// Only this type of asset
    #[arg(long = "type", value_name = "TYPE")]
    kind: Option<String>,
    /// The most hits to show [default: 20 for a query]
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// Also search the pending proposals, which nobody has reviewed
    #[arg(long)]
    include_proposed: bool,
    /// Match words alone, even if an embedding model has been pulled
    #[arg(long)]
    words_only: bool,
}

#[derive(Serialize)]
struct Found {
    hits: Vec<Hit>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tip: Option<&'static str>,
}

pub fn run(args: Args, context: &Context) -> Result<Done> {
    let text = args.query.join(" ");
    let kind = args.kind.filter(|kind| kind != "any").map(|kind| kind.parse()).transpose()?;
    let query = Query {
        text: &text,
        kind,
        limit: args.limit.or((!text.trim().is_empty()).then_some(USUAL_LIMIT)),
        words_only: args.words_only,
    };
    let hits = search_assets(&context.assets()?, &query, args.include_proposed)?;
    let found = Found {
        tip: hits.is_empty().then_some("Nothing matches. `renga search` with no words lists every asset."),
        hits,
    };
    context.emit(&found, |page| {
        let row = |hit: &Hit| {
            let mark = hit
                .id
                .map_or_else(Line::default, |id| Line::of(WARY, format!("[proposed {}] ", short_id(id))));
            let mark = mark.and(DIM, if hit.in_catalogue { "[catalogue] " } else { "" });
            let uses = hit.uses.filter(|uses| *uses > 0).map(|uses| count(uses, "use")).unwrap_or_default();
            vec![Line::of(BOLD, &hit.asset), Line::of(DIM, uses), mark.and(PLAIN, one_line(&hit.description))]
        };
        page.table("", found.hits.iter().map(row).collect());
        found.tip.into_iter().for_each(|tip| page.say(tip));
    })?;
    Ok(Done::Wholly)
}
