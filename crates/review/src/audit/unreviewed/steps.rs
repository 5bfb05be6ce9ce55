//! Which accepts and reverts may account for a change.

use uuid::Uuid;

use renga_core::Reader;
use renga_core::asset::AssetRef;
use renga_core::clock::Time;
use renga_core::error::Result;
use renga_core::git::log::Walk;
use renga_core::queue::{Action, Filter, History, Landing, StoredChange};
use renga_core::settings::Policy;

use crate::decide::rule::objection;

/// One accept or revert.
pub struct Step {
    proposal: Uuid,
    /// How many accepts and reverts its proposal has had, including this one.
    writes: usize,
    pub at: Time,
    /// For a revert, when the accept that it undoes was made.
    undoes: Option<Time>,
    landing: Landing,
}

/// The history that a change is judged against.
pub struct Range {
    pub since: Time,
    /// The history up to the start of the range. `whole` is the history up to HEAD.
    pub past: Walk,
    pub whole: Walk,
}

impl Step {
    pub fn file(&self, path: &str) -> Option<&StoredChange> {
        let files = &self.landing.files;
        files.binary_search_by(|file| file.path.as_str().cmp(path)).ok().map(|index| &files[index])
    }
}

/// The steps that may account for a change in `range`. A step from before the range is excluded, since
/// applying it again would bring back old text. A step applies whole, so each of its files must have changed.
/// A revert counts only if its accept is older than the range; otherwise the two cancel out.
pub fn usable<'a>(steps: &'a [Step], range: &Range, is_changed: impl Fn(&str) -> bool) -> Vec<&'a Step> {
    let Range { since, past, whole } = range;
    let named = |walk: &Walk, step: &Step| walk.proposals.get(&step.proposal).copied().unwrap_or(0);
    let cancels = |step: &Step| {
        let is_late = |accepted: Time| accepted.timestamp() > since.timestamp() && named(past, step) == 0;
        step.undoes.is_some_and(|accepted| is_late(accepted) || named(whole, step) == named(past, step) + 2)
    };
    let is_spent = |step: &Step| {
        let commit = step.landing.commit.map(|commit| commit.0);
        commit.is_some_and(|commit| past.commits.contains(&commit)) || named(past, step) >= step.writes
    };
    let open: Vec<&Step> = steps.iter().filter(|step| !is_spent(step) && !cancels(step)).collect();
    let is_shown = |file: &StoredChange| {
        is_changed(&file.path) || open.iter().filter(|step| step.file(&file.path).is_some()).count() > 1
    };
    open.iter().copied().filter(|step| step.landing.files.iter().all(is_shown)).collect()
}

/// Every accept and revert of a file of one asset, newest first. There are none if any is contested, or
/// was made by a rule that `policy` does not have.
pub(crate) fn all_writes(
    reader: &Reader,
    asset: &AssetRef,
    policy: Option<&Policy>,
) -> Result<Vec<StoredChange>> {
    let mut writes = Vec::new();
    for proposal in reader.queue.proposals(&Filter::on(asset))? {
        let history = reader.queue.history(proposal.id)?;
        for (at, landing) in
            history.events().iter().filter_map(|event| Some((event.at, event.action.landing()?)))
        {
            if proposal.contested || (landing.automatic && !is_allowed(policy, &history)) {
                return Ok(Vec::new());
            }
            writes.extend(landing.files.iter().map(|file| (at, file.clone())));
        }
    }
    writes.sort_by_key(|(at, _)| *at);
    Ok(writes.into_iter().rev().map(|(_, file)| file).collect())
}

fn is_allowed(policy: Option<&Policy>, history: &History) -> bool {
    policy
        .zip(history.submitted())
        .is_none_or(|(policy, (_, submission))| objection(policy, submission).is_none())
}

/// The standing accepts, or else the final revert, of each proposal on `asset`, oldest first. An
/// accept that was reverted accounts for nothing.
pub(crate) fn steps_on(reader: &Reader, asset: &AssetRef, policy: Option<&Policy>) -> Result<Vec<Step>> {
    let mut steps = Vec::new();
    // A contested accept did go through the queue, but it is not enough to pass a gate.
    for proposal in reader
        .queue
        .proposals(&Filter::on(asset))?
        .iter()
        .filter(|proposal| !proposal.contested || policy.is_none())
    {
        let history = reader.queue.history(proposal.id)?;
        let is_allowed = is_allowed(policy, &history);
        let written: Vec<&Action> = history
            .events()
            .iter()
            .map(|event| &event.action)
            .filter(|action| action.landing().is_some())
            .collect();
        let mut landings = history.standing_accepts();
        let accept = history.last_accept();
        let undoes = accept.filter(|_| landings.is_empty()).map(|accept| accept.at);
        if let (true, Some(Action::Reverted(revert))) = (landings.is_empty(), written.last()) {
            landings.push(revert);
        }
        let step = |landing: &Landing| Step {
            proposal: proposal.id,
            writes: written.len(),
            at: proposal.updated_at,
            undoes,
            landing: landing.clone(),
        };
        steps.extend(landings.into_iter().filter(|landing| is_allowed || !landing.automatic).map(step));
    }
    steps.sort_by_key(|step| step.at);
    Ok(steps)
}
