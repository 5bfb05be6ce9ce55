//! What bulk accept and bulk reject share: choosing and reporting.

use serde_json::json;

use super::Filters;
use crate::base::error::Result;

use crate::cli::output::with_fields;
use crate::cli::render::reminders::after_outcomes;
use crate::cli::{Context, Done, render};
use crate::queue::{Proposal, Status};
use crate::review::Workspace;
use crate::review::accept::{Outcome, bulk_generator};

/// The proposals that a bulk command is for, oldest first, and their generator. They are fixed before
/// any question, so one that arrives meanwhile is not swept in unseen.
pub fn choose(
    workspace: &Workspace,
    filters: &Filters,
    limit: Option<usize>,
    verb: &str,
) -> Result<(Vec<Proposal>, String)> {
    let filter = filters.pending(workspace)?;
    let generator = bulk_generator(&filter, verb)?.to_owned();
    Ok((workspace.matching(&filter)?.into_iter().take(limit.unwrap_or(usize::MAX)).collect(), generator))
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
    let closed = outcomes.len() - done - skipped;
    let results: Vec<_> =
        outcomes.iter().map(|outcome| render::proposal::outcome_json(context, outcome)).collect();
    let rest = json!({ "skipped": skipped, "closed": closed, "results": results, "shape": format!("proposal-{verb}-batch") });
    context.emit_change(skipped == 0, &with_fields(json!({ wanted.to_string(): done }), rest), |page| {
        render::proposal::outcomes(page, context, outcomes);
        let summary =
            if context.dry_run { format!("{done} would be {wanted}") } else { format!("{done} {wanted}") };
        page.say(if outcomes.is_empty() {
            "No pending proposal matches.".to_owned()
        } else {
            let closed =
                if closed > 0 { format!(", {closed} closed as already applied") } else { String::new() };
            format!("{summary}{closed}, {skipped} skipped.")
        });
    })?;
    after_outcomes(workspace, outcomes)?;
    Ok(Done::wholly_if(skipped == 0))
}
