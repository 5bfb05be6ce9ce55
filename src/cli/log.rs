use serde_json::json;

use super::line::{ACCENT, DIM, Line, PLAIN, WARY};
use super::{Context, Done, render};
use crate::base::error::Result;
use crate::cli::completions;
use crate::source::git::log::Entry;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  renga log skills/deploy")]
pub struct Args {
    /// The asset, such as skills/deploy
    #[arg(value_name = "REF", add = completions::refs())]
    asset: String,
}

pub fn run(args: Args, context: &Context) -> Result<Done> {
    let workspace = context.open_for_reading()?;
    let asset = workspace.stash.parse_ref(&args.asset)?;
    let entries = workspace.log(&asset)?;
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
