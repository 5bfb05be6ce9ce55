//! What bulk accept and bulk reject share: choosing and reporting.

use serde_json::json;

use renga_core::Reader;
use renga_core::error::Result;
use renga_core::proposal::listing::matching_proposals;
use renga_core::queue::{Proposal, Status};
use renga_review::decide::bulk::bulk_generator;
use renga_review::decide::outcome::Outcome;

use super::flags::Filters;
use crate::cli::context::Done;
use crate::cli::output::with_fields;
use crate::cli::render::reminders::after_outcomes;
use crate::cli::{Context, render};

/// The proposals that a bulk command is for, oldest first, and their generator. They are fixed before
/// any question, so one that arrives meanwhile is not swept in unseen.
pub fn choose(
    reader: &Reader,
    filters: &Filters,
    limit: Option<usize>,
    verb: &str,
) -> Result<(Vec<Proposal>, String)> {
    let filter = filters.pending(reader)?;
    let generator = bulk_generator(&filter, verb)?.to_owned();
    Ok((
        matching_proposals(reader, &filter)?.into_iter().take(limit.unwrap_or(usize::MAX)).collect(),
        generator,
    ))
}

/// `wanted` is the status that the command gives.
pub fn report(
    reader: &Reader,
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
    after_outcomes(reader, outcomes)?;
    Ok(Done::wholly_if(skipped == 0))
}
