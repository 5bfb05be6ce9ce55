//! Looking at proposals and at live assets.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde::Serialize;
use uuid::Uuid;

use super::assess::Assessment;
use super::draft::path_in;
use super::{Listed, Workspace};
use crate::asset::front_matter::Document;
use crate::asset::{AssetRef, AssetType, Digest, File};
use crate::base::error::{Code, Error, Result};
use crate::base::text;
use crate::change::{Change, diff, unified};
use crate::queue::{Action, Applies, Event, Filter, Proposal, Queue, Status};
use crate::search::{self, Hit, Query};
use crate::source::git::{Checkout, log};
use crate::source::{View, folder, scan};

/// Everything on record about a proposal.
pub struct Detail {
    pub listed: Listed,
    pub evidence: Vec<String>,
    pub history: Vec<Event>,
    /// As submitted; `None` if it is purged or damaged.
    pub proposed: Option<Change>,
    /// What its latest accept wrote. The side before is the backup.
    pub accepted: Option<Change>,
    /// Only while it is pending.
    pub assessment: Option<Assessment>,
}

/// What accepting a pending proposal would change, or what a decided one changed or proposed.
pub struct Diff {
    pub proposal: Proposal,
    pub change: Change,
    pub assessment: Option<Assessment>,
}

impl Diff {
    pub fn applies(&self) -> Option<Applies> {
        self.assessment.as_ref().map(|assessment| assessment.applies)
    }
}

/// One file of a live asset.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Shown {
    #[serde(rename = "ref")]
    pub asset: AssetRef,
    #[serde(rename = "type")]
    pub kind: AssetType,
    pub name: String,
    pub description: String,
    /// The SHA-256 of the file, which a proposal can name as its base.
    pub revision: Digest,
    pub path: PathBuf,
    /// Every file of the asset, from the stash's root.
    pub files: Vec<String>,
    pub editable: bool,
    /// Its content is left empty then.
    pub is_binary: bool,
    pub content: String,
    #[serde(skip)]
    pub file: File,
}

impl Workspace {
    pub fn detail(&self, proposal: &Proposal) -> Result<Detail> {
        let history = self.queue.history(proposal.id)?;
        let assessment = self.assess_if_pending(&View::new(&self.stash), proposal)?;
        let accept = history
            .events()
            .iter()
            .rfind(|event| matches!(event.action, Action::Accepted(_)) && !proposal.erased);
        Ok(Detail {
            listed: Listed {
                proposal: proposal.clone(),
                applies: assessment.as_ref().map(|assessment| assessment.applies),
            },
            evidence: history
                .submitted()
                .map(|(_, submission)| submission.evidence.clone())
                .unwrap_or_default(),
            proposed: self.proposed_change(proposal, &history).ok(),
            accepted: accept.and_then(|event| self.queue.get_change(event.action.files()).ok()),
            history: history.events().to_vec(),
            assessment,
        })
    }

    pub(super) fn assess_if_pending(&self, view: &View, proposal: &Proposal) -> Result<Option<Assessment>> {
        (proposal.status == Status::Pending).then(|| self.assess(view, proposal)).transpose()
    }

    /// The main file as a proposal has it, if it changes that file.
    pub fn proposed_text(&self, id: Uuid) -> Option<String> {
        proposed_main_file(&self.queue, id).map(|(_, bytes)| text::decode(&bytes).into_owned())
    }

    pub fn diff(&self, view: &View, proposal: &Proposal) -> Result<Diff> {
        let history = self.queue.history(proposal.id)?;
        let assessment = self.assess_if_pending(view, proposal)?;
        let change = match (&assessment, history.standing_accepts().first()) {
            (Some(assessment), _)
                if !assessment.change().is_empty() || assessment.applies != Applies::Invalid =>
            {
                assessment.change().clone()
            }
            (None, Some(landing)) if !proposal.erased => self.queue.get_change(&landing.files)?,
            _ => self.proposed_change(proposal, &history)?,
        };
        Ok(Diff { proposal: proposal.clone(), change, assessment })
    }

    /// A patch that `git apply` takes at the repository's root.
    pub fn patch(&self, diff: &Diff) -> Result<String> {
        let deadline = diff::deadline();
        let blob_id = |bytes: &[u8]| Ok(self.repo()?.blob_id(bytes)?.to_string());
        let write = |file: &crate::change::FileChange| {
            let path = self
                .stash
                .repository_path(&diff.proposal.asset, &file.path)
                .unwrap_or_else(|_| self.stash.in_repository(&text::one_line(&file.path)));
            unified::write(file, &path, deadline, blob_id)
        };
        diff.change.files().iter().map(write).collect()
    }

    /// The main file of a live asset, or another of its files.
    pub fn show(&self, asset: &AssetRef, file: Option<&str>) -> Result<Shown> {
        let live = View::new(&self.stash).list(asset)?;
        let path = file.map_or_else(|| live.main_path(asset), |name| path_in(asset, name));
        let is_listed = live.paths.contains(&path) && live.paths.contains(&live.main_path(asset));
        let found = is_listed
            .then(|| folder::read_if_file(&self.stash.real_path(asset, &path)))
            .transpose()?
            .flatten();
        let Some(found) = found else {
            return Err(self.not_live(asset, file.map(|_| path.as_str()))?);
        };
        let content = found.text().map_or_else(|| text::decode(&found.bytes).into_owned(), str::to_owned);
        let is_binary = content.contains('\0');
        let content = if is_binary { String::new() } else { content };
        Ok(Shown {
            asset: asset.clone(),
            kind: asset.kind(),
            name: asset.name().to_owned(),
            description: Document::parse(&content).summary(),
            revision: found.digest(),
            editable: self.stash.repository_path(asset, &path).is_ok(),
            path: self.stash.root().join(path),
            files: live.paths.into_iter().collect(),
            is_binary,
            content,
            file: found,
        })
    }

    /// The other live assets whose refs a file mentions.
    pub fn mentioned_in(&self, shown: &Shown) -> BTreeSet<AssetRef> {
        let words = shown
            .content
            .split(|c: char| !c.is_alphanumeric() && !"/-_.".contains(c))
            .filter(|word| word.contains('/'));
        let refs = words
            .filter(|word| word.split('/').next().and_then(AssetType::of_folder).is_some())
            .filter_map(|word| word.trim_end_matches('.').parse().ok());
        refs.filter(|asset: &AssetRef| {
            *asset != shown.asset && self.stash.root().join(asset.main_path()).is_file()
        })
        .collect()
    }

    fn not_live(&self, asset: &AssetRef, file: Option<&str>) -> Result<Error> {
        let waiting = self.queue.proposals(&Filter { status: Some(Status::Pending), ..Filter::on(asset) })?;
        let distance = |other: &AssetRef| {
            strsim::levenshtein(&other.as_str().to_lowercase(), &asset.as_str().to_lowercase())
        };
        let near = scan::assets(self.stash.root())?
            .into_iter()
            .filter(|other| other != asset && distance(other) <= 2)
            .min_by_key(distance);
        let hint = match (waiting.first(), near) {
            _ if file.is_some() => "Show the asset itself to list its files.".to_owned(),
            (Some(proposal), _) => {
                format!("A proposal for it is waiting: `renga proposal show {}`.", proposal.short_id())
            }
            (None, Some(near)) => format!("Did you mean {near}?"),
            (None, None) => "Find what is there with `renga search`.".to_owned(),
        };
        Ok(Error::new(
            Code::AssetNotFound,
            format!("{} is not in the stash", text::one_line(file.unwrap_or(asset.as_str()))),
            hint,
        ))
    }

    /// An asset's commits, newest first, each with the proposal that made it.
    pub fn log(&self, asset: &AssetRef) -> Result<Vec<log::Entry>> {
        let repo = self.repo()?;
        let scope = Checkout::read(repo)?
            .scope_of(asset)
            .unwrap_or_else(|_| self.stash.in_repository(asset.as_str()));
        let mut entries = repo.log(asset, &scope)?;
        for entry in entries.iter_mut().filter(|entry| !entry.reverts) {
            let id = entry.proposal.as_ref().and_then(|id| id.parse().ok());
            entry.reason =
                id.map(|id| self.queue.find(id)).transpose()?.flatten().and_then(|proposal| proposal.reason);
        }
        if entries.is_empty() {
            self.show(asset, None)?;
        }
        Ok(entries)
    }

    /// Hits from the queue take turns with live ones: their scores cannot be compared.
    pub fn search(&self, query: &Query, include_proposed: bool) -> Result<Vec<Hit>> {
        let live = search::live(&self.stash, query)?;
        if !include_proposed {
            return Ok(live);
        }
        let pending: Vec<Uuid> =
            self.queue.proposals(&Filter::pending())?.iter().map(|proposal| proposal.id).collect();
        // The index reads on a thread of its own, which needs its own connection.
        let queue = std::sync::Mutex::new(Queue::open(&self.stash.state_dir())?);
        let proposed = search::proposed(&self.stash, &pending, query, |id| {
            proposed_main_file(&*queue.lock().ok()?, id)
        })?;
        let mut hits: Vec<(usize, Hit)> =
            live.into_iter().enumerate().chain(proposed.into_iter().enumerate()).collect();
        hits.sort_by_key(|(rank, _)| *rank);
        Ok(hits.into_iter().map(|(_, hit)| hit).take(query.limit.unwrap_or(usize::MAX)).collect())
    }
}

/// A proposal that leaves the main file alone is represented by the first file that it writes.
fn proposed_main_file(queue: &Queue, id: Uuid) -> Option<(AssetRef, Vec<u8>)> {
    let history = queue.history(id).ok()?;
    let (_, submission) = history.submitted()?;
    let written = submission.files.iter().filter(|file| file.after.is_some());
    let file = written.min_by_key(|file| !submission.asset.is_main_path(&file.path))?;
    Some((submission.asset.clone(), queue.get(file.after?.sha256).ok()??))
}
