use std::path::PathBuf;

use serde_json::json;

use renga_core::error::Result;
use renga_core::proposal::listing::{Listing, Sort, list_proposals};
use renga_core::queue::{Applies, Filter};
use renga_core::stash::Stash;
use renga_core::text::shell_word;

use super::context::Done;
use super::environment::environment;
use super::line::{DIM, Line, PLAIN};
use super::output::with_fields;
use super::page::Page;
use super::{Context, render, review};
use crate::demo;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  renga demo")]
pub struct Args {
    /// A new or empty folder [default: a temporary one]
    dir: Option<PathBuf>,
}

pub fn run(args: Args, context: &Context) -> Result<Done> {
    if context.dry_run {
        args.dir.as_deref().map(demo::require_empty).transpose()?;
        let place = args.dir.as_ref().map_or("a temporary folder".into(), |dir| dir.to_string_lossy());
        context.emit_change(true, &json!({ "stashDir": args.dir }), |page| {
            page.say(format!("Would make the demo in {place}."))
        })?;
        return Ok(Done::Wholly);
    }
    let stash = demo::create(environment(), args.dir.as_deref())?;
    if review::has_terminal() && !context.format().is_data() {
        review::session(std::slice::from_ref(&stash), &|_| Ok(Filter::pending()), context.hooks())?;
    }
    let decider = context.open_at(stash.clone())?;
    let listing = list_proposals(&decider, &Filter::pending(), Sort::Confidence, None)?;
    context.emit_change(true, &with_fields(&listing, json!({ "stashDir": stash.root() })), |page| {
        page.say(format!(
            "The demo stash is {}. Delete that folder when you are done.",
            stash.root().display()
        ));
        page.gap();
        if !listing.proposals.is_empty() {
            render::proposal::table(page, &listing.proposals, decider.now, true);
        }
        next_commands(page, &stash, &listing);
    })?;
    Ok(Done::Wholly)
}

fn next_commands(page: &mut Page, stash: &Stash, listing: &Listing) {
    let id = |test: &dyn Fn(&renga_core::proposal::listing::Listed) -> bool| {
        listing.proposals.iter().find(|listed| test(listed)).map(|listed| listed.proposal.short_id())
    };
    let invention = id(&|listed| listed.proposal.confidence > Some(0.95));
    let good =
        id(&|listed| listed.proposal.confidence <= Some(0.95) && listed.applies == Some(Applies::Clean));
    let conflict = id(&|listed| listed.applies == Some(Applies::Conflict));
    let commands = [
        (Some(format!("cd {}", shell_word(&stash.root().to_string_lossy()))), ""),
        (Some("renga review".to_owned()), "one key per proposal"),
        (good.as_ref().map(|id| format!("renga proposal diff {id}")), "what accept would write"),
        (good.as_ref().map(|id| format!("renga proposal accept {id}")), "makes one commit"),
        (good.map(|id| format!("renga proposal revert {id}")), "and takes it back"),
        (
            invention.map(|id| format!("renga proposal reject {id} --reason 'Made up'")),
            "confident, and false",
        ),
        (conflict.map(|id| format!("renga proposal edit {id}")), "resolves the conflict"),
        (Some("renga log skills/deploy".to_owned()), "why each line is there"),
        (Some("renga improve logs".to_owned()), "turns sample logs into proposals"),
        (Some("renga recipe verify snapshot".to_owned()), "runs a recipe, after asking"),
    ];
    page.heading("Try next");
    let row = |(command, why): (Option<String>, &str)| {
        Some(vec![
            Line::of(PLAIN, command?),
            Line::of(DIM, if why.is_empty() { String::new() } else { format!("# {why}") }),
        ])
    };
    page.table("  ", commands.into_iter().filter_map(row).collect());
}
