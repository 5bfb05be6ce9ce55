//! What this clone adds to the team's queue, and what it takes out after a purge.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use gix::ObjectId;
use gix::objs::Kind;
use serde::Serialize;
use uuid::Uuid;

use super::layout;
use crate::asset::Digest;
use crate::base::error::Result;
use crate::base::text::{self, secrets};
use crate::queue::format::FORMAT;
use crate::queue::{Action, Channel, Event, Filter, History, Proposal, Status};
use crate::review::{Listed, Workspace};
use crate::source::git::objects::NewObjects;
use crate::source::git::objects::new_commit;
use crate::source::git::{Entry, Trees, unsigned};

/// Generators that work from logs or from a person's question: renga's, and akm's.
const PRIVATE_GENERATORS: [&str; 6] = ["distill", "reflect", "ask", "improve", "extract", "consolidate"];

#[derive(Clone, Debug, Serialize)]
pub struct KeptLocal {
    pub proposal: Listed,
    pub reason: &'static str,
}

#[derive(Default)]
pub(super) struct Offer {
    /// Files to write, or to remove where `None`.
    files: BTreeMap<String, Option<Vec<u8>>>,
    /// Something was purged, so the new commit has no parent to keep it reachable.
    drops_history: bool,
    pub events: usize,
    pub proposals: Vec<Listed>,
    pub kept_local: Vec<KeptLocal>,
    /// The position in the queue that this covers.
    pub position: i64,
}

impl Workspace {
    /// What the ref `trees` lacks of the proposals that have had events after position `since`.
    pub(super) fn offer(&self, trees: &Trees, since: i64, shared: &[Proposal]) -> Result<Offer> {
        self.queue.read(|| {
            let mut offer = Offer { position: self.queue.position()?, ..Offer::default() };
            if trees.entry(&layout::format_file(&self.stash))?.is_none() {
                offer
                    .files
                    .insert(layout::format_file(&self.stash), Some(format!("{FORMAT}\n").into_bytes()));
            }
            let purged = self.queue.proposals(&Filter { purged: true, ..Filter::default() })?;
            let purged: Vec<History> =
                purged.iter().map(|proposal| self.queue.history(proposal.id)).collect::<Result<_>>()?;
            let proposed =
                purged.iter().filter_map(History::submitted).flat_map(|(_, submission)| &submission.files);
            let banned: HashSet<Digest> = proposed
                .filter_map(|file| Some(file.after?.sha256))
                .filter(|digest| *digest != Digest::of(b""))
                .collect();
            let shared: BTreeSet<Uuid> = shared.iter().map(|proposal| proposal.id).collect();
            let mut touched = shared.clone();
            self.queue.each_event(since, |_, event| {
                touched.extend(event.map(|event| event.proposal));
                Ok(())
            })?;
            for id in &touched {
                self.offer_proposal(*id, shared.contains(id), trees, &banned, &mut offer)?;
            }
            if purged
                .iter()
                .filter_map(History::submitted)
                .any(|(event, _)| touched.contains(&event.proposal))
            {
                self.withdraw(&purged, trees, &mut offer)?;
            }
            Ok(offer)
        })
    }

    fn offer_proposal(
        &self,
        id: Uuid,
        is_wanted: bool,
        trees: &Trees,
        banned: &HashSet<Digest>,
        offer: &mut Offer,
    ) -> Result<()> {
        let history = self.queue.history(id)?;
        let Some((first, _)) = history.submitted() else {
            return Ok(());
        };
        let is_there = |file: &str| trees.entry(file).map(|entry| entry.is_some());
        let (is_shared, is_purged) =
            (is_there(&layout::event_file(&self.stash, first))?, history.has(&Action::Purged));
        if is_purged && !is_shared {
            return Ok(());
        }
        let mut files = BTreeMap::new();
        let mut events = 0;
        let mut obstacle = (!is_shared && !is_wanted).then(|| privacy(&history)).flatten();
        for event in history.events().iter().filter(|event| !event.action.is_local()) {
            let file = layout::event_file(&self.stash, event);
            if obstacle.is_some() || is_there(&file)? {
                continue;
            }
            events += 1;
            files.insert(file, Some(layout::encode(self.for_others(event.clone(), is_purged))?));
            for digest in event.action.digests().filter(|_| !is_purged) {
                let file = layout::content_file(&self.stash, digest);
                if is_there(&file)? || offer.files.contains_key(&file) {
                    continue;
                }
                let content = self.queue.get(digest)?;
                obstacle = obstacle.or(match &content {
                    None => Some("its stored content is damaged"),
                    Some(_) if is_wanted => None,
                    Some(_) if banned.contains(&digest) => Some("it has content that was purged"),
                    Some(bytes) => (!secrets::find(&text::decode(bytes)).is_empty())
                        .then_some("it has what looks like a secret"),
                });
                files.insert(file, content);
            }
        }
        let proposal = self.queue.proposal(id)?.into();
        if let Some(reason) = obstacle {
            offer.kept_local.push(KeptLocal { proposal, reason });
        } else if events > 0 {
            offer.files.extend(files);
            offer.events += events;
            offer.proposals.push(proposal);
        }
        Ok(())
    }

    /// Evidence points into this machine's logs, and a path names its user.
    fn for_others(&self, mut event: Event, is_purged: bool) -> Event {
        if is_purged {
            event.action.erase_text();
        }
        let scrub = |text: &mut String| {
            *text = without_local_paths(&text.replace(&format!("{}/", self.stash.workdir().display()), ""))
        };
        match &mut event.action {
            Action::Submitted(submission) => {
                submission.evidence.clear();
                submission.run = None;
                submission.reason.iter_mut().for_each(scrub);
            }
            Action::Accepted(landing) | Action::Reverted(landing) => {
                landing.reason.iter_mut().for_each(scrub)
            }
            Action::Rejected { reason } => scrub(reason),
            _ => {}
        }
        event
    }

    /// Takes out of the ref the free text of purged proposals, and the content that only they name.
    fn withdraw(&self, purged: &[History], trees: &Trees, offer: &mut Offer) -> Result<()> {
        let mut changes = BTreeMap::new();
        let mut unwanted: HashSet<Digest> =
            purged.iter().flat_map(History::events).flat_map(|event| event.action.digests()).collect();
        let mut ids = HashSet::new();
        for event in purged.iter().flat_map(History::events) {
            ids.insert(event.proposal);
            let file = layout::event_file(&self.stash, event);
            if let Some(shared) = trees.entry(&file)?.and_then(|entry| self.read_event(&file, entry).ok()) {
                let mut erased = shared.clone();
                erased.action.erase_text();
                if erased != shared {
                    changes.insert(file, Some(layout::encode(erased)?));
                }
            }
        }
        self.queue.each_event(0, |_, event| {
            for event in event.iter().filter(|event| !ids.contains(&event.proposal)) {
                let file = layout::event_file(&self.stash, event);
                if event.action.digests().any(|digest| unwanted.contains(&digest))
                    && (offer.files.contains_key(&file) || trees.entry(&file)?.is_some())
                {
                    event.action.digests().for_each(|digest| _ = unwanted.remove(&digest));
                }
            }
            Ok(())
        })?;
        for file in unwanted.into_iter().map(|digest| layout::content_file(&self.stash, digest)) {
            changes.extend(trees.entry(&file)?.map(|_| (file, None)));
        }
        offer.drops_history = !changes.is_empty();
        offer.files.extend(changes);
        Ok(())
    }
}

/// A word is a local path if it starts at the home folder, or in a folder at this machine's root.
/// That leaves `/healthz` and `/api/v1` alone.
fn without_local_paths(text: &str) -> String {
    let is_break = |c: char| c.is_whitespace() || "\"'`()[]<>=,;".contains(c);
    let scrub = |piece: &str| {
        let word = piece.trim_end_matches(is_break).trim_end_matches(['.', ':']);
        let top = word
            .strip_prefix("file://")
            .unwrap_or(word)
            .strip_prefix('/')
            .and_then(|rest| rest.split('/').next());
        let is_local = word.starts_with("~/")
            || top.is_some_and(|top| !top.is_empty() && std::path::Path::new("/").join(top).is_dir());
        if is_local { format!("[path]{}", &piece[word.len()..]) } else { piece.to_owned() }
    };
    text.split_inclusive(is_break).map(scrub).collect()
}

/// Why a proposal that the team has not seen stays in this clone, if it does.
fn privacy(history: &History) -> Option<&'static str> {
    let (_, submission) = history.submitted()?;
    let is_private = submission.channel == Channel::Improve
        || PRIVATE_GENERATORS.iter().any(|name| name.eq_ignore_ascii_case(&submission.generator));
    let is_released = matches!(history.status(), Status::Accepted | Status::Reverted);
    (is_private && !is_released).then_some("it was made from logs or a question, and is not accepted")
}

impl Offer {
    /// The commit to push, if there is anything to push.
    pub(super) fn into_commit<'w>(
        self,
        workspace: &'w Workspace,
        trees: &Trees,
        tip: Option<ObjectId>,
    ) -> Result<Option<(ObjectId, NewObjects<'w>)>> {
        if self.files.is_empty() {
            return Ok(None);
        }
        let repo = workspace.repo()?;
        let mut objects = NewObjects::new(repo);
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
        let nobody = |_| (unsigned(workspace.now), unsigned(workspace.now));
        let signatures = repo.signatures(workspace.now).unwrap_or_else(nobody);
        let tree =
            objects.add_tree(trees.root(), entries.iter().map(|(file, entry)| (file.as_str(), *entry)))?;
        let commit = new_commit(tree, tip.filter(|_| !self.drops_history), signatures, "Sync the queue\n");
        Ok(Some((objects.add_object(&commit)?, objects)))
    }
}
