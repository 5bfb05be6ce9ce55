//! Proposals from a source that keeps a copy of its own, and sends all of it each time.
//!
//! The base is what that source sent last, so an edit made here since is merged and not undone.

use super::Workspace;
use super::submit::Submitted;
use crate::asset::{AssetRef, Files, Live};
use crate::base::error::Result;
use crate::change::Change;
use crate::queue::{Channel, Filter, Status, Submission};
use crate::source::{View, Want};

/// An asset as its source now has it.
pub struct Upstream<'a> {
    pub asset: &'a AssetRef,
    /// With none, the asset is deleted.
    pub files: &'a Files,
    pub generator: &'a str,
    pub channel: Channel,
    pub reason: String,
    pub confidence: Option<f64>,
    pub profile: Option<&'a str>,
}

impl Workspace {
    /// `None` if the source has nothing new. No rule accepts the proposal until the queue is drained.
    pub(crate) fn queue_upstream(&self, view: &View, upstream: Upstream) -> Result<Option<Submitted>> {
        let Upstream { asset, files, generator, channel, reason, confidence, profile } = upstream;
        let live = self.live(view, asset, Want::Everything)?.files;
        let is_revised = !live.is_empty() && !files.is_empty();
        let sent = if is_revised { self.last_sent(asset, generator)? } else { Files::new() };
        let change = Change::between(if sent.is_empty() { &live } else { &sent }, files);
        if change.is_empty() || live == *files {
            return Ok(None);
        }
        let submission = Submission {
            reason: Some(reason),
            confidence,
            profile: profile.map(str::to_owned),
            ..Submission::new(asset.clone(), &change, generator, channel)
        };
        self.queue_change(view, submission, &change, &[]).map(Some)
    }

    /// What `generator`'s proposals add up to: those that landed, as they were before any reviewer's edit.
    fn last_sent(&self, asset: &AssetRef, generator: &str) -> Result<Files> {
        let filter = Filter { generator: Some(generator.to_owned()), ..Filter::on(asset) };
        let mut changes = Vec::new();
        for proposal in self.queue.proposals(&filter)? {
            let has_landed =
                matches!(proposal.status, Status::Accepted | Status::Superseded) && !proposal.purged;
            let submission =
                self.submission_of(proposal.id)?.filter(|sent| has_landed && sent.channel != Channel::Edit);
            changes.extend(submission.map(|sent| self.queue.get_change(&sent.files)).transpose()?);
        }
        let mut sent = Live::default();
        while !changes.is_empty() {
            // The hub's proposals of one day have one time, so their bases give their order.
            let follows = |change: &Change| {
                change.files().iter().all(|file| file.before.as_ref() == sent.files.get(&file.path))
            };
            changes.remove(changes.iter().position(follows).unwrap_or(0)).apply_to(&mut sent);
        }
        Ok(sent.files)
    }
}
