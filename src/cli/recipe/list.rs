use serde_json::json;

use renga_core::asset::recipe::Recipe;
use renga_core::error::Result;
use renga_core::text::{count, one_line};
use renga_learn::recipe::live::{Known, State, all_recipes, live_recipe, recipe_ref};
use renga_learn::recipe::record::Trial;

use crate::cli::context::Done;
use crate::cli::line::{BAD, BOLD, DIM, GOOD, Line, PLAIN, WARY};
use crate::cli::page::Page;
use crate::cli::{Context, render};

pub fn run(context: &Context) -> Result<Done> {
    let recipes = all_recipes(&context.reader()?)?;
    context.emit(&json!({ "recipes": recipes }), |page| {
        let row = |known: &Known| {
            let about = known.recipe.as_ref().map(|recipe| one_line(&recipe.description));
            vec![Line::of(BOLD, &known.id), summary(known), Line::of(DIM, about.unwrap_or_default())]
        };
        page.table("", recipes.iter().map(row).collect());
        page.0.extend(
            recipes
                .is_empty()
                .then(|| Line::of(PLAIN, "There are no recipes. `renga recipe remember FILE` proposes one.")),
        );
    })?;
    Ok(Done::Wholly)
}

pub fn show(name: &str, context: &Context) -> Result<Done> {
    let reader = context.reader()?;
    let known = live_recipe(&reader, &recipe_ref(&reader, name)?)?;
    context.emit(&known, |page| {
        page.push(Line::of(BOLD, &known.id).and(PLAIN, "  ").then(summary(&known)));
        let facts = [
            ("Identity", known.identity.map(|identity| identity.to_string())),
            ("Fixes", known.fixes.as_ref().map(|trial| format!("trial {trial}"))),
            ("Last used", known.record.last_used.map(render::moment)),
            ("Intent", known.record.intent.clone()),
            ("Not run", known.usable().err().map(|error| error.message)),
        ];
        page.table(
            "",
            facts
                .into_iter()
                .filter_map(|(label, fact)| Some(vec![Line::of(DIM, label), Line::of(PLAIN, fact?)]))
                .collect(),
        );
        known.recipe.iter().for_each(|recipe| steps(page, recipe));
        trials(page, &known);
    })?;
    Ok(Done::Wholly)
}

pub fn summary(known: &Known) -> Line {
    let style = match known.state {
        State::Verified => GOOD,
        State::Modified => BAD,
        State::Pending | State::Registered => WARY,
    };
    let trials = &known.record.trials;
    let failed = trials.iter().filter(|trial| trial.failure.is_some()).count();
    let failed = if failed > 0 { format!(" ({failed} failed)") } else { String::new() };
    Line::of(style, known.state)
        .and(PLAIN, format!(", version {}, {}{failed}", known.version, count(trials.len(), "trial")))
}

pub fn steps(page: &mut Page, recipe: &Recipe) {
    page.heading("Steps");
    for (number, step) in (1..).zip(&recipe.steps) {
        page.push(Line::of(DIM, format!("  {number}. ")).and(PLAIN, step.command().replace('\n', "⏎")));
    }
    recipe.expect.iter().for_each(|condition| page.push(Line::of(DIM, format!("  Expected: {condition}"))));
}

pub fn trials(page: &mut Page, known: &Known) {
    const SHOWN: usize = 10;
    if !known.record.trials.is_empty() {
        page.heading("Trials");
    }
    for trial in known.record.trials.iter().rev().take(SHOWN) {
        page.push(
            Line::of(
                DIM,
                format!("  {}  {}  version {}  ", trial.id, render::moment(trial.at), trial.version),
            )
            .then(outcome(trial)),
        );
    }
}

pub fn outcome(trial: &Trial) -> Line {
    match &trial.failure {
        Some(failure) => Line::of(BAD, trial.outcome()).and(PLAIN, format!(" {failure}")),
        None => Line::of(GOOD, trial.outcome()),
    }
}
