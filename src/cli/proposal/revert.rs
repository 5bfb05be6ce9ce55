use serde_json::json;

use renga_core::error::{Code, Error, Result};
use renga_core::proposal::inspect::proposal_detail;
use renga_core::proposal::lookup::find_proposal;
use renga_core::queue::Status;
use renga_review::decide::revert::revert;

use crate::cli::context::Done;
use crate::cli::output::with_fields;
use crate::cli::render::reminders::after_decisions;
use crate::cli::{Context, candidates, render};

#[derive(Clone, clap::Args)]
#[command(override_usage = "renga proposal revert [OPTIONS] <ID>")]
#[command(after_help = "Example:\n  renga proposal revert 15c41cbf")]
pub struct Args {
    /// Exactly one accepted proposal
    #[arg(value_name = "ID", add = candidates::ids(Some(Status::Accepted)))]
    pub(super) ids: Vec<String>,
    /// Why; it goes on the record
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    reason: Option<String>,
    /// Taken only to explain that there is no bulk revert.
    #[arg(long, hide = true)]
    generator: Option<String>,
    #[arg(long, hide = true)]
    all: bool,
}

pub fn run(args: Args, context: &Context) -> Result<Done> {
    let ([id], None, false) = (args.ids.as_slice(), &args.generator, args.all) else {
        let is_missing = args.ids.is_empty() && args.generator.is_none() && !args.all;
        return Err(Error::new(
            if is_missing { Code::MissingRequiredArgument } else { Code::InvalidFlagValue },
            "revert takes exactly one id. There is no bulk revert, on purpose: each undo is looked at by itself",
            "Find the id with `renga proposal list --status accepted`.",
        ));
    };
    let decider = context.decider()?;
    let decided =
        revert(&decider, &find_proposal(&decider, id, &[Status::Accepted])?, args.reason.as_deref())?;
    let record = super::show::record(&decider, &proposal_detail(&decider, &decided.proposal.proposal)?);
    let data = with_fields(&decided, json!({ "proposal": record, "shape": "proposal-revert" }));
    context.emit_change(true, &data, |page| page.push(render::proposal::decided(context, &decided)))?;
    after_decisions(&decider, [&decided.asset]).map(|()| Done::Wholly)
}
