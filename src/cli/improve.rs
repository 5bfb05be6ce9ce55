use std::path::PathBuf;

use renga_core::error::Result;
use renga_core::queue::Status;
use renga_core::text::count;
use renga_learn::improve::run::{ImproveOptions, Improved, improve};
use renga_review::decide::auto::apply_profile_to_improve;
use renga_review::upkeep::expire::expire_overdue;

use super::ask::ModelChoice;
use super::context::Done;
use super::line::{BAD, DIM, Line, PLAIN, WARY};
use super::page::Page;
use super::{Context, ingest, render};

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  renga improve --dry-run\n  renga improve --profile nightly")]
pub struct Args {
    /// Logs to read [default: each agent's usual folder]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The profile of renga.toml whose generators, refs and autoAccept apply
    #[arg(long, value_name = "NAME", alias = "strategy")]
    profile: Option<String>,
    /// Only distill, or only reflect
    #[arg(long, value_name = "NAME")]
    generator: Vec<String>,
    /// The most proposals to make [default: maxProposalsPerRun, 10]
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// The most calls to a language model [default: maxModelCalls, 20]
    #[arg(long, value_name = "N")]
    max_model_calls: Option<usize>,
    #[command(flatten)]
    model: ModelChoice,
    /// akm's way to ask for JSON.
    #[arg(long, hide = true)]
    json_to_stdout: bool,
}

pub fn run(args: Args, context: &Context) -> Result<Done> {
    let context = &if args.json_to_stdout { context.in_json() } else { context.clone() };
    let decider = context.decider_without_expiry()?;
    let model = args.model.open()?;
    let expired = expire_overdue(&decider)?.len();
    let mut improved = improve(
        &decider,
        &ImproveOptions {
            paths: args.paths,
            profile: args.profile.as_deref(),
            generators: args.generator,
            limit: args.limit,
            model_calls: args.max_model_calls,
            model: model.as_ref(),
        },
    )?;
    improved.expired = expired;
    apply_profile_to_improve(&decider, args.profile.as_deref(), &mut improved.proposals)?;
    let is_whole = improved.errors.is_empty() && improved.ingested.failed.is_empty();
    context.emit_change(is_whole, &improved, |page| {
        match (improved.ingested.conversations, improved.ingested.kept_conversations) {
            (0, kept @ 1..) if improved.ingested.failed.is_empty() => {
                page.say(format!("Working from {} read earlier.", count(kept, "conversation")))
            }
            _ => ingest::summary(page, &improved.ingested),
        }
        for prompt in &improved.prompts {
            page.heading("Would send to the model");
            page.quote("│ ", &format!("{}\n\n{}", prompt.instructions, prompt.input));
        }
        page.gap();
        if !improved.proposals.is_empty() {
            render::proposal::table(page, &improved.proposals, decider.now, false);
            page.gap();
        }
        summary(page, context, &improved);
    })?;
    Ok(Done::wholly_if(is_whole))
}

fn summary(page: &mut Page, context: &Context, improved: &Improved) {
    for error in &improved.errors {
        page.push(Line::of(BAD, "error: ").and(PLAIN, &error.message).and(DIM, format!(" {}", error.remedy)));
    }
    let accepted =
        improved.proposals.iter().filter(|listed| listed.proposal.status == Status::Accepted).count();
    let next =
        if accepted < improved.proposals.len() && !context.dry_run { " Run `renga review`." } else { "" };
    page.say(format!(
        "{} {} from {}.{next}",
        context.verb("Made", "make"),
        count(improved.proposals.len(), "proposal"),
        count(improved.tasks, "task")
    ));
    if improved.proposals.is_empty() && !improved.held_back {
        page.push(Line::of(
            DIM,
            "  A proposal needs a task or a correction that recurs in separate conversations, and is new.",
        ));
    }
    let left = &improved.left_out;
    let notes = [
        (accepted, "accepted by the profile's rule"),
        (left.proposed_before, "left out, as proposed before"),
        (left.already_live, "left out, as already live"),
        (left.not_worth_keeping, "left out, as not worth keeping"),
        (left.outside_profile, "left out, as outside the profile's refs"),
        (left.needs_model, "waiting for a language model"),
        (left.over_limit, "left for a later run"),
        (improved.expired, "expired"),
        (improved.model_calls, "asked of the model"),
    ];
    page.0.extend(
        notes
            .into_iter()
            .filter(|(amount, _)| *amount > 0)
            .map(|(amount, what)| Line::of(DIM, format!("  {amount} {what}"))),
    );
    page.0.extend(improved.held_back.then(|| {
        Line::of(
            WARY,
            "The queue is at its limit (check.maxPending), so no more are made until it is reviewed.",
        )
    }));
}
