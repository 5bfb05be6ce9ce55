use serde_json::json;

use super::output::with_fields;
use super::page::{BOLD, DIM, GOOD, Line, PLAIN, Page, WARY};
use super::{Context, Done};
use crate::base::error::Result;
use crate::cli::completions;
use crate::member::publish::Publication;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  renga publish skills/deploy\n  renga publish skills/deploy --withdraw")]
pub struct Args {
    /// A live skill
    #[arg(value_name = "REF", add = completions::refs())]
    asset: String,
    /// Take it back
    #[arg(long)]
    withdraw: bool,
}

pub fn run(args: Args, context: &Context) -> Result<Done> {
    let workspace = context.open()?;
    let asset = workspace.stash.parse_ref(&args.asset)?;
    if args.withdraw {
        let shared = workspace.unpublish(&asset)?;
        context.emit_change(true, &json!({ "ref": shared }), |page| {
            page.push(
                Line::of(GOOD, context.verb("Withdrew", "withdraw"))
                    .and(PLAIN, format!(" {shared}. The hub acts on that at its next run.")),
            );
        })?;
        return Ok(Done::Wholly);
    }
    let publication = workspace.publication(&asset)?;
    context
        .confirm("Send exactly this to everyone in the organisation?", |page| preview(page, &publication))?;
    let changed = workspace.publish(&asset, &publication)?;
    context.emit_change(true, &with_fields(&publication, json!({ "changed": changed })), |page| {
        if !context.must_ask() {
            preview(page, &publication);
        }
        match changed {
            true => page.push(
                Line::of(GOOD, context.verb("Published", "publish"))
                    .and(PLAIN, format!(" {}. The hub reads it at its next run.", publication.asset)),
            ),
            false => page.say(format!("Your outbox has this version of {} already.", publication.asset)),
        }
    })?;
    Ok(Done::Wholly)
}

fn preview(page: &mut Page, publication: &Publication) {
    for (path, file) in &publication.files {
        let note = if publication.anonymised.contains(path) {
            "  private details are now {{variables}}"
        } else {
            ""
        };
        page.push(Line::of(BOLD, path).and(DIM, note));
        page.quote("│ ", file.text().unwrap_or_default());
        page.gap();
    }
    for path in &publication.left_out {
        page.push(Line::of(
            WARY,
            format!("{path} is left out: it is not text, so it cannot be checked for names."),
        ));
    }
}
