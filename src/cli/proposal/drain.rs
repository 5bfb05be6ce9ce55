use serde_json::json;

use renga_core::error::{Code, Result};
use renga_core::proposal::listing::pending_count;
use renga_core::queue::Status;
use renga_review::decide::auto::{drain, resume};
use renga_review::decide::outcome::Outcome;

use super::flags::Filters;
use crate::cli::Context;
use crate::cli::context::Done;
use crate::cli::line::{DIM, Line, WARY};
use crate::cli::page::notice;
use crate::cli::render::proposal::{decided, name, outcome_json};
use crate::cli::render::reminders::after_outcomes;

#[derive(Clone, clap::Args)]
#[command(
    after_help = "Only proposals made under a profile of the committed renga.toml can land.\n\nExample:\n  renga proposal drain --generator distill --max-accepts 5"
)]
pub struct Args {
    /// First let this generator auto-accept again, after a revert paused it
    #[arg(long, value_name = "GENERATOR")]
    resume: Vec<String>,
    /// The most to accept in this run
    #[arg(long, value_name = "N")]
    max_accepts: Option<usize>,
    /// akm's flags. Here the policy is renga.toml, and --dry-run is what holds back.
    #[arg(long, hide = true)]
    promote: bool,
    #[arg(long, hide = true)]
    judgment: bool,
    #[arg(long, hide = true)]
    policy: Option<String>,
    #[command(flatten)]
    filters: Filters,
}

pub fn run(args: Args, context: &Context) -> Result<Done> {
    let decider = context.decider()?;
    let is_manual = args.policy.as_deref() == Some("manual");
    if (args.policy.is_some() && !is_manual) || args.judgment {
        notice("--policy and --judgment have no effect: the policy is the committed renga.toml.");
    }
    args.resume.iter().try_for_each(|generator| resume(&decider, generator))?;
    let outcomes = drain(
        &decider,
        &args.filters.pending(&decider)?,
        if is_manual { Some(0) } else { args.max_accepts },
    )?;
    let ids = |test: &dyn Fn(&Outcome) -> bool| {
        outcomes.iter().filter(|outcome| test(outcome)).map(|outcome| outcome.proposal.id).collect::<Vec<_>>()
    };
    let with_status = |status| ids(&|outcome| outcome.ended_as(status));
    let promoted = with_status(Status::Accepted);
    let deferred = outcomes.iter().filter_map(|outcome| {
        Some(json!({ "id": outcome.proposal.id, "reason": outcome.result.as_ref().err()?.message }))
    });
    let data = json!({
        "accepted": promoted.len(),
        "promoted": promoted,
        "closed": with_status(Status::Superseded),
        "rejected": [],
        "deferred": deferred.collect::<Vec<_>>(),
        "skippedByCap": ids(&|outcome| outcome.result.as_ref().is_err_and(|error| error.code == Code::CapReached)),
        "results": outcomes.iter().map(|outcome| outcome_json(context, outcome)).collect::<Vec<_>>(),
        "policy": renga_core::settings::POLICY_FILE,
        "applyMode": "promote",
        "strategy": "default",
        "staged": [],
        "shape": "proposal-drain",
    });
    let waiting = pending_count(&decider)?;
    context.emit_change(true, &data, |page| {
        args.resume
            .iter()
            .for_each(|generator| page.say(format!("{} {generator}.", context.verb("Resumed", "resume"))));
        for Outcome { proposal, result } in &outcomes {
            page.push(match result {
                Ok(done) => decided(context, done),
                Err(error) => {
                    Line::of(WARY, "Left ").then(name(proposal)).and(DIM, format!(": {}", error.message))
                }
            });
        }
        page.say(format!(
            "{} {} by rule; {waiting} left for a person.",
            context.verb("Accepted", "accept"),
            promoted.len()
        ));
    })?;
    after_outcomes(&decider, &outcomes).map(|()| Done::Wholly)
}
