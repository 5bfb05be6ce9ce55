use serde_json::json;

use renga_core::error::Result;
use renga_search::advice::find_overlaps;
use renga_search::overlap::Overlap;

use super::Context;
use super::context::Done;
use super::line::{BOLD, DIM, Line};

pub fn run(context: &Context) -> Result<Done> {
    let overlaps = find_overlaps(&context.assets()?)?;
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
