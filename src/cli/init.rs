use std::path::PathBuf;

use serde_json::json;

use renga_core::error::Result;
use renga_core::text::count;
use renga_core::validate::NOT_UTF8;
use renga_review::upkeep::init::{self, Plan};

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
            plan.files.iter().take(20).for_each(|file| page.say(format!("  {file}")));
            page.0.extend(
                (plan.files.len() > 20)
                    .then(|| Line::of(DIM, format!("  and {} more", plan.files.len() - 20))),
            );
            left_out(page, &plan);
        })?;
    }
    let commit = if context.dry_run { None } else { plan.carry_out(context.hooks())? };
    context.emit_change(true, &with_fields(&plan, json!({ "commit": commit })), |page| {
        let stash = format!("{} with {}", plan.stash_dir.display(), count(plan.assets, "asset"));
        if !plan.files.is_empty() && !plan.files.iter().any(|file| file == renga_core::settings::POLICY_FILE) {
            page.say(format!("{} {} to the stash at {stash}.", context.verb("Added", "add"), count(plan.files.len(), "file")));
        } else if plan.files.is_empty() {
            page.say(format!("There is already a stash at {stash}."));
        } else {
            page.push(Line::of(GOOD, context.verb("Made", "make")).and(PLAIN, format!(" a stash at {stash}.")));
        }
        left_out(page, &plan);
        page.push(Line::of(DIM, "Next: `renga connect claude` lets an agent propose, and `renga review` goes through what it sends."));
    })?;
    Ok(Done::Wholly)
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
