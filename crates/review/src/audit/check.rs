//! The gates for CI: the backlog on a schedule, and unreviewed changes on a pull request.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use serde::Serialize;
use uuid::Uuid;

use renga_core::asset::path;
use renga_core::error::Result;
use renga_core::git::{Checkout, Repo, Trees};
use renga_core::proposal::assess::assess_proposal;
use renga_core::proposal::listing::{Sort, check_pending_content, list_proposals, pending_count};
use renga_core::queue::{Filter, Proposal};
use renga_core::settings::POLICY_FILE;
use renga_core::stash::{Stash, View};
use renga_core::text::{count, one_line};
use renga_core::validate::Level;
use renga_core::{Environment, Reader, clock};

use super::inventory::{Inventory, Stashes, UNCOVERED_HINT, take_inventory};
use super::unreviewed::{OutsideChange, unreviewed_changes};
use crate::decide::rule::policy_at;

#[derive(Debug, Serialize)]
pub struct Checked {
    pub ok: bool,
    pub pending: usize,
    pub problems: Vec<Problem>,
    /// No proposal covers the policy, so a change to it is only pointed out.
    #[serde(rename = "policyChanged", skip_serializing_if = "std::ops::Not::not")]
    pub policy_changed: bool,
    /// The files that an agent would load and no layout covers, from the repository's root.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub uncovered: BTreeSet<String>,
}

impl Checked {
    /// Adds the result of another stash.
    pub fn include(&mut self, other: Self) {
        self.ok &= other.ok;
        self.pending += other.pending;
        self.problems.extend(other.problems);
        self.policy_changed |= other.policy_changed;
        self.uncovered.extend(other.uncovered);
    }
}

#[derive(Debug, Serialize)]
pub struct Problem {
    pub kind: &'static str,
    pub message: String,
    pub hint: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<Uuid>,
    #[serde(rename = "ref", skip_serializing_if = "Option::is_none")]
    pub asset: Option<String>,
    /// From the repository's root.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
}

/// Fails if too many proposals are pending, or if any is too old, contested, invalid or in
/// conflict. Limits that are `None` come from the policy.
pub fn check_backlog(
    reader: &Reader,
    max_pending: Option<usize>,
    max_age_days: Option<u32>,
) -> Result<Checked> {
    let max_pending = max_pending.unwrap_or(reader.policy.check.max_pending);
    let max_age_days = max_age_days.unwrap_or(reader.policy.check.max_age_days);
    check_pending_content(reader)?;
    let listing = list_proposals(reader, &Filter::pending(), Sort::Age, None)?;
    let mut problems = Vec::new();
    if listing.total_count > max_pending {
        let message =
            format!("{} waiting; the limit is {max_pending}", count(listing.total_count, "proposal"));
        let hint = "Work through them with `renga review`.".to_owned();
        problems.push(Problem { kind: "too-many", message, hint, id: None, asset: None, file: None });
    }
    let view = View::new(&reader.stash);
    for listed in &listing.proposals {
        let proposal = &listed.proposal;
        if proposal.updated_at < clock::days_before(reader.now, max_age_days) {
            let days = count((reader.now - proposal.updated_at).num_days() as usize, "day");
            problems.push(problem(
                reader,
                "too-old",
                proposal,
                format!("has waited {days}; the limit is {max_age_days}"),
                "show",
            ));
        }
        if proposal.contested {
            problems.push(problem(
                reader,
                "contested",
                proposal,
                "was decided differently by two people".to_owned(),
                "show",
            ));
        }
        if listed.is_blocked() {
            let assessment = assess_proposal(reader, &view, proposal)?;
            problems.push(
                match assessment
                    .report
                    .at_level(Level::Error)
                    .next()
                    .filter(|_| assessment.conflicts.is_empty())
                {
                    Some(error) => {
                        problem(reader, "invalid", proposal, format!("is invalid: {error}"), "show")
                    }
                    None => problem(
                        reader,
                        "conflict",
                        proposal,
                        format!("conflicts: {}", assessment.describe_conflicts()),
                        "edit",
                    ),
                },
            );
        }
    }
    let uncovered = take_inventory(&Checkout::read(reader.repo()?)?)?.uncovered;
    Ok(Checked {
        ok: problems.is_empty(),
        pending: listing.total_count,
        problems,
        policy_changed: false,
        uncovered,
    })
}

fn problem(reader: &Reader, kind: &'static str, proposal: &Proposal, what: String, command: &str) -> Problem {
    let id = proposal.short_id();
    Problem {
        kind,
        message: format!("proposal {id} on {} {what}", proposal.asset),
        hint: format!("Run `renga proposal {command} {id}`."),
        id: Some(proposal.id),
        asset: Some(proposal.asset.to_string()),
        file: Some(reader.stash.in_repository(&proposal.asset.main_path())),
    }
}

pub fn is_head(reader: &Reader, revision: &str) -> Result<bool> {
    Ok(Some(reader.repo()?.resolve(revision)?) == reader.repo()?.head()?)
}

/// Fails on each change to an asset since `revision` that no decision accounts for. The policy is
/// the one at `revision`, so a pull request cannot loosen the rule that judges it. With `staged`,
/// any staged change to an asset fails too, since an accept leaves nothing staged.
pub fn check_review(reader: &Reader, revision: &str, staged: bool) -> Result<Checked> {
    let repo = reader.repo()?;
    let checkout = Checkout::read(repo)?;
    let target = repo.resolve(revision)?;
    // What has happened on the target since this branch left it is not this branch's doing.
    let fork = checkout.head.and_then(|head| repo.fork_point(head, target)).unwrap_or(target);
    let policy = policy_at(reader, Some(target))?;
    let was_a_stash =
        Trees::of(repo, Some(target))?.entry(&reader.stash.in_repository(POLICY_FILE))?.is_some();
    let layout =
        if was_a_stash { reader.policy.layout.union(&policy.layout) } else { reader.policy.layout.clone() };
    let mut unreviewed = unreviewed_changes(reader, &checkout, &layout, fork, Some(&policy))?;
    let Inventory { edits, uncovered } = take_inventory(&checkout)?;
    if staged {
        let paths = repo.staged_paths()?;
        let files = edits.into_iter().filter(|(_, path)| paths.contains(path));
        unreviewed.extend(files.map(|(asset, path)| OutsideChange { asset: asset.into(), path }));
    }
    let contested = reader.queue.assets(&Filter { contested: true, ..Filter::default() })?;
    let hint = |asset: &String| match () {
        () if contested.contains(asset) => {
            "A proposal on it is contested, and `renga status` names it. If this is its change, settle that, and sync."
        }
        () if staged => "`renga proposal capture` moves the edit into the queue, where it can be accepted.",
        () => {
            "If it was accepted, run `renga sync` and `renga status` where that happened. Move a hand edit to the queue with \
             `git restore --staged --source=REV FILE`, `git commit` and `renga proposal capture`."
        }
    };
    let problem = |change: OutsideChange| Problem {
        kind: "unreviewed",
        message: format!("{} changed, and no accepted proposal accounts for it", one_line(&change.path)),
        hint: hint(&change.asset).to_owned(),
        id: None,
        asset: Some(change.asset),
        file: Some(change.path),
    };
    let mut problems: Vec<Problem> = unreviewed.into_iter().map(problem).collect();
    // A stash with no layout never claimed to cover them, so there they are only named.
    let before = Trees::of(repo, Some(fork))?;
    for file in
        uncovered.iter().filter(|file| layout.is_stated && path::below(file, reader.stash.prefix()).is_some())
    {
        if before.entry(file)? != checkout.trees.entry(file)?
            && problems.iter().all(|known| known.file.as_ref() != Some(file))
        {
            let message = format!(
                "{} changed; an agent would load it, and the layout does not cover it",
                one_line(file)
            );
            problems.push(Problem {
                kind: "uncovered",
                message,
                hint: UNCOVERED_HINT.to_owned(),
                id: None,
                asset: None,
                file: Some(file.clone()),
            });
        }
    }
    let policy_changed = policy_at(reader, checkout.head)? != policy_at(reader, Some(fork))?;
    Ok(Checked {
        ok: problems.is_empty(),
        pending: pending_count(reader)?,
        problems,
        policy_changed,
        uncovered,
    })
}

/// The repository's other stashes: those that are there now, and those that were at `revision` and have
/// not been renamed or widened since. Deleting a policy does not end the check on its assets.
pub fn other_stashes(reader: &Reader, revision: Option<&str>) -> Result<Vec<Stash>> {
    let (repo, own) = (reader.repo()?, &reader.stash);
    let checkout = Checkout::read(repo)?;
    let mut stashes =
        Vec::from_iter(Stashes::among(checkout.tracked()).0.iter().map(|prefix| own.sibling(prefix)));
    stashes.retain(|stash| stash.root().join(POLICY_FILE).exists());
    if let Some(revision) = revision {
        let target = repo.resolve(revision)?;
        let fork = checkout.head.and_then(|head| repo.fork_point(head, target)).unwrap_or(target);
        let changes = Trees::of(repo, Some(fork))?.changes(&checkout.trees, "")?;
        let removed = changes.iter().filter(|(_, _, after)| after.is_none()).map(|(file, ..)| file.as_str());
        let gone = Stashes::among(removed).0.into_iter().map(|prefix| own.sibling(&prefix));
        let has_heir =
            |old: &Stash| stashes.iter().any(|new| new.is_widened_from(old) || new.took_the_place_of(old));
        stashes.extend(Vec::from_iter(gone.filter(|old| old.root().is_dir() && !has_heir(old))));
    }
    stashes.retain(|stash| stash.prefix() != own.prefix());
    Ok(stashes)
}

/// Any stash of the repository that holds `dir`, for a check that is run outside all of them.
pub fn any_stash_of_repository(env: &Arc<Environment>, dir: &Path) -> Result<Option<Stash>> {
    let Some(here) = Stash::in_repository_at(env, dir)? else { return Ok(None) };
    let repo = Repo::open(&here)?;
    let first = Stashes::among(Checkout::read(&repo)?.tracked()).0.pop_first();
    Ok(first.map(|prefix| here.sibling(&prefix)))
}
