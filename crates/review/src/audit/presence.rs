//! Whether an accepted change is on this branch. A proposal's status is the same on every branch.

use std::collections::BTreeSet;

use renga_core::Reader;
use renga_core::asset::{AssetRef, Files};
use renga_core::clock::Time;
use renga_core::error::{Code, Error, Result};
use renga_core::git::Trees;
use renga_core::git::log::Walk;
use renga_core::proposal::assess::{Assessment, assess_change, assess_proposal};
use renga_core::proposal::lookup::wrong_status;
use renga_core::queue::{Action, Applies, Filter, History, Proposal, Status};
use renga_core::stash::View;

use super::unreviewed::OutsideChange;

/// Whether an accepted proposal's change is on this branch. Content is checked first, since history may have
/// been rewritten. If later edits make that inconclusive, its commit is looked for in the history.
pub(crate) fn is_on_this_branch(reader: &Reader, proposal: &Proposal) -> Result<bool> {
    match assess_undo(reader, proposal, &reader.queue.history(proposal.id)?).map(|undo| undo.applies) {
        Ok(Applies::AlreadyApplied) => Ok(false),
        Ok(Applies::Conflict) | Err(_) => {
            let repo = reader.repo()?;
            let head = repo.head()?;
            let is_in_history =
                proposal.commit.map(|commit| commit.0).is_some_and(|commit| repo.contains(head, commit));
            Ok(is_in_history
                || assess_proposal(reader, &View::new(&reader.stash), proposal)?.applies
                    == Applies::AlreadyApplied)
        }
        Ok(_) => Ok(true),
    }
}

/// The proposals in `accepted` whose change is in neither `history` nor the live content.
pub(crate) fn absent_from<'p>(
    reader: &Reader,
    history: &Walk,
    accepted: &'p [Proposal],
) -> Result<Vec<&'p Proposal>> {
    let view = View::new(&reader.stash);
    let mut absent = Vec::new();
    for proposal in
        accepted.iter().filter(|proposal| !history.proposals.contains_key(&proposal.id) && !proposal.purged)
    {
        let is_absent = match assess_proposal(reader, &view, proposal)?.applies {
            // After a squash, a conflict may only mean that later changes touched the same lines.
            Applies::Conflict => proposal.commit.is_some() && !is_overtaken(reader, proposal)?,
            Applies::AlreadyApplied => false,
            _ => !is_on_this_branch(reader, proposal)?,
        };
        absent.extend(is_absent.then_some(proposal));
    }
    Ok(absent)
}

/// Whether a later accept was made on top of this one, and is live.
fn is_overtaken(reader: &Reader, proposal: &Proposal) -> Result<bool> {
    let later = reader.queue.proposals(&Filter {
        status: Some(Status::Accepted),
        updated_since: Some(proposal.updated_at),
        ..Filter::on(&proposal.asset)
    })?;
    let mut versions = Vec::new();
    for candidate in later {
        let history = reader.queue.history(candidate.id)?;
        let files: Vec<_> =
            history.standing_accepts().into_iter().flat_map(|landing| landing.files.clone()).collect();
        let follows = files.iter().any(|file| versions.contains(&file.before));
        if follows && is_on_this_branch(reader, &candidate)? {
            return Ok(true);
        }
        if follows || candidate.id == proposal.id {
            versions.extend(files.iter().map(|file| file.after));
        }
    }
    Ok(false)
}

/// Whether its change is live here although its accept no longer stands: it was reverted on
/// another branch, or overruled from one that never had it.
pub(crate) fn is_still_live(reader: &Reader, proposal: &Proposal) -> Result<bool> {
    let history = reader.queue.history(proposal.id)?;
    let Some(last) = history.events().iter().rfind(|event| event.action.landing().is_some()) else {
        return Ok(false);
    };
    let repo = reader.repo()?;
    // What is live after a revert on this very branch has been put there by something else.
    let is_undone_here = match &last.action {
        Action::Reverted(revert) => revert
            .commit
            .map(|commit| commit.0)
            .is_some_and(|commit| repo.contains(repo.head().ok().flatten(), commit)),
        _ => false,
    };
    Ok(history.standing_accepts().is_empty() && !is_undone_here && can_be_undone(reader, proposal, &history))
}

/// The proposals whose change is still live although they were reverted after `since`, or were
/// rejected on an asset that has `outside` changes.
pub fn still_live(reader: &Reader, since: Time, outside: &[OutsideChange]) -> Result<Vec<Proposal>> {
    let mut found = reader
        .queue
        .proposals(&Filter { updated_since: Some(since), ..Filter::with_status(Status::Reverted) })?;
    let assets: BTreeSet<AssetRef> = outside.iter().filter_map(|change| change.asset.parse().ok()).collect();
    for asset in &assets {
        found.extend(reader.queue.proposals(&Filter::on(asset).only(Status::Rejected))?);
    }
    found.retain(|proposal| is_still_live(reader, proposal).unwrap_or(false));
    Ok(found)
}

pub(crate) fn can_be_undone(reader: &Reader, proposal: &Proposal, history: &History) -> bool {
    assess_undo(reader, proposal, history)
        .is_ok_and(|undo| !matches!(undo.applies, Applies::AlreadyApplied | Applies::Conflict))
}

/// What undoing an accepted proposal would do. If clones accepted it separately, the accept
/// that is on this branch is the one to undo.
pub(crate) fn assess_undo(reader: &Reader, proposal: &Proposal, history: &History) -> Result<Assessment> {
    let id = proposal.short_id();
    let mut undos = Vec::new();
    let mut accepts = history.standing_accepts();
    if accepts.is_empty() {
        accepts.extend(history.last_accept().and_then(|event| event.action.landing()));
    }
    for landing in accepts {
        let undo = reader.queue.get_change(&landing.files).map(|change| change.reversed()).map_err(|_| {
            let commit = landing.commit.map_or("COMMIT".to_owned(), |commit| commit.to_string());
            let cause = if proposal.erased { "was purged" } else { "is damaged or was never kept" };
            Error::new(
                Code::QueueDamaged,
                format!("the backup of proposal {id} {cause}"),
                format!("Undo it with `git revert {commit:.12}`."),
            )
        })?;
        let backup = if history.has(&Action::Fetched) {
            once_committed(reader, proposal, undo.results())?
        } else {
            undo.results()
        };
        undos.push(assess_change(
            reader,
            &View::strict(&reader.stash),
            &proposal.asset,
            &undo,
            Some(&backup),
        )?);
    }
    let rank = |undo: &Assessment| {
        [Applies::Clean, Applies::Merges, Applies::Invalid, Applies::Conflict]
            .iter()
            .position(|applies| *applies == undo.applies)
            .unwrap_or(usize::MAX)
    };
    undos.into_iter().min_by_key(rank).ok_or_else(|| wrong_status(proposal, "reverted"))
}

/// Keeps only the files of `backup` that git's history also has. A backup fetched from a teammate
/// is untrusted, so only those files are exempt from validation findings.
fn once_committed(reader: &Reader, proposal: &Proposal, mut backup: Files) -> Result<Files> {
    let repo = reader.repo()?;
    let mut known = Vec::new();
    for (path, file) in &backup {
        let inside = reader.stash.repository_path(&proposal.asset, path)?;
        let id = repo.blob_id(&file.bytes)?;
        for commit in repo.commits_touching(&inside, 100)? {
            known.extend(
                Trees::of(repo, Some(commit))?
                    .entry(&inside)?
                    .filter(|entry| entry.id == id)
                    .map(|_| path.clone()),
            );
        }
    }
    backup.retain(|path, _| known.contains(path));
    Ok(backup)
}
