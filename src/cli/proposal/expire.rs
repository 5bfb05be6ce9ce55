use serde_json::json;

use renga_core::error::Result;
use renga_review::upkeep::expire::{expire_overdue, newly_expired};

use crate::cli::Context;
use crate::cli::context::Done;
use crate::cli::line::{Line, PLAIN};
use crate::cli::render::proposal::name;

pub fn run(context: &Context) -> Result<Done> {
    let decider = context.decider_without_expiry()?;
    let expired = expire_overdue(&decider).and_then(|_| newly_expired(&decider))?;
    context.emit_change(true, &json!({ "expired": expired.len(), "proposals": expired }), |page| {
        if expired.is_empty() {
            page.say("Nothing has waited too long.");
        }
        expired.iter().for_each(|listed| {
            page.push(Line::of(PLAIN, context.verb("Expired", "expire") + " ").then(name(&listed.proposal)))
        });
    })?;
    Ok(Done::Wholly)
}
