//! What is left for a person to do: telling the team, and updating installed copies.

use std::collections::HashSet;

use renga_agents::install::copies::stale_copy_notices;
use renga_core::Reader;
use renga_core::asset::AssetRef;
use renga_core::error::{Error, Result};
use renga_core::text::count;
use renga_review::audit::elsewhere::Waiting;
use renga_review::audit::sync_state::{has_yet_to_sync, may_have_a_team};
use renga_review::decide::outcome::Outcome;
use renga_review::upkeep::expire::newly_expired;

use crate::cli::environment::environment;
use crate::cli::line::{DIM, Line, PLAIN, WARY};
use crate::cli::page::Page;

/// `assets` are those that the decisions were about.
pub fn after_decisions<'a>(reader: &Reader, assets: impl IntoIterator<Item = &'a AssetRef>) -> Result<()> {
    let (assets, mut page) = (HashSet::<_>::from_iter(assets), Page::default());
    if assets.is_empty() || reader.is_dry_run() {
        return Ok(());
    }
    stale_copy_notices(reader, &assets)?.into_iter().for_each(|notice| page.say(notice));
    if may_have_a_team(reader)? {
        page.push(Line::of(
            DIM,
            "Run `renga sync` to tell the team and CI, and `git push` to send any commits.",
        ));
    }
    page.print_notice();
    Ok(())
}

pub fn after_outcomes(reader: &Reader, outcomes: &[Outcome]) -> Result<()> {
    after_decisions(reader, outcomes.iter().flat_map(|outcome| &outcome.result).map(|decided| &decided.asset))
}

/// For where nothing is waiting, which in a fresh clone means only that nothing was fetched.
pub fn suggest_first_sync(page: &mut Page, reader: &Reader) {
    if has_yet_to_sync(reader).unwrap_or(false) {
        page.push(Line::of(DIM, "This clone has not fetched the team's queue. Run `renga sync`."));
    }
}

pub fn report_expired(page: &mut Page, reader: &Reader) {
    if let expired @ 1.. = newly_expired(reader).unwrap_or_default().len() {
        let text = format!(
            "{} expired before anyone decided. See `renga proposal list --status expired`.",
            count(expired, "proposal")
        );
        page.push(Line::of(WARY, text));
    }
}

/// For a command that goes on without the stashes that it cannot open.
pub fn report_unreadable(errors: &[Error]) {
    Page(errors.iter().map(|error| Line::of(WARY, "Left out: ").and(PLAIN, &error.message)).collect())
        .print_notice();
}

pub fn report_elsewhere(page: &mut Page, others: &[Waiting]) {
    let (pending, busy) = (
        others.iter().map(|other| other.pending).sum(),
        Vec::from_iter(others.iter().filter(|other| other.pending > 0)),
    );
    let place = match busy[..] {
        [] => return,
        [only] => environment().abbreviated(&only.stash_dir),
        _ => format!("{} other stashes", busy.len()),
    };
    page.say(format!(
        "Elsewhere: {} waiting in {place}. Run `renga review --all`.",
        count(pending, "proposal")
    ));
}
