use serde_json::json;

use renga_core::error::Result;
use renga_core::proposal::lookup::find_proposal;
use renga_core::queue::short_id;
use renga_review::audit::sync_state::is_shared;
use renga_review::upkeep::purge::{is_only_copy, purge};

use crate::cli::context::{Done, can_prompt};
use crate::cli::line::{GOOD, Line, WARY};
use crate::cli::output::with_fields;
use crate::cli::render::proposal::name;
use crate::cli::{Context, candidates};

#[derive(Clone, clap::Args)]
#[command(
    after_help = "Its files, backup, reason and evidence are erased. The record that it existed stays.\n\nExample:\n  renga proposal purge 15c41cbf"
)]
pub struct Args {
    #[arg(add = candidates::ids(None))]
    pub(super) id: String,
}

pub fn run(args: Args, context: &Context) -> Result<Done> {
    let decider = context.decider()?;
    let proposal = find_proposal(&decider, &args.id, &[])?;
    // A script that names the proposal has said enough; a person gets a chance to catch a slip.
    let is_only_copy = is_only_copy(&decider, &proposal)?;
    if can_prompt() || is_only_copy {
        let what = if is_only_copy { "the only copy of the edit" } else { "the content of" };
        context.confirm(
            &format!("Erase {what} {} on {} for good?", proposal.short_id(), proposal.asset),
            |_| {},
        )?;
    }
    let purged = purge(&decider, &proposal)?;
    let is_shared = is_shared(&decider)?;
    context.emit_change(true, &with_fields(json!({ "id": proposal.id, "ref": proposal.asset }), json!(purged)), |page| {
        page.push(Line::of(GOOD, context.verb("Purged", "purge") + " ").then(name(&proposal)));
        let mut warn = |text: String| page.push(Line::of(WARY, text));
        for id in purged.still_held_by.iter().map(|id| short_id(*id)) {
            warn(format!("Proposal {id} holds some of the same content; `renga proposal purge {id}` erases that."));
        }
        for commit in &purged.commits {
            warn(format!("It was accepted, so commit {commit:.8} still has it. Only rewriting git's history removes that."));
        }
        if is_shared {
            warn("Run `renga sync` to take it out of the team's queue.".to_owned());
        }
    })?;
    Ok(Done::Wholly)
}
