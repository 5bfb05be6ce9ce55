use serde_json::json;

use renga_core::error::Result;
use renga_core::proposal::lookup::find_proposal;
use renga_core::queue::Status;
use renga_review::decide::reopen::reopen;

use crate::cli::context::Done;
use crate::cli::line::{GOOD, Line, PLAIN};
use crate::cli::render::proposal::{name, state};
use crate::cli::{Context, candidates};

#[derive(Clone, clap::Args)]
#[command(
    after_help = "It also takes an accepted proposal whose change is not on this branch.\n\nExample:\n  renga proposal reopen 15c41cbf"
)]
pub struct Args {
    #[arg(add = candidates::ids(None))]
    pub(super) id: String,
}

pub fn run(args: Args, context: &Context) -> Result<Done> {
    let decider = context.decider()?;
    let listed = reopen(
        &decider,
        &find_proposal(&decider, &args.id, &[Status::Expired, Status::Rejected, Status::Reverted])?,
    )?;
    let proposal = &listed.proposal;
    context.emit_change(
        true,
        &json!({ "id": proposal.id, "ref": proposal.asset, "status": proposal.status, "proposal": listed }),
        |page| {
            page.push(
                Line::of(GOOD, context.verb("Reopened", "reopen") + " ")
                    .then(name(proposal))
                    .and(PLAIN, " (")
                    .then(state(&listed))
                    .and(PLAIN, ")"),
            );
        },
    )?;
    Ok(Done::Wholly)
}
