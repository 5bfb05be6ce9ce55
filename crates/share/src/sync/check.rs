//! `proposal check`: a gate that judges by the team's queue, and keeps nothing of it.

use serde::Serialize;

use renga_core::error::{Code, Error, Result};
use renga_core::progress::Silent;
use renga_core::stash::Stash;
use renga_core::text::one_line;
use renga_core::{Reader, Run};
use renga_review::Decider;
use renga_review::audit::check::{Checked, check_backlog, check_review, is_head, other_stashes};
use renga_review::audit::sync_state::{STARTED_HERE, is_shared};
use renga_review::upkeep::expire::expire_as_dated;

use super::bookmark::Bookmark;
use super::incoming::take_in;
use super::remote::Remote;
use super::renamed::shared_queue;
use super::{QUEUE_REF, SetAside};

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

/// Judges `stash`, and with `whole_repository` every other stash there too.
pub fn check(stash: Stash, gate: &Gate, remote: Option<&str>, whole_repository: bool) -> Result<Judgement> {
    // As a dry run, it keeps neither what it fetches nor what has expired.
    let open = |stash| Decider::open_without_expiry(stash, Run::Dry, &Silent);
    let decider = open(stash)?;
    let mut judgement = judge(&decider, gate, remote)?;
    let since = if let Gate::Review { since, .. } = gate { Some(*since) } else { None };
    for other in if whole_repository { other_stashes(&decider, since)? } else { Vec::new() } {
        let other = open(other)?;
        match judge(&other, gate, remote) {
            // A stash that has never been synced has nothing accepted to show, and nothing waiting.
            Err(error) if error.code == Code::QueueNotSeen => {
                judgement.checked.include(apply(&other, gate, remote)?)
            }
            Err(error) => return Err(error),
            Ok(more) => {
                judgement.checked.include(more.checked);
                judgement.expired += more.expired;
                judgement.set_aside.extend(more.set_aside);
            }
        }
    }
    Ok(judgement)
}

fn judge(decider: &Decider, gate: &Gate, remote: Option<&str>) -> Result<Judgement> {
    // With no commit in range the queue cannot affect the result, so a pre-commit hook works offline.
    let is_offline = matches!(gate, Gate::Review { since, staged: true } if is_head(decider, since)?);
    let (seen, set_aside) = if is_offline { None } else { look_at_team_queue(decider, remote)? }.unzip();
    let expired = expire_as_dated(decider)?.len();
    Ok(Judgement {
        checked: apply(decider, gate, remote)?,
        remote: seen,
        expired,
        set_aside: set_aside.unwrap_or_default(),
    })
}

fn apply(reader: &Reader, gate: &Gate, remote: Option<&str>) -> Result<Checked> {
    match *gate {
        Gate::Backlog { max_pending, max_age_days } => check_backlog(reader, max_pending, max_age_days),
        Gate::Review { since, staged } => {
            fetch_fork_point(reader, remote, since)?;
            check_review(reader, since, staged)
        }
    }
}

/// Fetches the team's queue into this dry run, unless the stash has only ever been local. Returns
/// the remote's name, and the files that were set aside.
fn look_at_team_queue(decider: &Decider, remote: Option<&str>) -> Result<Option<(String, Vec<SetAside>)>> {
    let must_fetch = remote.is_some() || is_shared(decider)?;
    if !must_fetch && decider.queue.note::<bool>(STARTED_HERE)?.is_some() {
        return Ok(None);
    }
    // A clone that has never synced can be judged by its own queue, if it has one.
    let can_stand_alone = !must_fetch && decider.queue.position()? > 0;
    let unseen = |cause: String| {
        let hint = "Run `renga sync` where the queue is, and let this job read the remote. --remote NAME picks another.";
        Error::new(Code::QueueNotSeen, format!("cannot get the team's queue: {cause}"), hint)
    };
    let remote = match Remote::find(decider, remote) {
        Err(_) if can_stand_alone => return Ok(None),
        found => found.map_err(|error| unseen(error.message))?,
    };
    let tip = remote.fetch(decider).map_err(|error| unseen(error.message))?;
    let theirs = shared_queue(decider, tip)?;
    if !theirs.has_anywhere(super::layout::Layout::format_file)? {
        let cause = format!("{} has no {QUEUE_REF} for this stash", one_line(&remote.shown_name()));
        return if can_stand_alone { Ok(None) } else { Err(unseen(cause)) };
    }
    let mut bookmark: Bookmark = decider.queue.note(&remote.note_name(&decider.stash))?.unwrap_or_default();
    Ok(Some((remote.shown_name(), take_in(decider, &theirs, &mut bookmark)?.1)))
}

/// Deepens a shallow clone until it shows where HEAD left `revision`. If the remote will not,
/// the two are compared as they stand, which can only make a check stricter.
fn fetch_fork_point(reader: &Reader, remote: Option<&str>, revision: &str) -> Result<()> {
    let repo = reader.repo()?;
    let (target, Some(head)) = (repo.resolve(revision)?, repo.head()?) else {
        return Ok(());
    };
    for depth in ["--deepen=200", "--unshallow"] {
        if reader.stash.is_shallow()
            && repo.fork_point(head, target).is_none()
            && let Ok(remote) = Remote::find(reader, remote)
        {
            remote.deepen(reader, depth, [head, target]);
        }
    }
    Ok(())
}
