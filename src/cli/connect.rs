use serde_json::json;

use renga_agents::connect::{self, ConnectOptions, Scope};
use renga_core::Agent;
use renga_core::asset::File;
use renga_core::change::FileChange;
use renga_core::error::{Code, Result};
use renga_core::privacy::secrets;
use renga_core::settings::SettingsFile;
use renga_core::text::count;

use super::Context;
use super::context::{Done, one_of};
use super::environment::environment;
use super::line::{DIM, Line};
use super::page::Page;
use super::render::diff::{self, Grain};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  renga connect claude")]
pub struct Args {
    #[arg(value_parser = one_of::<Agent>())]
    agent: Agent,
    /// Whose settings to change [default: project for a project's .claude or .agents, else user]
    #[arg(long, value_parser = one_of::<Scope>())]
    scope: Option<Scope>,
    /// Claude Code: do not refuse its direct edits to assets
    #[arg(long)]
    no_guard: bool,
    /// Undo it
    #[arg(long)]
    remove: bool,
}

pub fn run(args: Args, context: &Context) -> Result<Done> {
    let request =
        ConnectOptions { agent: args.agent, scope: args.scope, guard: !args.no_guard, remove: args.remove };
    let stash = match context.stash() {
        Err(error) if args.remove && error.code == Code::StashNotFound => None,
        found => Some(found?),
    };
    let plan = connect::plan(environment(), stash.as_ref(), request)?;
    let files: Vec<_> = plan.changes().map(|file| &file.path).collect();
    let show_changes = |page: &mut Page| {
        // The lines around a change may hold other servers' keys.
        let side = |text: &Option<String>| {
            text.as_ref().map(|text| File::new(secrets::redact(text).into_bytes(), false))
        };
        let change = |file: &SettingsFile| FileChange {
            path: file.path.display().to_string(),
            before: side(&file.before),
            after: side(&file.after),
        };
        diff::change(page, &plan.changes().map(change).collect(), Grain::Lines);
        page.gap();
    };
    if !files.is_empty() {
        context.confirm(&format!("Change {}?", count(files.len(), "file")), show_changes)?;
    }
    if !context.dry_run {
        plan.carry_out(context.hooks())?;
    }
    context.emit_change(
        true,
        &json!({ "agent": args.agent, "changed": files, "notes": plan.notes }),
        |page| {
            if !context.must_ask() {
                show_changes(page);
            }
            let verb = if args.remove {
                context.verb("Disconnected", "disconnect")
            } else {
                context.verb("Connected", "connect")
            };
            page.say(match (files.is_empty(), args.remove) {
                (true, false) => format!("{} is already connected.", args.agent),
                (true, true) => format!("{} is not connected.", args.agent),
                (false, _) => format!("{verb} {}, from its next session on.", args.agent),
            });
            plan.notes.iter().for_each(|note| page.push(Line::of(DIM, note)));
        },
    )?;
    Ok(Done::Wholly)
}
