//! What bulk accept and bulk reject share: choosing, asking and reporting.

use serde_json::json;

use super::Filters;
use crate::base::error::Result;
use crate::base::text::{count, one_line};
use crate::cli::context::can_prompt;
use crate::cli::output::with_fields;
use crate::cli::render::reminders::after_outcomes;
use crate::cli::{Context, Done, render};
use crate::queue::{Proposal, Status};
use crate::review::Workspace;
use crate::review::accept::{Outcome, bulk_generator};
use crate::review::listing::Sort;

/// The proposals that a bulk command is for, oldest first, once the person has agreed. They are
/// fixed before the question, so one that arrives meanwhile is not swept in unseen.
pub fn choose(
    workspace: &Workspace,
    filters: &Filters,
    limit: Option<usize>,
    verb: &str,
    context: &Context,
) -> Result<Vec<Proposal>> {
    let filter = filters.pending(workspace)?;
    let generator = bulk_generator(&filter, &verb.to_lowercase())?;
    if !context.must_ask() {
        return Ok(workspace.matching(&filter)?.into_iter().take(limit.unwrap_or(usize::MAX)).collect());
    }
    let chosen = workspace.list(&filter, Sort::Age, limit)?.proposals;
    if !chosen.is_empty() || !can_prompt() {
        let question = format!("{verb} {} from {}?", count(chosen.len(), "proposal"), one_line(generator));
        context.confirm(&question, |page| render::proposal::table(page, &chosen, workspace.now, true))?;
    }
    Ok(chosen.into_iter().map(|listed| listed.proposal).collect())
}

/// `wanted` is the status that the command gives.
pub fn report(
    workspace: &Workspace,
    outcomes: &[Outcome],
    wanted: Status,
    verb: &str,
    context: &Context,
) -> Result<Done> {
    let skipped = outcomes.iter().filter(|outcome| outcome.result.is_err()).count();
    let done = outcomes.iter().filter(|outcome| outcome.ended_as(wanted)).count();
    let results: Vec<_> =
        outcomes.iter().map(|outcome| render::proposal::outcome_json(context, outcome)).collect();
    let rest = json!({ "skipped": skipped, "closed": outcomes.len() - done - skipped, "results": results, "shape": format!("proposal-{verb}-batch") });
    context.emit_change(skipped == 0, &with_fields(json!({ wanted.to_string(): done }), rest), |page| {
        render::proposal::outcomes(page, context, outcomes);
        let summary =
            if context.dry_run { format!("{done} would be {wanted}") } else { format!("{done} {wanted}") };
        page.say(if outcomes.is_empty() {
            "No pending proposal matches.".to_owned()
        } else {
            format!("{summary}, {skipped} skipped.")
        });
    })?;
    after_outcomes(workspace, outcomes)?;
    Ok(Done::wholly_if(skipped == 0))
}
