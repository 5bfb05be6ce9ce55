use serde_json::json;

use renga_core::error::Result;
use renga_core::git::log::Entry;
use renga_core::live::history::asset_log;

use super::context::Done;
use super::line::{ACCENT, DIM, Line, PLAIN, WARY};
use super::{Context, candidates, render};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  renga log skills/deploy")]
pub struct Args {
    /// The asset, such as skills/deploy
    #[arg(value_name = "REF", add = candidates::refs())]
    asset: String,
}

pub fn run(args: Args, context: &Context) -> Result<Done> {
    let reader = context.assets()?;
    let asset = reader.stash.parse_ref(&args.asset)?;
    let entries = asset_log(&reader, &asset)?;
    context.emit(&json!({ "ref": asset, "entries": entries }), |page| {
        if entries.is_empty() {
            page.say(format!("{asset} has never been committed."));
        }
        for entry in &entries {
            page.gap();
            let when = format!("  {}  {}", render::moment(entry.date), entry.author);
            page.push(
                Line::of(ACCENT, format!("{:.8}", entry.commit))
                    .and(DIM, when)
                    .and(PLAIN, format!("  {}", entry.subject)),
            );
            page.push(origin(entry));
            entry.reason.iter().for_each(|reason| page.quote("  ", reason));
        }
    })?;
    Ok(Done::Wholly)
}

fn origin(entry: &Entry) -> Line {
    let Some(id) = &entry.proposal else {
        return Line::of(WARY, "  not from a proposal");
    };
    let what = if entry.reverts {
        "reverts proposal"
    } else if entry.automatic {
        "automatically accepted proposal"
    } else {
        "proposal"
    };
    let confidence = entry
        .confidence
        .map(|value| format!(", confidence {}", render::confidence(Some(value))))
        .unwrap_or_default();
    Line::of(PLAIN, format!("  {what} "))
        .and(ACCENT, format!("{id:.8}"))
        .and(PLAIN, format!(" from {}{confidence}", entry.generator.as_deref().unwrap_or("?")))
}
