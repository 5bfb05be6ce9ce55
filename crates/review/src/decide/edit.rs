//! Editing a proposal, which is also the way out of a conflict. The edit is a new proposal.

use renga_core::Reader;
use renga_core::asset::{File, Files};
use renga_core::change::{Change, FileChange, endings, merge};
use renga_core::error::{Code, Error, Result};
use renga_core::live::files::read_live;
use renga_core::proposal::assess::proposed_change;
use renga_core::proposal::listing::listed_by_id;
use renga_core::proposal::lookup::still_pending;
use renga_core::propose::fields::{check_fields, require_reason};
use renga_core::propose::submit::{Submitted, queue_change};
use renga_core::propose::{Content, versions};
use renga_core::queue::{Action, Channel, Proposal, Submission};
use renga_core::remedy::Remedy;
use renga_core::stash::{View, Want};
use renga_core::validate::Rule;

use crate::decider::Decider;

/// A proposal merged with what is live, for a person to work on.
#[derive(Clone, Debug)]
pub struct Editing {
    pub proposal: Proposal,
    /// The asset as it was when editing began. It is the edit's base, so a change that lands
    /// meanwhile is merged, not lost.
    live: Files,
    /// The whole asset as accept would leave it, with markers where it conflicts.
    pub files: Files,
    /// The text files to open for editing: those that conflict, or else those that change.
    pub to_open: Vec<String>,
    pub has_conflicts: bool,
    /// `files` before the person's work.
    opened: Files,
    /// The proposal as it was submitted.
    proposed: Change,
}

impl Editing {
    /// The change from what was live when editing began to the files as they now stand.
    pub fn change(&self) -> Change {
        Change::between(&self.live, &versions::follow_endings(&self.live, self.files.clone()))
    }

    /// Each file in `to_open`, as it was live when editing began.
    pub fn base(&self) -> impl Iterator<Item = (&String, Option<&File>)> {
        self.to_open.iter().map(|path| (path, self.live.get(path)))
    }

    pub fn is_untouched(&self) -> bool {
        self.files == self.opened
    }

    /// Sets one file's text from a web form, restoring the line endings that the form lost.
    pub fn retype(&mut self, path: &str, text: &str) {
        if let Some(file) = self.files.get_mut(path) {
            *file = File::new(
                endings::follow_each_line(file.text().unwrap_or_default(), text).into_bytes(),
                file.executable,
            );
        }
    }

    /// Puts a person's file or folder in place of the merged one. They may have started from the text
    /// as proposed, so whatever has become live since is merged in.
    pub fn replace(&mut self, content: &Content) -> Result<()> {
        let asset = &self.proposal.asset;
        let main = self.files.keys().chain(self.live.keys()).find(|path| asset.is_main_path(path));
        self.files = versions::apply(
            asset,
            content,
            &main.cloned().unwrap_or_else(|| asset.main_path()),
            &self.files,
        )?;
        for FileChange { path, before, .. } in self.proposed.files() {
            if let (Some(base), Some(live), Some(typed)) =
                (before, self.live.get(path), self.files.get_mut(path))
                && base != live
                && self.opened.get(path) != Some(typed)
            {
                *typed = merge::bring_up_to_date(
                    &endings::copy(live, base.clone()),
                    live,
                    &endings::copy(live, typed.clone()),
                );
            }
        }
        Ok(())
    }
}

pub fn begin_edit(reader: &Reader, proposal: &Proposal) -> Result<Editing> {
    resume_edit(reader, proposal, Vec::new())
}

/// Resumes an edit that began when the files in `base` were live: see [`Editing::base`].
pub fn resume_edit(
    reader: &Reader,
    proposal: &Proposal,
    base: Vec<(String, Option<Vec<u8>>)>,
) -> Result<Editing> {
    let proposal = still_pending(reader, proposal, "edited")?;
    let asset = &proposal.asset;
    let change = proposed_change(reader, &proposal, &reader.queue.history(proposal.id)?)?;
    let mut live = read_live(reader, &View::new(&reader.stash), asset, Want::Everything)?;
    let then = |(path, bytes): (String, Option<Vec<u8>>)| {
        let now = live.files.get(&path).cloned();
        let after = bytes.map(|bytes| File::new(bytes, now.as_ref().is_some_and(|file| file.executable)));
        FileChange { path, before: now, after }
    };
    let back: Change =
        base.into_iter().filter(|(path, _)| change.paths().any(|own| own == path)).map(then).collect();
    back.apply_to(&mut live);
    let merged = merge::merge(asset, &change, &live, merge::Method::of(asset, false));
    let mut result = live.clone();
    merged.change.apply_to(&mut result);
    // Where one side deleted a file, what the other side has is kept for the person to judge.
    result.files.extend(
        merged.conflicts.iter().filter_map(|conflict| Some((conflict.path.clone(), conflict.draft.clone()?))),
    );
    let is_text = |path: &&str| result.files.get(*path).is_some_and(|file| file.text().is_some());
    let mut to_open: Vec<&str> =
        merged.conflicts.iter().map(|conflict| conflict.path.as_str()).filter(is_text).collect();
    if to_open.is_empty() {
        to_open.extend(change.paths().filter(is_text));
    }
    let to_open = to_open.into_iter().map(str::to_owned).collect();
    Ok(Editing {
        proposal,
        live: live.files,
        opened: result.files.clone(),
        files: result.files,
        to_open,
        has_conflicts: !merged.conflicts.is_empty(),
        proposed: change,
    })
}

/// Queues the edited files as a proposal that supersedes the original. If nothing was changed,
/// returns the original, marked as a duplicate.
pub fn finish_edit(
    decider: &Decider,
    editing: &Editing,
    allow: &[Rule],
    reason: Option<&str>,
) -> Result<Submitted> {
    require_reason(allow, reason)?;
    let _lock = decider.lock()?;
    let original = still_pending(decider, &editing.proposal, "edited")?;
    if editing.is_untouched() && !editing.has_conflicts && reason.is_none() {
        return Ok(Submitted::new(listed_by_id(decider, original.id)?, true, Vec::new()));
    }
    let change = editing.change();
    if change.is_empty() {
        let hint = Remedy::Reject(original.short_id());
        return Err(Error::new(
            Code::InvalidProposal,
            format!("the edit leaves {} as it is live", original.asset),
            hint,
        ));
    }
    let history = decider.queue.history(original.id)?;
    let submission = Submission {
        confidence: original.confidence,
        reason: reason.map(str::to_owned).or(original.reason),
        evidence: history.submitted().map(|(_, submission)| submission.evidence.clone()).unwrap_or_default(),
        supersedes: Some(original.id),
        ..Submission::new(original.asset, &change, &original.generator, Channel::Edit)
    };
    check_fields(&submission)?;
    decider.queue.write(|| {
        let submitted = queue_change(decider, &View::strict(&decider.stash), submission, &change, allow)?;
        decider.record(original.id, Action::Superseded { successor: submitted.id })?;
        Ok(submitted)
    })
}
