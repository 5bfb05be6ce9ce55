use serde_json::json;

use renga_core::error::Result;
use renga_core::propose::submit::Submitted;
use renga_review::decide::capture::capture;

use super::flags::Overrule;
use crate::cli::context::Done;
use crate::cli::line::{BOLD, DIM, Line};
use crate::cli::output::with_fields;
use crate::cli::page::Page;
use crate::cli::{Context, candidates, render};

#[derive(Clone, clap::Args)]
#[command(after_help = "Example:\n  renga proposal capture skills/deploy")]
pub struct Args {
    /// One asset, which may be untracked [default: every committed asset that has edits]
    #[arg(value_name = "REF", add = candidates::refs())]
    asset: Option<String>,
    #[command(flatten)]
    overrule: Overrule,
}

pub fn run(args: Args, context: &Context) -> Result<Done> {
    let decider = context.decider()?;
    let asset = args.asset.map(|asset| decider.stash.parse_ref(&asset)).transpose()?;
    let mut results =
        capture(&decider, asset.as_ref(), &args.overrule.rules()?, args.overrule.reason.as_deref())?;
    if asset.is_some() {
        let submitted = results.remove(0).1?;
        return context
            .emit_change(true, &submitted, |page| describe(page, context, &submitted))
            .map(|()| Done::Wholly);
    }
    let captured = results.iter().filter(|(_, result)| result.is_ok()).count();
    let entries = results.iter().map(|(asset, result)| match result {
        Ok(submitted) => with_fields(json!({ "ok": true }), json!(submitted)),
        Err(error) => with_fields(json!({ "ref": asset }), error.to_json()),
    });
    context.emit_change(captured == results.len(), &json!({ "captured": captured, "results": entries.collect::<Vec<_>>() }), |page| {
        if results.is_empty() {
            page.say("No committed asset has uncommitted edits. An untracked one is taken only when it is named.");
        }
        for (asset, result) in &results {
            match result {
                Ok(submitted) => describe(page, context, submitted),
                Err(error) => render::refusal(page, Line::of(BOLD, asset), error),
            }
        }
    })?;
    Ok(Done::wholly_if(captured == results.len()))
}

fn describe(page: &mut Page, context: &Context, submitted: &Submitted) {
    render::proposal::submitted(page, context, submitted);
    let meanwhile = if submitted.proposal.proposal.creates {
        "It is out of the stash"
    } else {
        "The committed files are back"
    };
    page.push(Line::of(DIM, format!("  {meanwhile} until this is accepted. Until then, or a sync, the only copy is in this clone's queue.")));
}
