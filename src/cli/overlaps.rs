use serde_json::json;

use super::line::{BOLD, DIM, Line};
use super::{Context, Done};
use crate::base::error::Result;
use crate::search::overlap::Overlap;

pub fn run(context: &Context) -> Result<Done> {
    let overlaps = context.open_for_reading()?.overlaps()?;
    context.emit(&json!({ "overlaps": overlaps }), |page| {
        let row = |pair: &Overlap| {
            vec![Line::of(BOLD, &pair.asset), Line::of(BOLD, &pair.with), Line::of(DIM, pair.extent())]
        };
        page.table("", overlaps.iter().map(row).collect());
        if overlaps.is_empty() {
            page.say("No two skills overlap.");
        }
    })?;
    Ok(Done::Wholly)
}
