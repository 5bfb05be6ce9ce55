//! What is left for a person to do: telling the team, and updating installed copies.

use std::collections::HashSet;

use crate::asset::AssetRef;
use crate::base::error::Result;
use crate::base::text::count;
use crate::cli::line::{DIM, Line, WARY};
use crate::cli::page::Page;
use crate::review::Workspace;
use crate::review::accept::Outcome;

/// `assets` are those that the decisions were about.
pub fn after_decisions<'a>(
    workspace: &Workspace,
    assets: impl IntoIterator<Item = &'a AssetRef>,
) -> Result<()> {
    let (assets, mut page) = (HashSet::<_>::from_iter(assets), Page::default());
    if assets.is_empty() || workspace.is_dry_run() {
        return Ok(());
    }
    for copy in workspace.stale_copies(|asset| assets.contains(asset))? {
        page.say(format!("Agents still read an older copy of {}. Run `renga install --update`.", copy.asset));
    }
    if workspace.may_have_a_team()? {
        page.push(Line::of(
            DIM,
            "Run `renga sync` to tell the team and CI, and `git push` to send any commits.",
        ));
    }
    page.print_notice();
    Ok(())
}

pub fn after_outcomes(workspace: &Workspace, outcomes: &[Outcome]) -> Result<()> {
    after_decisions(
        workspace,
        outcomes.iter().flat_map(|outcome| &outcome.result).map(|decided| &decided.asset),
    )
}

/// For where nothing is waiting, which in a fresh clone means only that nothing was fetched.
pub fn suggest_first_sync(page: &mut Page, workspace: &Workspace) {
    if workspace.has_yet_to_sync().unwrap_or(false) {
        page.push(Line::of(DIM, "This clone has not fetched the team's queue. Run `renga sync`."));
    }
}

pub fn report_expired(page: &mut Page, workspace: &Workspace) {
    if let expired @ 1.. = workspace.newly_expired().unwrap_or_default().len() {
        let text = format!(
            "{} expired before anyone decided. See `renga proposal list --status expired`.",
            count(expired, "proposal")
        );
        page.push(Line::of(WARY, text));
    }
}
