use std::path::PathBuf;

use serde_json::json;

use renga_core::error::Result;
use renga_core::stash::{Stash, known};
use renga_core::text::count;
use renga_core::validate::NOT_UTF8;
use renga_review::upkeep::init::{self, Covered, Plan};

use super::Context;
use super::context::Done;
use super::environment::environment;
use super::line::{DIM, GOOD, Line, PLAIN, WARY};
use super::output::with_fields;
use super::page::Page;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  renga init ~/.claude")]
pub struct Args {
    /// The folder, new or not [default: --stash, or the current folder]
    dir: Option<PathBuf>,
}

pub fn run(args: Args, context: &Context) -> Result<Done> {
    let plan =
        init::plan(environment(), args.dir.as_deref().or(context.named_stash()).unwrap_or(".".as_ref()))?;
    if let Some(repository) = plan.repository.as_ref().filter(|_| !plan.files.is_empty()) {
        let question = format!(
            "Commit {} to the repository at {}?",
            count(plan.files.len(), "file"),
            repository.display()
        );
        context.confirm(&question, |page| {
            found(page, &plan);
            page.say("To commit:");
            plan.files.iter().take(20).for_each(|file| page.say(format!("  {file}")));
            page.0.extend(
                (plan.files.len() > 20)
                    .then(|| Line::of(DIM, format!("  and {} more", plan.files.len() - 20))),
            );
            left_out(page, &plan);
        })?;
    }
    let commit = if context.dry_run { None } else { plan.carry_out(context.hooks())? };
    if !context.dry_run {
        known::remember(&Stash::open(environment(), &plan.stash_dir)?);
    }
    context.emit_change(true, &with_fields(&plan, json!({ "commit": commit })), |page| {
        let stash = format!("{} with {}", plan.stash_dir.display(), count(plan.assets, "asset"));
        if !plan.widened_from.is_empty() {
            let narrow = plan.widened_from.join(" and ");
            page.push(Line::of(GOOD, context.verb("Widened", "widen")).and(PLAIN, format!(" {narrow} to a stash at {stash}.")));
        } else if !plan.patterns.is_empty() && !plan.is_new {
            page.say(format!("{} the layout of the stash at {stash}.", context.verb("Extended", "extend")));
        } else if !plan.files.is_empty() && !plan.is_new {
            page.say(format!("{} {} to the stash at {stash}.", context.verb("Added", "add"), count(plan.files.len(), "file")));
        } else if plan.files.is_empty() {
            page.say(format!("There is already a stash at {stash}."));
        } else {
            page.push(Line::of(GOOD, context.verb("Made", "make")).and(PLAIN, format!(" a stash at {stash}.")));
        }
        if plan.repository.is_none() || !context.must_ask() {
            found(page, &plan);
        }
        left_out(page, &plan);
        page.push(Line::of(DIM, "Next: `renga connect claude` lets an agent propose, and `renga review` goes through what it sends."));
    })?;
    Ok(Done::Wholly)
}

fn found(page: &mut Page, plan: &Plan) {
    const MOST_ROWS: usize = 30;
    let row = |Covered { kind, pattern, assets }: &Covered| {
        vec![
            Line::of(
                PLAIN,
                format!("{assets:>4} {}", if *assets == 1 { kind.singular() } else { kind.plural() }),
            ),
            Line::of(DIM, pattern),
        ]
    };
    page.table("", plan.patterns.iter().take(MOST_ROWS).map(row).collect());
    let more = plan.patterns.len().saturating_sub(MOST_ROWS);
    page.0.extend((more > 0).then(|| Line::of(DIM, format!("  and {}", count(more, "more pattern")))));
}

fn left_out(page: &mut Page, plan: &Plan) {
    for file in &plan.left_out {
        page.push(Line::of(WARY, "Left out ").and(PLAIN, format!("{}: {}", file.path, file.reason)));
    }
    for asset in &plan.outside {
        page.push(
            Line::of(WARY, "Not under review ")
                .and(PLAIN, format!("{asset}: it is a link out of the repository")),
        );
    }
    if !plan.outside.is_empty() {
        page.push(Line::of(
            DIM,
            "To review those, run `renga init` in the repository that the links lead to.",
        ));
    }
    for asset in &plan.not_utf8 {
        page.push(Line::of(WARY, "Unreadable ").and(PLAIN, format!("{asset}: {NOT_UTF8}")));
    }
    if plan.ignores_the_rest {
        page.push(Line::of(
            DIM,
            "This is an agent's home, so git ignores its credentials, logs and settings (.git/info/exclude).",
        ));
    }
    if !plan.left_out.is_empty() {
        page.push(Line::of(DIM, "Once a file is put right, `renga init` again commits it."));
    }
}
