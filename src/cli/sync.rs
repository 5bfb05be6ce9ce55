use renga_core::error::Result;
use renga_core::proposal::listing::matching_proposals;
use renga_core::proposal::lookup::find_proposal;
use renga_core::queue::{Filter, Status};
use renga_core::text::count;
use renga_review::upkeep::purge::purge;
use renga_share::sync::{SetAside, Synced, sync};

use super::Context;
use super::context::{Done, ask, can_prompt};
use super::line::{BAD, DIM, Line, PLAIN, WARY};
use super::page::{Page, notice};
use super::render::proposal::{name, state};

#[derive(clap::Args)]
#[command(
    after_help = "Only the queue goes. Commits reach the team by `git push`, as ever.\n\nExample:\n  renga sync origin"
)]
pub struct Args {
    /// A remote's name or URL [default: that of the last sync, or origin]
    remote: Option<String>,
    /// Also send this proposal, which would stay local
    #[arg(long, value_name = "ID")]
    share: Vec<String>,
    /// Also send this generator's pending proposals
    #[arg(long, value_name = "GENERATOR")]
    share_generator: Vec<String>,
}

pub fn run(args: Args, context: &Context) -> Result<Done> {
    // Expiry waits until the team's decisions are in.
    let decider = context.decider_without_expiry()?;
    let mut shared: Vec<_> =
        args.share.iter().map(|id| find_proposal(&decider, id, &[Status::Pending])).collect::<Result<_>>()?;
    for generator in args.share_generator {
        shared.extend(matching_proposals(
            &decider,
            &Filter { generator: Some(generator), ..Filter::pending() },
        )?);
    }
    let mut confirm = |synced: &Synced| {
        context.confirm(
            &format!("This is the first push of the queue to {}. Send it?", synced.remote),
            |page| {
                page.say(format!(
                    "Whoever can read {} will see the content, reasons and decisions of {}:",
                    synced.remote,
                    count(synced.pushed.len(), "proposal")
                ));
                outgoing(page, synced);
            },
        )
    };
    let synced = sync(&decider, args.remote.as_deref(), &shared, &mut confirm)?;
    context.emit_change(true, &synced, |page| {
        let (fetched, pushed) = (count(synced.fetched_events, "event"), count(synced.pushed_events, "event"));
        page.say(format!(
            "{} with {}: {fetched} in, {pushed} out.",
            context.verb("Synced", "sync"),
            synced.remote
        ));
        outgoing(page, &synced);
        set_aside(page, &synced.set_aside);
        for listed in &synced.contested {
            page.push(
                Line::of(BAD, "Contested ")
                    .then(name(&listed.proposal))
                    .and(PLAIN, ": accept, reject or revert it to settle it"),
            );
        }
    })?;
    // A teammate's word never erases anything here, so --yes does not answer this.
    for proposal in synced.to_erase.iter().map(|listed| &listed.proposal) {
        let (id, purged) = (
            proposal.short_id(),
            format!("A teammate purged proposal {} on {}.", proposal.short_id(), proposal.asset),
        );
        if context.must_ask() && can_prompt() && ask(&format!("{purged} Erase this clone's copy too?")) {
            purge(&decider, proposal)?;
        } else {
            notice(format!(
                "{purged} This clone still has its content; `renga proposal purge {id}` erases it."
            ));
        }
    }
    Ok(Done::Wholly)
}

fn outgoing(page: &mut Page, synced: &Synced) {
    const MOST: usize = 30;
    page.table(
        "  ",
        synced
            .pushed
            .iter()
            .take(MOST)
            .map(|listed| {
                vec![name(&listed.proposal), state(listed), Line::of(DIM, &listed.proposal.generator)]
            })
            .collect(),
    );
    for kept in synced.kept_local.iter().take(MOST) {
        page.push(
            Line::of(WARY, "Kept local ")
                .then(name(&kept.proposal.proposal))
                .and(DIM, format!(": {}", kept.reason)),
        );
    }
    if synced.pushed.len().max(synced.kept_local.len()) > MOST {
        page.push(Line::of(DIM, "  and more; `renga sync --dry-run --json` lists them all"));
    }
    if !synced.kept_local.is_empty() {
        page.push(Line::of(DIM, "`renga sync --share ID` sends one that was kept."));
    }
}

pub fn set_aside(page: &mut Page, files: &[SetAside]) {
    for SetAside { file, reason } in files {
        page.push(Line::of(WARY, "Set aside ").and(PLAIN, format!("{file}: {reason}")));
    }
}
