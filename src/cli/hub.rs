use std::path::Path;

use serde_json::json;

use renga_core::error::Result;
use renga_core::text::{count, one_line};
use renga_share::org::hub::report::Report;
use renga_share::org::hub::{self, setup};

use super::Context;
use super::context::Done;
use super::environment::environment;
use super::line::{BAD, BOLD, DIM, GOOD, Line, PLAIN};
use super::page::Page;
use super::progress::BARS;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Make the hub's working copy of the catalogue, in --stash or the current folder
    #[command(
        after_help = "Example:\n  renga hub init --stash hub --catalogue git@example.com:org/skills --ledger git@example.com:org/ledger"
    )]
    Init {
        /// The repository that everyone reads
        #[arg(long, value_name = "URL")]
        catalogue: String,
        /// The private repository that says who wrote what
        #[arg(long, value_name = "URL")]
        ledger: String,
    },
    /// Add a member, or move one to another outbox
    #[command(after_help = "Example:\n  renga hub add member-1 git@example.com:member-1/outbox")]
    Add { name: String, outbox: String },
    /// Stop reading a member's outbox; what they published stays
    #[command(after_help = "Example:\n  renga hub remove member-1")]
    Remove { name: String },
    /// Take in the outboxes, propose what is new, and count uses and gifts
    #[command(after_help = "Example:\n  renga hub run --stash hub")]
    Run,
}

pub fn run(args: Args, context: &Context) -> Result<Done> {
    let done =
        |done: &str, to_do: &str, rest: String| Line::of(GOOD, context.verb(done, to_do)).and(PLAIN, rest);
    match args.command {
        Command::Init { catalogue, ledger } => {
            let dir = setup::init(
                environment(),
                context.named_stash().unwrap_or(Path::new(".")),
                &catalogue,
                &ledger,
                context.run(),
                &mut super::org::vouch(context),
            )?;
            context.emit_change(true, &json!({ "stashDir": dir }), |page| {
                page.push(done("Set up", "set up", format!(" the hub in {}.", dir.display())));
                page.say("Add members with `renga hub add NAME OUTBOX`, and put `renga hub run` on a timer.");
            })?;
        }
        Command::Add { name, outbox } => {
            let outbox = setup::add_member(
                context.stash()?,
                &name,
                &outbox,
                context.run(),
                &mut super::org::vouch(context),
            )?;
            let added = json!({ "name": name, "outbox": outbox });
            context.emit_change(true, &added, |page| page.push(done("Added", "add", format!(" {name}."))))?;
        }
        Command::Remove { name } => {
            setup::remove_member(context.stash()?, &name, context.run())?;
            context.emit_change(true, &json!({ "name": name }), |page| {
                page.push(done("Removed", "remove", format!(" {name}.")))
            })?;
        }
        Command::Run => {
            let report = hub::run::run(context.stash()?, context.run(), &BARS)?;
            context.emit_change(report.problems.is_empty(), &report, |page| show(page, &report))?;
            return Ok(Done::wholly_if(report.problems.is_empty()));
        }
    }
    Ok(Done::Wholly)
}

fn show(page: &mut Page, report: &Report) {
    let Report { new, derived, merged, updated, withdrawn, proposed, accepted, pending, .. } = report;
    let rows = [
        ("Outboxes", format!("{} of {} had changed", report.read, report.members)),
        (
            "Skills",
            format!(
                "{new} new, {derived} derived, {merged} merged, {updated} updated, {withdrawn} withdrawn"
            ),
        ),
        (
            "Queue",
            format!("{proposed} proposed, {accepted} accepted by rule, {pending} waiting for a curator"),
        ),
        ("Use", format!("{}, {}", count(report.uses, "use"), count(report.gifts, "gift"))),
    ];
    page.table("", rows.map(|(label, text)| vec![Line::of(DIM, label), Line::of(PLAIN, text)]).into());
    if report.waiting > 0 {
        page.say(format!("Held until more people send them: {}.", count(report.waiting, "skill")));
    }
    if !report.by_meaning {
        page.push(Line::of(DIM, "Skills are compared by their words. After `renga model pull`, by meaning."));
    }
    for problem in &report.problems {
        page.push(Line::of(BOLD, &problem.member).and(BAD, format!("  {}", one_line(&problem.error))));
    }
}
