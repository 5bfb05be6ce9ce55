use serde_json::json;

use renga_core::error::Result;
use renga_core::text::{count, shell_word};
use renga_learn::recipe::live::{live_recipe, recipe_ref};
use renga_learn::recipe::record::Purpose;
use renga_learn::recipe::run::{Happening, plan_recipe, run_recipe};

use super::list;
use crate::cli::Context;
use crate::cli::context::Done;
use crate::cli::line::{BOLD, DIM, Line};
use crate::cli::page::Page;

#[derive(clap::Args)]
pub struct Args {
    name: String,
    #[arg(value_name = "KEY=VALUE")]
    inputs: Vec<String>,
}

pub fn run(args: Args, purpose: Purpose, context: &Context) -> Result<Done> {
    let reader = context.reader()?;
    let asset = recipe_ref(&reader, &args.name)?;
    let plan = plan_recipe(&reader, &asset, &args.inputs)?;
    let show_plan = |page: &mut Page| {
        page.push(Line::of(BOLD, format!("{}  ", plan.known.id)).then(list::summary(&plan.known)));
        list::steps(page, &plan.recipe);
        page.gap();
    };
    context.confirm(&format!("Run {} here?", count(plan.recipe.steps.len(), "step")), show_plan)?;
    if context.dry_run {
        context.emit_change(true, &json!({ "ref": asset, "steps": plan.recipe.steps }), show_plan)?;
        return Ok(Done::Wholly);
    }
    let watch = |happening: Happening| {
        let mut page = Page::default();
        match happening {
            Happening::Starts(number, step) => {
                page.push(Line::of(BOLD, format!("{number}. {}", step.command())))
            }
            Happening::Printed(output) => page.quote("   ", output),
        }
        if !context.format().is_data() {
            page.print_notice();
        }
    };
    let trial = run_recipe(&reader, &plan, purpose, &watch)?;
    let known = live_recipe(&reader, &asset)?;
    let data = json!({ "id": known.id, "ref": asset, "state": known.state, "version": known.version, "trial": trial });
    context.emit_change(trial.failure.is_none(), &data, |page| {
        page.push(Line::of(BOLD, format!("{} ", known.id)).then(list::outcome(&trial)));
        if trial.failure.is_some() {
            let fix = format!("renga recipe remember FILE --revises {}", shell_word(&known.id));
            page.push(Line::of(
                DIM,
                format!(
                    "Kept as trial {}; the recipe is not verified. Propose a fix with `{fix}`.",
                    trial.id
                ),
            ));
        }
    })?;
    Ok(Done::wholly_if(trial.failure.is_none()))
}
