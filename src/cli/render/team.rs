//! Reminders that the queue reaches a team only by `renga sync`.

use crate::base::error::Result;
use crate::cli::line::{DIM, Line};
use crate::cli::page::Page;
use crate::review::Workspace;

/// For after a decision.
pub fn remind_to_sync(workspace: &Workspace, has_decided: bool) -> Result<()> {
    if has_decided && !workspace.is_dry_run() && workspace.may_have_a_team()? {
        let reminder = "Run `renga sync` to tell the team and CI, and `git push` to send the commits.";
        Page(vec![Line::of(DIM, reminder)]).print_notice();
    }
    Ok(())
}

/// For where nothing is waiting, which in a fresh clone means only that nothing was fetched.
pub fn suggest_first_sync(page: &mut Page, workspace: &Workspace) {
    if workspace.has_yet_to_sync().unwrap_or(false) {
        page.push(Line::of(DIM, "This clone has not fetched the team's queue. Run `renga sync`."));
    }
}
