use serde_json::json;

use crate::base::error::Result;
use crate::cli::line::{Line, PLAIN};
use crate::cli::render::proposal::name;
use crate::cli::{Context, Done};
use crate::review::Workspace;

pub fn run(context: &Context) -> Result<Done> {
    let workspace = Workspace::open_without_expiry(context.stash()?, context.run())?;
    let expired = workspace.expire().and_then(|_| workspace.newly_expired())?;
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
