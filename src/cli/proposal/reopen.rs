use serde_json::json;

use crate::base::error::Result;
use crate::cli::completions;
use crate::cli::line::{GOOD, Line, PLAIN};
use crate::cli::render::proposal::{name, state};
use crate::cli::{Context, Done};
use crate::queue::Status;

#[derive(clap::Args)]
#[command(
    after_help = "It also takes an accepted proposal whose change is not on this branch.\n\nExample:\n  renga proposal reopen 15c41cbf"
)]
pub struct Args {
    #[arg(add = completions::ids(None))]
    id: String,
}

pub fn run(args: Args, context: &Context) -> Result<Done> {
    let workspace = context.open()?;
    let listed = workspace
        .reopen(&workspace.find(&args.id, &[Status::Expired, Status::Rejected, Status::Reverted])?)?;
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
