//! Something that may be worth a proposal, how sure the evidence makes it, and whether it is new.

use std::collections::HashSet;

use renga_core::Reader;
use renga_core::asset::AssetRef;
use renga_core::error::Result;
use renga_core::proposal::listing::matching_proposals;
use renga_core::propose::Content;
use renga_core::queue::{Channel, Evidence, Filter, Generator, LogPointer, RunTag, Signature};
use renga_search::meaning::Meanings;

use super::tasks::Task;
use super::writer::ProposalWriter;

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

type Write<'a> = dyn Fn(&ProposalWriter) -> Result<Judged> + 'a;

pub struct Candidate<'a> {
    pub generator: &'static str,
    pub signature: Signature,
    pub evidence: Vec<Evidence>,
    pub support: Support,
    pub reason: String,
    /// Writing may cost a model's call, so it waits until the candidate is known to be wanted.
    pub write: Box<Write<'a>>,
}

/// Those from strangers' logs come first, so that one is always among those kept.
pub fn evidence(pointers: impl IntoIterator<Item = LogPointer>) -> Vec<Evidence> {
    let mut pointers = Vec::from_iter(pointers);
    pointers.sort_by_key(|pointer| std::cmp::Reverse(pointer.origin));
    pointers.iter().take(MOST_EVIDENCE).copied().map(Evidence::Log).collect()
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

/// What earlier runs have put forward, whatever became of it.
pub struct Earlier {
    signatures: Vec<Signature>,
    /// Each piece of evidence that a proposal has, with its generator.
    evidence: HashSet<(Evidence, Generator)>,
}

impl Earlier {
    pub fn read(reader: &Reader) -> Result<Self> {
        let declined: Vec<RunTag> = reader.queue.note(DECLINED)?.unwrap_or_default();
        let mut earlier = Self {
            signatures: declined.into_iter().filter_map(RunTag::into_signature).collect(),
            evidence: HashSet::new(),
        };
        for proposal in
            matching_proposals(reader, &Filter { channel: Some(Channel::Improve), ..Filter::default() })?
        {
            earlier.signatures.extend(proposal.run.and_then(RunTag::into_signature));
            let history = reader.queue.history(proposal.id)?;
            let items = history.submitted().into_iter().flat_map(|(_, submission)| &submission.evidence);
            earlier.evidence.extend(items.map(|item| (item.clone(), proposal.generator.clone())));
        }
        Ok(earlier)
    }

    /// A group changes as logs are added, so one that is only like an earlier one is a repeat too.
    pub fn has(&self, candidate: &Candidate) -> bool {
        let is_spent =
            |item: &&Evidence| self.evidence.contains(&((*item).clone(), candidate.generator.into()));
        candidate.evidence.iter().filter(is_spent).count() >= 2
            || self.signatures.iter().any(|signature| signature.is_like(&candidate.signature))
    }

    pub fn add(&mut self, candidate: &Candidate) {
        self.signatures.push(candidate.signature.clone());
    }

    pub(crate) fn decline(reader: &Reader, candidate: &Candidate) -> Result<()> {
        reader.queue.write(|| {
            let mut declined: Vec<RunTag> = reader.queue.note(DECLINED)?.unwrap_or_default();
            declined.push(RunTag::Signature(candidate.signature.clone()));
            reader.queue.set_note(DECLINED, &&declined[declined.len().saturating_sub(MOST_DECLINED)..])
        })
    }
}

pub(crate) const DISTILL: &str = "distill";

pub(crate) const REFLECT: &str = "reflect";

/// What the generators work from.
pub struct Material {
    pub tasks: Vec<Task>,
    /// In how many separate conversations something must be seen.
    pub recurring: usize,
    pub meanings: Option<Meanings<'static>>,
}
