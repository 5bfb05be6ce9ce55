use renga_core::error::Result;
use renga_review::upkeep::doctor;

use super::Context;
use super::context::Done;
use super::line::{BAD, DIM, GOOD, Line, PLAIN, WARY};

pub fn run(context: &Context) -> Result<Done> {
    let diagnosis = doctor::examine(&context.stash()?, context.run())?;
    context.emit(&diagnosis, |page| {
        diagnosis.checked.iter().for_each(|check| page.push(Line::of(GOOD, "ok: ").and(PLAIN, check)));
        for (style, label, remarks) in
            [(WARY, "note: ", &diagnosis.notes), (BAD, "problem: ", &diagnosis.problems)]
        {
            for remark in remarks {
                page.push(Line::of(style, label).and(PLAIN, &remark.message));
                page.push(Line::of(DIM, format!("  {}", remark.hint)));
            }
        }
    })?;
    Ok(Done::wholly_if(diagnosis.ok))
}
