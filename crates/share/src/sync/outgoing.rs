//! What this clone adds to the team's queue, and what it takes out after a purge.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use gix::ObjectId;
use gix::objs::Kind;
use serde::Serialize;
use uuid::Uuid;

use renga_core::asset::Digest;
use renga_core::error::Result;
use renga_core::git::objects::{NewObjects, new_commit};
use renga_core::git::{Entry, anonymous_signature};
use renga_core::privacy::secrets;
use renga_core::proposal::listing::Listed;
use renga_core::queue::format::FIRST_FORMAT;
use renga_core::queue::{Action, Channel, Event, Filter, History, Proposal, Status, Submission};
use renga_core::{Reader, text};

use super::bookmark::Bookmark;
use super::incoming::read_event;
use super::layout::{self, SharedQueue};
use super::published::Published;

const UNPUBLISHED: &str = "it has text that is not committed, or is on a branch that is not pushed";

#[derive(Clone, Debug, Serialize)]
pub struct KeptLocal {
    pub proposal: Listed,
    pub reason: &'static str,
}

#[derive(Default)]
pub struct Offer {
    /// Files to write, or to remove where `None`.
    files: BTreeMap<String, Option<Vec<u8>>>,
    /// Something was purged, so the new commit has no parent to keep it reachable.
    drops_history: bool,
    pub events: usize,
    pub proposals: Vec<Listed>,
    pub kept_local: Vec<KeptLocal>,
    pub waiting: BTreeSet<Uuid>,
    /// The position in the queue that this covers.
    pub position: i64,
}

/// What the ref lacks of the proposals that have had events since the bookmark.
pub(crate) fn offer_to_team(
    reader: &Reader,
    theirs: &SharedQueue,
    published: &Published,
    bookmark: &Bookmark,
    shared: &[Proposal],
) -> Result<Offer> {
    reader.queue.read(|| {
        let mut offer = Offer { position: reader.queue.position()?, ..Offer::default() };
        if !theirs.has(&theirs.layout.format_file())? {
            offer.files.insert(theirs.layout.format_file(), Some(format!("{FIRST_FORMAT}\n").into_bytes()));
        }
        let purged = reader.queue.proposals(&Filter { purged: true, ..Filter::default() })?;
        let purged: Vec<History> =
            purged.iter().map(|proposal| reader.queue.history(proposal.id)).collect::<Result<_>>()?;
        let proposed =
            purged.iter().filter_map(History::submitted).flat_map(|(_, submission)| &submission.files);
        let banned: HashSet<Digest> = proposed
            .filter_map(|file| Some(file.after?.sha256))
            .filter(|digest| *digest != Digest::of(b""))
            .collect();
        let shared: BTreeSet<Uuid> = shared.iter().map(|proposal| proposal.id).collect();
        let mut touched = shared.clone();
        // In the order of their events, since one's result may be the base of the next.
        let mut order = Vec::from_iter(bookmark.waiting.iter().chain(&shared).copied());
        reader.queue.each_event(bookmark.offered, |_, event| {
            order.extend(event.map(|event| event.proposal).filter(|id| touched.insert(*id)));
            Ok(())
        })?;
        let mut offered = HashSet::new();
        for id in order.into_iter().filter(|id| offered.insert(*id)) {
            let obstacle =
                offer_proposal(reader, id, shared.contains(&id), theirs, published, &banned, &mut offer)?;
            offer.waiting.extend((obstacle == Some(UNPUBLISHED)).then_some(id));
            if let Some(reason) = obstacle.filter(|_| touched.contains(&id)) {
                offer.kept_local.push(KeptLocal { proposal: reader.queue.proposal(id)?.into(), reason });
            }
        }
        if purged.iter().filter_map(History::submitted).any(|(event, _)| touched.contains(&event.proposal)) {
            theirs
                .layouts()
                .try_for_each(|layout| withdraw(reader, &purged, &theirs.trees, layout, &mut offer))?;
        }
        Ok(offer)
    })
}

/// Returns why it stays in this clone, if it does.
fn offer_proposal(
    reader: &Reader,
    id: Uuid,
    is_wanted: bool,
    theirs: &SharedQueue,
    published: &Published,
    banned: &HashSet<Digest>,
    offer: &mut Offer,
) -> Result<Option<&'static str>> {
    let (history, layout) = (reader.queue.history(id)?, &theirs.layout);
    let Some((first, submission)) = history.submitted() else {
        return Ok(None);
    };
    let (is_shared, is_purged) =
        (theirs.has_anywhere(|layout| layout.event_file(first))?, history.has(&Action::Purged));
    if is_purged && !is_shared {
        return Ok(None);
    }
    if let Some(reason) = privacy(&history).filter(|_| !is_shared && !is_wanted) {
        return Ok(Some(reason));
    }
    let (mut files, mut events) = (BTreeMap::new(), 0);
    let mut shareable: Vec<Event> =
        history.events().iter().filter(|event| !event.action.is_local()).cloned().collect();
    if !is_shared
        && !is_purged
        && let Some(accept) = history.last_accept()
    {
        for event in &mut shareable {
            // A base with uncommitted lines may never be published. What the accept did says the same of the change.
            if let Action::Submitted(submission) = &mut event.action
                && !has_published_base(reader, submission, published)?
            {
                submission.files = accept.action.files().to_vec();
            }
        }
    }
    for event in &shareable {
        if theirs.has(&layout.event_file(event))? {
            continue;
        }
        events += 1;
        files.insert(
            layout.event_file(event),
            Some(layout::encode(for_others(reader, event.clone(), is_purged))?),
        );
        // A diff shows what a change adds to its base. Nobody was asked about the base itself, or
        // about what was written directly.
        let sides = event.action.files().iter().filter(|_| !is_purged).flat_map(|change| {
            [(change.before, false), (change.after, submission.channel != Channel::Direct)]
                .into_iter()
                .filter_map(|(side, was_shown)| Some((&change.path, side?.sha256, was_shown)))
        });
        for (path, digest, was_shown) in sides {
            let file = layout.content_file(digest);
            if theirs.has(&file)? || offer.files.contains_key(&file) || files.contains_key(&file) {
                continue;
            }
            let is_wanted = is_wanted || theirs.has_anywhere(|layout| layout.content_file(digest))?;
            let Some(bytes) = reader.queue.get(digest)? else {
                return Ok(Some("its stored content is damaged"));
            };
            match () {
                () if is_wanted => {}
                () if banned.contains(&digest) => return Ok(Some("it has content that was purged")),
                () if !secrets::find(&text::decode(&bytes)).is_empty() => {
                    return Ok(Some("it has what looks like a secret"));
                }
                () if !was_shown && !published.has(path, bytes.clone())? => return Ok(Some(UNPUBLISHED)),
                () => {}
            }
            files.insert(file, Some(bytes));
        }
    }
    if events > 0 {
        offer.files.extend(files);
        offer.events += events;
        offer.proposals.push(reader.queue.proposal(id)?.into());
    }
    Ok(None)
}

fn has_published_base(reader: &Reader, submission: &Submission, published: &Published) -> Result<bool> {
    for (path, base) in submission.files.iter().filter_map(|file| Some((&file.path, file.before?))) {
        if !published.has(path, reader.queue.get(base.sha256)?.unwrap_or_default())? {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Evidence points into this machine's logs, and a path names its user.
fn for_others(reader: &Reader, mut event: Event, is_purged: bool) -> Event {
    if is_purged {
        event.action.erase_text();
    }
    let scrub = |text: &mut String| *text = reader.stash.note_for_others(text);
    match &mut event.action {
        Action::Submitted(submission) => {
            submission.evidence.clear();
            submission.run = None;
            submission.reason.iter_mut().for_each(scrub);
            submission.generator = reader.stash.note_for_others(&submission.generator).as_str().into();
        }
        Action::Accepted(landing) | Action::Reverted(landing) => landing.reason.iter_mut().for_each(scrub),
        Action::Rejected { reason } => scrub(reason),
        _ => {}
    }
    event
}

/// Takes out of the ref the free text of purged proposals, and the content that only they name.
fn withdraw(
    reader: &Reader,
    purged: &[History],
    trees: &renga_core::git::Trees,
    layout: &layout::Layout,
    offer: &mut Offer,
) -> Result<()> {
    let mut changes = BTreeMap::new();
    let mut unwanted: HashSet<Digest> =
        purged.iter().flat_map(History::events).flat_map(|event| event.action.digests()).collect();
    let mut ids = HashSet::new();
    for event in purged.iter().flat_map(History::events) {
        ids.insert(event.proposal);
        let file = layout.event_file(event);
        if let Some(shared) =
            trees.entry(&file)?.and_then(|entry| read_event(reader, layout, &file, entry).ok())
        {
            let mut erased = shared.clone();
            erased.action.erase_text();
            if erased != shared {
                changes.insert(file, Some(layout::encode(erased)?));
            }
        }
    }
    reader.queue.each_event(0, |_, event| {
        for event in event.iter().filter(|event| !ids.contains(&event.proposal)) {
            let file = layout.event_file(event);
            if event.action.digests().any(|digest| unwanted.contains(&digest))
                && (offer.files.contains_key(&file) || trees.entry(&file)?.is_some())
            {
                event.action.digests().for_each(|digest| _ = unwanted.remove(&digest));
            }
        }
        Ok(())
    })?;
    for file in unwanted.into_iter().map(|digest| layout.content_file(digest)) {
        changes.extend(trees.entry(&file)?.map(|_| (file, None)));
    }
    offer.drops_history = !changes.is_empty();
    offer.files.extend(changes);
    Ok(())
}

/// Why a proposal that the team has not seen stays in this clone, if it does.
fn privacy(history: &History) -> Option<&'static str> {
    let (_, submission) = history.submitted()?;

    let is_released = matches!(history.status(), Status::Accepted | Status::Reverted);
    (submission.stays_local() && !is_released)
        .then_some("it was made from logs or a question, and is not accepted")
}

impl Offer {
    /// The commit to push, if there is anything to push.
    pub(crate) fn into_commit<'w>(
        self,
        reader: &'w Reader,
        theirs: &SharedQueue,
        tip: Option<ObjectId>,
    ) -> Result<Option<(ObjectId, NewObjects<'w>)>> {
        let repo = reader.repo()?;
        let mut objects = NewObjects::new(repo);
        if self.files.is_empty() {
            return Ok(theirs.commit.filter(|commit| Some(*commit) != tip).map(|commit| (commit, objects)));
        }
        let mut entries = Vec::new();
        for (file, content) in self.files {
            entries.push((
                file,
                content
                    .map(|bytes| objects.add(Kind::Blob, bytes))
                    .transpose()?
                    .map(|id| Entry::file(id, false)),
            ));
        }
        let nobody = |_| (anonymous_signature(reader.now), anonymous_signature(reader.now));
        let signatures = repo.signatures(reader.now).unwrap_or_else(nobody);
        let tree = objects
            .add_tree(theirs.trees.root(), entries.iter().map(|(file, entry)| (file.as_str(), *entry)))?;
        let commit = new_commit(tree, tip.filter(|_| !self.drops_history), signatures, "Sync the queue\n");
        Ok(Some((objects.add_object(&commit)?, objects)))
    }
}
