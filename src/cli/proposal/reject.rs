use serde_json::json;

use renga_core::error::Result;
use renga_core::proposal::lookup::find_proposal;
use renga_core::queue::Status;
use renga_core::text::{count, one_line};
use renga_review::decide::reject::{reject, reject_many};

use super::bulk;
use super::flags::Filters;
use crate::cli::context::{Done, can_prompt};
use crate::cli::output::with_fields;
use crate::cli::render::reminders::after_decisions;
use crate::cli::{Context, candidates, render};

#[derive(Clone, clap::Args)]
#[command(after_help = "Example:\n  renga proposal reject 3f2a --reason 'There is no such flag.'")]
pub struct Args {
    /// One proposal; or give --generator for many
    #[arg(conflicts_with_all = ["Filters", "limit"], add = candidates::ids(Some(Status::Pending)))]
    pub(super) id: Option<String>,
    /// Why. The generator is told, so that it does not propose this again
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    reason: String,
    /// In bulk, the most to reject
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    #[command(flatten)]
    filters: Filters,
}

pub fn run(args: Args, context: &Context) -> Result<Done> {
    let decider = context.decider()?;
    let Some(id) = args.id else {
        let (proposals, generator) = bulk::choose(&decider, &args.filters, args.limit, "reject")?;
        if !proposals.is_empty() || !can_prompt() {
            let question =
                format!("Reject {} from {}?", count(proposals.len(), "proposal"), one_line(&generator));
            context.confirm(&question, |page| {
                render::proposal::table(
                    page,
                    &Vec::from_iter(proposals.iter().cloned().map(Into::into)),
                    decider.now,
                    true,
                )
            })?;
        }
        return bulk::report(
            &decider,
            &reject_many(&decider, &proposals, &args.reason)?,
            Status::Rejected,
            "reject",
            context,
        );
    };
    let decided = reject(&decider, &find_proposal(&decider, &id, &[Status::Pending])?, &args.reason)?;
    let data = with_fields(&decided, json!({ "reason": args.reason }));
    context.emit_change(true, &data, |page| page.push(render::proposal::decided(context, &decided)))?;
    after_decisions(&decider, [&decided.asset]).map(|()| Done::Wholly)
}
