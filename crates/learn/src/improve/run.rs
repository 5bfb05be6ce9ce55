//! One run: read the logs, and queue the best proposals that the generators make from them.

use std::path::PathBuf;

use serde::Serialize;

use renga_core::Proposer;
use renga_core::error::{Code, Error, Result};
use renga_core::live::names::is_live;
use renga_core::own_names::own_glossary;
use renga_core::progress::Amount;
use renga_core::proposal::listing::{Listed, pending_count};
use renga_core::propose::Draft;
use renga_core::propose::submit::submit;
use renga_core::queue::{Channel, RunTag};
use renga_core::settings::{POLICY_FILE, Profile, matches_any};
use renga_core::text::one_line;
use renga_search::meaning::Meanings;

use super::candidate::{Candidate, Composed, DISTILL, Earlier, Judged, Material, REFLECT};
use super::writer::ProposalWriter;
use super::{distill, lessons, reflect, tasks};
use crate::language_model::{LanguageModel, Prompt};
use crate::usage::ingest::{self, ingest_into, open_logs};
use crate::usage::keep::{Ingested, VECTORS_FILE};
use crate::usage::scope::Scope;

#[derive(Default)]
pub struct ImproveOptions<'a> {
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

pub fn improve(proposer: &Proposer, request: &ImproveOptions) -> Result<Improved> {
    let default = Profile::default();
    let profile = request.profile.map_or(Ok(&default), |name| proposer.policy.profile(name))?;
    let generators = generators(request, profile)?;
    let as_asset = |path: &PathBuf| {
        path.to_str()?.parse().ok().filter(|asset| !path.exists() || is_live(proposer, asset))
    };
    if let Some(asset) = request.paths.iter().find_map(as_asset) {
        let hint = format!(
            "To keep to some assets, name them as `refs` of a profile in {POLICY_FILE}, and pass --profile."
        );
        return Err(Error::usage(format!("{asset} is an asset, and improve takes logs"), hint));
    }
    // Held to the end, so that a second run waits and then sees what this one proposed.
    let stores = open_logs(proposer)?;
    let ingested = ingest_into(
        proposer,
        &stores,
        &ingest::IngestOptions { paths: request.paths.clone(), ..Default::default() },
    )?;
    let mut improved = Improved { ingested, ..Improved::default() };
    let room = proposer.policy.check.max_pending.saturating_sub(pending_count(proposer)?);
    let limit = request.limit.unwrap_or(proposer.policy.improve.max_proposals_per_run);
    if room > 0 {
        let (mut glossary, scope) = (own_glossary(proposer)?, Scope::of(&proposer.stash, &request.paths)?);
        let tasks = proposer.progress.during("Finding tasks", Amount::Unknown, || {
            tasks::read(&stores.excerpts, &scope, &mut glossary)
        })?;
        let meanings = Meanings::open(
            proposer.env(),
            &proposer.stash.state_dir().join(VECTORS_FILE),
            proposer.progress,
        )?;
        let material =
            Material { tasks, recurring: proposer.policy.improve.min_conversations.get(), meanings };
        let mut candidates = Vec::new();
        if generators.contains(&DISTILL) {
            candidates
                .extend(distill::candidates(&material)?.into_iter().chain(lessons::candidates(&material)?));
        }
        if generators.contains(&REFLECT) {
            candidates.extend(reflect::candidates(proposer, &material)?);
        }
        candidates.sort_by(|a, b| b.support.confidence().total_cmp(&a.support.confidence()));
        let anonymiser = glossary.finish();
        let writer = ProposalWriter::new(
            proposer,
            &anonymiser,
            request.model,
            request.model_calls.unwrap_or(proposer.policy.improve.max_model_calls),
        );
        propose_best(
            proposer,
            &candidates,
            &writer,
            (request.profile, profile),
            limit.min(room),
            &mut improved,
        )?;
        improved.tasks = material.tasks.len();
        improved.errors.extend(writer.errors.take());
        improved.prompts = if proposer.is_dry_run() { writer.prompts.take() } else { Vec::new() };
    }
    improved.held_back = room == 0 || (room < limit && improved.left_out.over_limit > 0);
    improved.model_calls = request.model.map_or(0, LanguageModel::calls);
    Ok(improved)
}

fn propose_best(
    proposer: &Proposer,
    candidates: &[Candidate],
    writer: &ProposalWriter,
    (profile_name, profile): (Option<&str>, &Profile),
    most: usize,
    improved: &mut Improved,
) -> Result<()> {
    let mut earlier = Earlier::read(proposer)?;
    let Improved { proposals, left_out, errors, .. } = improved;
    for candidate in candidates {
        if earlier.has(candidate) {
            left_out.proposed_before += 1;
            continue;
        }
        if proposals.len() >= most {
            left_out.over_limit += 1;
            continue;
        }
        match (candidate.write)(writer)? {
            Judged::Covered => left_out.already_live += 1,
            Judged::NeedsModel => left_out.needs_model += 1,
            Judged::Declined => {
                Earlier::decline(proposer, candidate)?;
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
                    run: Some(RunTag::Signature(candidate.signature.clone())),
                    ..Draft::new(asset, content, candidate.generator, Channel::Improve)
                };
                match submit(proposer, &draft) {
                    Ok(submitted) if submitted.duplicate => left_out.proposed_before += 1,
                    Ok(submitted) => proposals.push(submitted.proposal),
                    Err(error) if matches!(error.code, Code::InvalidProposal | Code::LimitExceeded) => {
                        Earlier::decline(proposer, candidate)?;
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

fn generators(request: &ImproveOptions, profile: &Profile) -> Result<Vec<&'static str>> {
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
