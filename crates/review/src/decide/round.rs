//! The order in which a person reviews the queue: best first, and related proposals together.

use std::collections::{HashMap, HashSet, VecDeque};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use uuid::Uuid;

use renga_core::Reader;
use renga_core::change::diff;
use renga_core::error::Result;
use renga_core::proposal::assess::proposed_change;
use renga_core::proposal::listing::{Sort, list_proposals};
use renga_core::queue::{Filter, Proposal, Status};

/// The share of their changed words that two proposals must have in common to be alike.
const ALIKE: f64 = 0.6;

/// A pass through the queue.
pub struct Round {
    /// Best first.
    waiting: VecDeque<Proposal>,
    /// The rest of the current group, which comes before anything else.
    group: VecDeque<Proposal>,
    words: Words,
}

/// The words that each proposal adds or removes, worked out once.
#[derive(Default)]
struct Words(HashMap<Uuid, HashSet<u64>>);

impl Words {
    /// Whether two proposals change mostly the same words. Proposals on different assets are
    /// compared only if both create an asset of the same type.
    fn are_alike(&mut self, reader: &Reader, a: &Proposal, b: &Proposal) -> bool {
        let is_comparable =
            a.asset == b.asset || (a.creates && b.creates && a.asset.kind() == b.asset.kind());
        if a.id == b.id || !is_comparable {
            return false;
        }
        for proposal in [a, b] {
            self.0.entry(proposal.id).or_insert_with(|| changed_words(reader, proposal).unwrap_or_default());
        }
        let (a, b) = (&self.0[&a.id], &self.0[&b.id]);
        let shared = a.intersection(b).count();
        shared > 0 && shared as f64 >= ALIKE * (a.len() + b.len() - shared) as f64
    }
}

fn changed_words(reader: &Reader, proposal: &Proposal) -> Result<HashSet<u64>> {
    let change = proposed_change(reader, proposal, &reader.queue.history(proposal.id)?)?;
    let text = diff::changed_text(&change).to_lowercase();
    let hasher = BuildHasherDefault::<DefaultHasher>::default();
    let words = diff::split_words(&text).into_iter().filter(|word| word.starts_with(char::is_alphanumeric));
    Ok(words.map(|word| hasher.hash_one(word)).collect())
}

impl Round {
    pub fn new(reader: &Reader, filter: &Filter) -> Result<Self> {
        let mut proposals = list_proposals(reader, filter, Sort::Confidence, None)?.proposals;
        // Blocked proposals need an edit, so they come after those that one key can decide.
        proposals.sort_by_key(renga_core::proposal::listing::Listed::is_blocked);
        let waiting = proposals.into_iter().map(|listed| listed.proposal).collect();
        Ok(Self { waiting, group: VecDeque::new(), words: Words::default() })
    }

    pub fn remaining(&self) -> usize {
        self.waiting.len() + self.group.len()
    }

    /// The next proposal that is still pending.
    pub fn next(&mut self, reader: &Reader) -> Result<Option<Proposal>> {
        loop {
            let next = match self.group.pop_front() {
                Some(next) => next,
                None => match self.waiting.pop_front() {
                    Some(best) => best,
                    None => return Ok(None),
                },
            };
            let (mut alike, mut same_asset) = (Vec::new(), Vec::new());
            for list in [&mut self.group, &mut self.waiting] {
                list.retain(|other| {
                    let is_alike = self.words.are_alike(reader, &next, other);
                    let is_related = is_alike || other.asset == next.asset;
                    if is_alike {
                        alike.push(other.clone());
                    } else if is_related {
                        same_asset.push(other.clone());
                    }
                    !is_related
                });
            }
            alike.into_iter().chain(same_asset).rev().for_each(|related| self.group.push_front(related));
            let current = reader.queue.proposal(next.id)?;
            if current.status == Status::Pending {
                return Ok(Some(current));
            }
        }
    }

    /// Makes `proposal` the next one.
    pub fn put_back(&mut self, proposal: Proposal) {
        self.group.push_front(proposal);
    }

    /// Looks at the rest of the current group, and returns the proposals that are like `proposal`
    /// and how many are on its asset.
    pub fn related(&mut self, reader: &Reader, proposal: &Proposal) -> (Vec<Proposal>, usize) {
        let alike = self
            .group
            .iter()
            .filter(|other| self.words.are_alike(reader, proposal, other))
            .cloned()
            .collect();
        (alike, self.group.iter().filter(|other| other.asset == proposal.asset).count())
    }
}

/// Of the newest pending proposals on its asset, those that say nearly what `proposal` says.
pub fn near_duplicates(reader: &Reader, proposal: &Proposal) -> Result<Vec<Proposal>> {
    const MOST_COMPARED: usize = 20;
    let others = reader.queue.proposals(&Filter::on(&proposal.asset).only(Status::Pending))?;
    let mut words = Words::default();
    Ok(others
        .into_iter()
        .rev()
        .take(MOST_COMPARED)
        .filter(|other| words.are_alike(reader, proposal, other))
        .collect())
}
