//! `proposal check`: a gate that judges by the team's queue, and keeps nothing of it.

use super::remote::Remote;
use super::{Bookmark, QUEUE_REF, SetAside};
use crate::base::error::{Code, Error, Result};
use crate::base::text::one_line;
use crate::review::Run;
use crate::review::Workspace;
use crate::review::check::Checked;
use crate::review::team::STARTED_HERE;
use crate::source::Stash;
use serde::Serialize;

pub enum Gate<'a> {
    /// Limits that are `None` come from the policy.
    Backlog {
        max_pending: Option<usize>,
        max_age_days: Option<u32>,
    },
    Review {
        since: &'a str,
        staged: bool,
    },
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Judgement {
    #[serde(flatten)]
    pub checked: Checked,
    /// Whose queue it was judged by, if not the local one alone.
    pub remote: Option<String>,
    pub expired: usize,
    pub set_aside: Vec<SetAside>,
}

pub fn check(stash: Stash, gate: &Gate, remote: Option<&str>) -> Result<Judgement> {
    // As a dry run, it keeps neither what it fetches nor what has expired.
    let workspace = Workspace::open_without_expiry(stash, Run::Dry)?;
    // With no commit in range the queue has no say, so a pre-commit hook works offline.
    let is_offline = matches!(gate, Gate::Review { since, staged: true } if workspace.is_head(since)?);
    let (seen, set_aside) = if is_offline { None } else { workspace.look_at_team_queue(remote)? }.unzip();
    let expired = workspace.expire_as_dated()?.len();
    let checked = match *gate {
        Gate::Backlog { max_pending, max_age_days } => workspace.check_backlog(max_pending, max_age_days)?,
        Gate::Review { since, staged } => {
            workspace.fetch_fork_point(remote, since)?;
            workspace.check_review(since, staged)?
        }
    };
    Ok(Judgement { checked, remote: seen, expired, set_aside: set_aside.unwrap_or_default() })
}

impl Workspace {
    /// Brings the team's queue into view, unless this stash has only ever been local.
    /// Returns the remote that it came from, and what was set aside.
    fn look_at_team_queue(&self, remote: Option<&str>) -> Result<Option<(String, Vec<SetAside>)>> {
        let must_fetch = remote.is_some() || self.is_shared()?;
        if !must_fetch && self.queue.note::<bool>(STARTED_HERE)?.is_some() {
            return Ok(None);
        }
        // A clone that has never synced may have a queue of its own, and that one can be seen.
        let can_stand_alone = !must_fetch && self.queue.position()? > 0;
        let unseen = |cause: String| {
            let hint = "Run `renga sync` where the queue is, and let this job read the remote. --remote NAME picks another.";
            Error::new(Code::QueueNotSeen, format!("cannot get the team's queue: {cause}"), hint)
        };
        let remote = match Remote::find(self, remote) {
            Err(_) if can_stand_alone => return Ok(None),
            found => found.map_err(|error| unseen(error.message))?,
        };
        let tip = remote.fetch(self).map_err(|error| unseen(error.message))?;
        let theirs = self.shared_queue(tip)?;
        if !theirs.has(&theirs.layout.format_file())? {
            let cause = format!("{} has no {QUEUE_REF} for this stash", one_line(&remote.shown_name()));
            return if can_stand_alone { Ok(None) } else { Err(unseen(cause)) };
        }
        let mut bookmark: Bookmark = self.queue.note(&remote.note_name(&self.stash))?.unwrap_or_default();
        Ok(Some((remote.shown_name(), self.take_in(&theirs, &mut bookmark)?.1)))
    }

    /// Deepens a shallow clone until it shows where HEAD left `revision`. If the remote will not,
    /// the two are compared as they stand, which can only make a check stricter.
    fn fetch_fork_point(&self, remote: Option<&str>, revision: &str) -> Result<()> {
        let repo = self.repo()?;
        let (target, Some(head)) = (repo.resolve(revision)?, repo.head()?) else {
            return Ok(());
        };
        for depth in ["--deepen=200", "--unshallow"] {
            if self.stash.is_shallow()
                && repo.fork_point(head, target).is_none()
                && let Ok(remote) = Remote::find(self, remote)
            {
                remote.deepen(self, depth, [head, target])?;
            }
        }
        Ok(())
    }
}
