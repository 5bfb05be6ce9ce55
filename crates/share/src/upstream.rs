//! Proposals from a source that keeps a copy of its own, and sends all of it each time.
//!
//! The base is what that source sent last, so an edit made here since is merged and not undone.

use uuid::Uuid;

use renga_core::asset::{AssetRef, Files, Live};
use renga_core::change::{Change, diff};
use renga_core::error::Result;
use renga_core::live::files::read_live;
use renga_core::propose::repeats::submission_of;
use renga_core::propose::submit::{Submitted, queue_change};
use renga_core::queue::{Channel, Filter, Status, Submission};
use renga_core::stash::{View, Want};
use renga_core::{Proposer, Reader};

/// An asset as its source now has it.
pub struct Upstream<'a> {
    pub asset: &'a AssetRef,
    /// Empty if the asset is to be deleted.
    pub files: &'a Files,
    pub generator: &'a str,
    pub channel: Channel,
    /// The generator's proposals of the asset that came from another source than this.
    pub others: Vec<Uuid>,
    pub reason: String,
    pub confidence: Option<f64>,
    pub profile: Option<&'a str>,
}

/// Queues a proposal for what the source has changed, or returns `None` if it has nothing new. The
/// policy is not applied until the queue is drained.
pub(crate) fn queue_upstream(
    proposer: &Proposer,
    view: &View,
    upstream: Upstream,
) -> Result<Option<Submitted>> {
    let Upstream { asset, files, generator, channel, others, reason, confidence, profile } = upstream;
    let live = read_live(proposer, view, asset, Want::Everything)?.files;
    let is_revised = !live.is_empty() && !files.is_empty();
    let landed = if is_revised { landed_from(proposer, asset, generator)? } else { Vec::new() };
    let change = Change::between(&base(files, &live, &landed, &others), files);
    if change.is_empty() || live == *files {
        return Ok(None);
    }
    let submission = Submission {
        reason: Some(reason),
        confidence,
        profile: profile.map(str::to_owned),
        ..Submission::new(asset.clone(), &change, generator, channel)
    };
    queue_change(proposer, view, submission, &change, &[]).map(Some)
}

/// `generator`'s proposals that landed, as they were before any reviewer's edit, oldest first.
fn landed_from(reader: &Reader, asset: &AssetRef, generator: &str) -> Result<Vec<(Uuid, Change)>> {
    let filter = Filter { generator: Some(generator.to_owned()), ..Filter::on(asset) };
    let mut changes = Vec::new();
    for proposal in reader.queue.proposals(&filter)? {
        let has_landed = matches!(proposal.status, Status::Accepted | Status::Superseded) && !proposal.purged;
        if let Some(sent) =
            submission_of(reader, proposal.id)?.filter(|sent| has_landed && sent.channel != Channel::Edit)
        {
            changes.push((proposal.id, reader.queue.get_change(&sent.files)?));
        }
    }
    let (mut sent, mut ordered) = (Live::default(), Vec::new());
    while !changes.is_empty() {
        // The hub's proposals of one day share a timestamp, so they are ordered by their bases.
        let follows = |(_, change): &(Uuid, Change)| {
            change.files().iter().all(|file| file.before.as_ref() == sent.files.get(&file.path))
        };
        let next = changes.remove(changes.iter().position(follows).unwrap_or(0));
        next.1.apply_to(&mut sent);
        ordered.push(next);
    }
    Ok(ordered)
}

/// Infers the base of `files`: the version that its source began with, plus what that source has sent since.
fn base(files: &Files, live: &Files, landed: &[(Uuid, Change)], others: &[Uuid]) -> Files {
    let own: Vec<&Change> =
        landed.iter().filter(|(id, _)| !others.contains(id)).map(|(_, change)| change).collect();
    let mut base = Live::default();
    if own.first().is_none_or(|first| first.files().iter().any(|file| file.before.is_some())) {
        let versions = landed.iter().scan(Live::default(), |sent, (_, change)| {
            change.apply_to(sent);
            Some(sent.files.clone())
        });
        let lines_apart = |version: &Files| {
            let (size, _) = diff::measure(Change::between(version, files).files());
            // A version that has little in common with it is no likelier than the newest.
            let lines: usize =
                version.values().map(|file| file.bytes.split(|byte| *byte == b'\n').count()).sum();
            if 2 * size.removed as usize > lines { usize::MAX } else { (size.added + size.removed) as usize }
        };
        let newest_first = versions.chain([live.clone()]).collect::<Vec<_>>().into_iter().rev();
        base.files = newest_first.min_by_key(lines_apart).unwrap_or_default();
    }
    own.iter().for_each(|change| change.apply_to(&mut base));
    if base.files.is_empty() { live.clone() } else { base.files }
}
