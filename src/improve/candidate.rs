//! Something that may be worth a proposal, how sure the evidence makes it, and whether it is new.

use std::collections::{BTreeSet, HashSet};

use super::evidence::Pointer;
use super::scribe::Scribe;
use crate::asset::AssetRef;
use crate::base::error::Result;
use crate::queue::{Channel, Filter};
use crate::review::{Content, Workspace};

const DECLINED: &str = "declined";
const MOST_DECLINED: usize = 2000;
const MOST_EVIDENCE: usize = 8;

pub struct Composed {
    pub asset: AssetRef,
    pub content: Content,
    /// The revision that an update was written against.
    pub base: Option<String>,
}

pub enum Judged {
    Propose(Composed),
    /// What is live says it already.
    Covered,
    /// A model judged it not worth keeping, and is not asked again.
    Declined,
    /// It takes a model, and there is none to ask now.
    NeedsModel,
}

type Write<'a> = dyn Fn(&Scribe) -> Result<Judged> + 'a;

pub struct Candidate<'a> {
    pub generator: &'static str,
    pub signature: Signature,
    pub evidence: Vec<String>,
    pub support: Support,
    pub reason: String,
    /// Writing may cost a model's call, so it waits until the candidate is known to be wanted.
    pub write: Box<Write<'a>>,
}

/// Those from strangers' logs come first, so that one is always among those kept.
pub fn evidence(pointers: impl IntoIterator<Item = Pointer>) -> Vec<String> {
    let mut pointers = Vec::from_iter(pointers);
    pointers.sort_by_key(|pointer| std::cmp::Reverse(pointer.origin));
    pointers.iter().take(MOST_EVIDENCE).map(Pointer::to_string).collect()
}

#[derive(Clone, Copy, Debug)]
pub struct Support {
    /// In how many separate conversations it was seen to hold.
    pub occasions: usize,
    pub consistency: f64,
    pub success: f64,
}

impl Support {
    pub fn confidence(self) -> f64 {
        let frequency = self.occasions as f64 / (self.occasions + 1) as f64;
        (100.0 * frequency * self.consistency * self.success + 1e-9).floor() / 100.0
    }
}

/// What a candidate is about, as hashes. It is stored with the proposal, and never synced.
#[derive(Clone, Debug, PartialEq)]
pub struct Signature(BTreeSet<u32>);

impl Signature {
    pub fn of(kind: &str, features: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        Self(
            features
                .into_iter()
                .take(64)
                .map(|feature| crc32fast::hash(format!("{kind} {}", feature.as_ref()).as_bytes()))
                .collect(),
        )
    }

    fn parse(text: &str) -> Self {
        Self(text.split(' ').filter_map(|hash| u32::from_str_radix(hash, 16).ok()).collect())
    }

    pub fn text(&self) -> String {
        self.0.iter().map(|hash| format!("{hash:x}")).collect::<Vec<_>>().join(" ")
    }

    fn is_like(&self, other: &Self) -> bool {
        let shared = self.0.intersection(&other.0).count();
        10 * shared >= 7 * (self.0.len() + other.0.len() - shared).max(1)
    }
}

/// What earlier runs have put forward, whatever became of it.
pub struct Earlier {
    signatures: Vec<Signature>,
    /// Each piece of evidence that a proposal has, with its generator.
    evidence: HashSet<(String, String)>,
}

impl Earlier {
    pub fn read(workspace: &Workspace) -> Result<Self> {
        let declined: Vec<String> = workspace.queue.note(DECLINED)?.unwrap_or_default();
        let mut earlier = Self {
            signatures: declined.iter().map(|text| Signature::parse(text)).collect(),
            evidence: HashSet::new(),
        };
        for proposal in
            workspace.matching(&Filter { channel: Some(Channel::Improve), ..Filter::default() })?
        {
            earlier.signatures.extend(proposal.run.as_deref().map(Signature::parse));
            let history = workspace.queue.history(proposal.id)?;
            let items = history.submitted().into_iter().flat_map(|(_, submission)| &submission.evidence);
            earlier.evidence.extend(items.map(|item| (item.clone(), proposal.generator.clone())));
        }
        Ok(earlier)
    }

    /// A group changes as logs are added, so one that is only like an earlier one is a repeat too.
    pub fn has(&self, candidate: &Candidate) -> bool {
        let is_spent =
            |item: &&String| self.evidence.contains(&((*item).clone(), candidate.generator.to_owned()));
        candidate.evidence.iter().filter(is_spent).count() >= 2
            || self.signatures.iter().any(|signature| signature.is_like(&candidate.signature))
    }

    pub fn add(&mut self, candidate: &Candidate) {
        self.signatures.push(candidate.signature.clone());
    }

    pub fn decline(workspace: &Workspace, candidate: &Candidate) -> Result<()> {
        workspace.queue.write(|| {
            let mut declined: Vec<String> = workspace.queue.note(DECLINED)?.unwrap_or_default();
            declined.push(candidate.signature.text());
            workspace.queue.set_note(DECLINED, &&declined[declined.len().saturating_sub(MOST_DECLINED)..])
        })
    }
}
