use serde_json::json;

use renga_agents::connect::Scope;
use renga_agents::install::copies::{Checked, State, installed_copies, stale_copies};
use renga_agents::install::{
    Destination, Outcome, install, install_prompt, parse_warning, uninstall, update_copy,
};
use renga_core::error::{Code, Error, Result};
use renga_review::Decider;

use super::context::{Done, one_of};
use super::line::{BOLD, DIM, GOOD, Line, PLAIN, WARY};
use super::output::with_fields;
use super::page::Page;
use super::{Context, candidates, render};

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  renga install skills/deploy --to codex\n  renga install --update")]
pub struct Args {
    /// A live skill; with none, the installed copies are listed
    #[arg(value_name = "REF", add = candidates::refs())]
    asset: Option<String>,
    /// claude, codex, copilot, gemini, cursor or opencode; a folder of skills; or another stash
    #[arg(long, value_name = "AGENT|DIR", requires = "asset")]
    to: Option<String>,
    /// Which of the agent's folders [default: project for a project's .claude or .agents, else user]
    #[arg(long, requires = "to", value_parser = one_of::<Scope>())]
    scope: Option<Scope>,
    /// Print text to paste into any agent, and write nothing
    #[arg(long, requires = "asset", group = "job")]
    prompt: bool,
    /// Bring the copies in line with the stash, removing those whose skill is no longer live
    #[arg(long, conflicts_with = "to", group = "job")]
    update: bool,
    /// Remove the copy at --to, or every copy of the skill
    #[arg(long, requires = "asset", group = "job")]
    remove: bool,
}

pub fn run(args: Args, context: &Context) -> Result<Done> {
    let decider = context.decider()?;
    let asset = args.asset.map(|asset| decider.stash.parse_ref(&asset)).transpose()?;
    let to = args.to.map(|to| Destination::named(&to, args.scope)).transpose()?;
    match (asset, to) {
        (asset, _) if args.update => {
            let stale = stale_copies(&decider, |other| asset.as_ref().is_none_or(|asset| other == asset))?;
            return update(&decider, &stale, context);
        }
        (None, _) => {
            let copies = installed_copies(&decider, |_| true)?;
            context.emit(&json!({ "installed": copies }), |page| match copies.as_slice() {
                [] => page.say("Nothing is installed. Try `renga install REF --to AGENT`."),
                _ => page.0.extend(copies.iter().map(describe)),
            })?;
        }
        (Some(asset), _) if args.prompt => {
            let prompt = install_prompt(&decider, &asset)?;
            context.emit(&json!({ "ref": asset, "prompt": prompt }), |page| page.quote("", &prompt))?;
        }
        (Some(asset), from) if args.remove => {
            let results = uninstall(&decider, &asset, from.as_ref())?;
            context.emit_change(true, &json!({ "results": results }), |page| {
                results.iter().for_each(|outcome| show(page, context, outcome))
            })?;
        }
        (Some(asset), Some(to)) => {
            let (outcome, warning) = (install(&decider, &asset, &to)?, parse_warning(&decider, &asset));
            context.emit_change(
                true,
                &with_fields(&outcome, json!({ "ref": asset, "warning": warning })),
                |page| {
                    show(page, context, &outcome);
                    page.0.extend(warning.iter().map(|warning| Line::of(super::line::WARY, warning)));
                },
            )?;
        }
        (Some(_), None) => {
            return Err(Error::new(
                Code::MissingRequiredArgument,
                "no place is named",
                "Add --to AGENT, --to DIR or --prompt.",
            ));
        }
    }
    Ok(Done::Wholly)
}

fn update(decider: &Decider, stale: &[Checked], context: &Context) -> Result<Done> {
    let results: Vec<_> = stale.iter().map(|stale| update_copy(decider, &stale.copy)).collect();
    let listed: Vec<_> = results
        .iter()
        .map(|result| result.as_ref().map_or_else(Error::to_json, |outcome| json!(outcome)))
        .collect();
    let is_whole = results.iter().all(Result::is_ok);
    context.emit_change(is_whole, &json!({ "results": listed }), |page| {
        for (copy, result) in stale.iter().zip(&results) {
            match result {
                Ok(outcome) => show(page, context, outcome),
                Err(error) => render::refusal(page, Line::of(BOLD, &copy.asset), error),
            }
        }
        page.0.extend(stale.is_empty().then(|| Line::of(PLAIN, "Every copy is up to date.")));
    })?;
    Ok(Done::wholly_if(is_whole))
}

pub fn describe(copy: &Checked) -> Line {
    let (style, state) = match copy.state {
        State::Current => (GOOD, "current"),
        State::Edited => (WARY, "edited since it was installed"),
        State::OnAnotherBranch => (DIM, "of another branch"),
        State::OutOfDate => (WARY, "out of date"),
        State::NoLongerLive => (WARY, "no longer live"),
    };
    Line::of(BOLD, &copy.asset)
        .and(style, format!("  {state}"))
        .and(DIM, format!("  {}", copy.path.display()))
}

fn show(page: &mut Page, context: &Context, outcome: &Outcome) {
    let mut done = |done: &str, to_do: &str, path: &std::path::Path| {
        page.push(Line::of(GOOD, context.verb(done, to_do)).and(PLAIN, format!(" {}", path.display())));
    };
    match outcome {
        Outcome::Installed { path, .. } => done("Installed", "install", path),
        Outcome::Updated { path, .. } => done("Updated", "update", path),
        Outcome::Removed { path } => done("Removed", "remove", path),
        Outcome::Unchanged { path, .. } => page.say(format!("{} is up to date.", path.display())),
        Outcome::Proposed { stash, proposal } => {
            page.say(format!("{} is a stash, so the skill goes through its queue.", stash.display()));
            render::proposal::submitted(page, context, proposal);
        }
        Outcome::AlreadyRead { proposal } => {
            page.say("Skills are read from this stash there, so nothing is copied.");
            if let Some(proposal) = proposal {
                page.say("To have its uses counted, accept the line that asks for the marker:");
                render::proposal::submitted(page, context, proposal);
            }
        }
    }
    if let Outcome::Installed { uncommitted: true, .. }
    | Outcome::Updated { uncommitted: true, .. }
    | Outcome::Unchanged { uncommitted: true, .. } = outcome
    {
        page.push(Line::of(
            WARY,
            "  The copy is of what is committed. An uncommitted edit was left out; `renga status` names it.",
        ));
    }
}
