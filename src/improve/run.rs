//! One run: ingest, generate, expire, and apply the profile's rule.

use std::path::PathBuf;

use serde::Serialize;

use super::candidate::{Candidate, Composed, Earlier, Judged};
use super::scribe::Scribe;
use super::tasks::{self, Task};
use super::{distill, lessons, reflect};
use crate::base::error::{Code, Error, Result};
use crate::base::progress::Amount;
use crate::base::text::one_line;
use crate::config::{POLICY_FILE, Profile, matches_any};
use crate::model::language::{LanguageModel, Prompt};
use crate::queue::{Channel, Filter};
use crate::review::{Draft, Listed, Workspace};
use crate::search::meaning::Meanings;
use crate::usage::ingest::{self, Ingested, VECTORS_FILE};
use crate::usage::scope::Scope;

pub const DISTILL: &str = "distill";
pub const REFLECT: &str = "reflect";

#[derive(Default)]
pub struct Request<'a> {
    /// Logs to read, in place of the usual folders.
    pub paths: Vec<PathBuf>,
    pub profile: Option<&'a str>,
    /// With none, the profile's, or else both.
    pub generators: Vec<String>,
    /// In place of the policy's.
    pub limit: Option<usize>,
    pub model_calls: Option<usize>,
    pub model: Option<&'a LanguageModel>,
}

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Improved {
    pub proposals: Vec<Listed>,
    pub ingested: Ingested,
    pub tasks: usize,
    pub left_out: LeftOut,
    /// The queue is at its limit.
    pub held_back: bool,
    pub expired: usize,
    pub model_calls: usize,
    /// In a dry run, what a real one would send to the model.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub prompts: Vec<Prompt>,
    pub errors: Vec<Error>,
}

/// How many candidates made no proposal, by the reason.
#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct LeftOut {
    pub proposed_before: usize,
    pub already_live: usize,
    pub not_worth_keeping: usize,
    pub needs_model: usize,
    pub outside_profile: usize,
    pub over_limit: usize,
}

/// What the generators work from.
pub(super) struct Material {
    pub tasks: Vec<Task>,
    /// In how many separate conversations something must be seen.
    pub recurring: usize,
    pub meanings: Option<Meanings<'static>>,
}

impl Workspace {
    pub fn improve(&self, request: &Request) -> Result<Improved> {
        let default = Profile::default();
        let profile = request.profile.map_or(Ok(&default), |name| self.policy.profile(name))?;
        let generators = generators(request, profile)?;
        let as_asset = |path: &PathBuf| {
            path.to_str()?.parse().ok().filter(|asset| !path.exists() || self.is_live(asset))
        };
        if let Some(asset) = request.paths.iter().find_map(as_asset) {
            let hint = format!(
                "To keep to some assets, name them as `refs` of a profile in {POLICY_FILE}, and pass --profile."
            );
            return Err(Error::usage(format!("{asset} is an asset, and improve takes logs"), hint));
        }
        // Held to the end, so that a second run waits and then sees what this one proposed.
        let stores = self.open_logs()?;
        let ingested = self
            .ingest_into(&stores, &ingest::Request { paths: request.paths.clone(), ..Default::default() })?;
        let mut improved = Improved { ingested, expired: self.expire()?.len(), ..Improved::default() };
        let room = self.policy.check.max_pending.saturating_sub(self.pending_count()?);
        let limit = request.limit.unwrap_or(self.policy.improve.max_proposals_per_run);
        if room > 0 {
            let (mut glossary, scope) = (self.glossary()?, Scope::of(&self.stash, &request.paths)?);
            let tasks = self.progress.during("Finding tasks", Amount::Unknown, || {
                tasks::read(&stores.excerpts, &scope, &mut glossary)
            })?;
            let meanings = Meanings::open(&self.stash.state_dir().join(VECTORS_FILE), self.progress)?;
            let material =
                Material { tasks, recurring: self.policy.improve.min_conversations.get(), meanings };
            let mut candidates = Vec::new();
            if generators.contains(&DISTILL) {
                candidates.extend(
                    distill::candidates(&material)?.into_iter().chain(lessons::candidates(&material)?),
                );
            }
            if generators.contains(&REFLECT) {
                candidates.extend(reflect::candidates(self, &material)?);
            }
            candidates.sort_by(|a, b| b.support.confidence().total_cmp(&a.support.confidence()));
            let anonymiser = glossary.finish();
            let scribe = Scribe::new(
                self,
                &anonymiser,
                request.model,
                request.model_calls.unwrap_or(self.policy.improve.max_model_calls),
            );
            self.propose_best(
                &candidates,
                &scribe,
                (request.profile, profile),
                limit.min(room),
                &mut improved,
            )?;
            improved.tasks = material.tasks.len();
            improved.errors.extend(scribe.errors.take());
            improved.prompts = if self.is_dry_run() { scribe.prompts.take() } else { Vec::new() };
        }
        improved.held_back = room == 0 || (room < limit && improved.left_out.over_limit > 0);
        improved.model_calls = request.model.map_or(0, LanguageModel::calls);
        // What an interrupted run queued, or a cap held back, gets its turn too.
        if profile.auto_accept.is_some() {
            self.drain(&Filter { channel: Some(Channel::Improve), ..Filter::pending() }, None)?;
            improved.proposals = improved
                .proposals
                .iter()
                .map(|listed| self.listed(listed.proposal.id))
                .collect::<Result<_>>()?;
        }
        Ok(improved)
    }

    fn propose_best(
        &self,
        candidates: &[Candidate],
        scribe: &Scribe,
        (profile_name, profile): (Option<&str>, &Profile),
        most: usize,
        improved: &mut Improved,
    ) -> Result<()> {
        let mut earlier = Earlier::read(self)?;
        let Improved { proposals, left_out, errors, .. } = improved;
        for candidate in candidates {
            if earlier.has(candidate) || proposals.len() >= most {
                *if earlier.has(candidate) {
                    &mut left_out.proposed_before
                } else {
                    &mut left_out.over_limit
                } += 1;
                continue;
            }
            match (candidate.write)(scribe)? {
                Judged::Covered => left_out.already_live += 1,
                Judged::NeedsModel => left_out.needs_model += 1,
                Judged::Declined => {
                    Earlier::decline(self, candidate)?;
                    left_out.not_worth_keeping += 1;
                }
                Judged::Propose(written) if !matches_any(&profile.refs, &written.asset) => {
                    left_out.outside_profile += 1
                }
                Judged::Propose(Composed { asset, content, base }) => {
                    let draft = Draft {
                        base,
                        confidence: Some(candidate.support.confidence()),
                        reason: Some(candidate.reason.clone()),
                        evidence: candidate.evidence.clone(),
                        profile: profile_name.map(str::to_owned),
                        // Stored in one step with the proposal, so an interrupted run repeats nothing.
                        run: Some(candidate.signature.text()),
                        ..Draft::new(asset, content, candidate.generator, Channel::Improve)
                    };
                    match self.submit(&draft) {
                        Ok(submitted) if submitted.duplicate => left_out.proposed_before += 1,
                        Ok(submitted) => proposals.push(submitted.proposal),
                        Err(error) if matches!(error.code, Code::InvalidProposal | Code::LimitExceeded) => {
                            Earlier::decline(self, candidate)?;
                            errors.push(error);
                        }
                        Err(error) => return Err(error),
                    }
                    earlier.add(candidate);
                }
            }
        }
        Ok(())
    }
}

fn generators(request: &Request, profile: &Profile) -> Result<Vec<&'static str>> {
    let named = if request.generators.is_empty() { &profile.generators } else { &request.generators };
    let known = |name: &String| {
        [DISTILL, REFLECT].into_iter().find(|known| known == name).ok_or_else(|| {
            Error::usage(
                format!("there is no generator `{}`", one_line(name)),
                format!("Name {DISTILL} or {REFLECT}, with --generator or in {POLICY_FILE}."),
            )
        })
    };
    if named.is_empty() { Ok(vec![DISTILL, REFLECT]) } else { named.iter().map(known).collect() }
}
