//! From what went wrong after a skill was used, or a recipe tried, to candidates for mending it.

use std::collections::{BTreeMap, HashMap};

use renga_core::Reader;
use renga_core::asset::{AssetRef, marker};
use renga_core::error::Result;
use renga_core::live::show::show_asset;
use renga_core::queue::{Evidence, LogPointer, Signature};
use renga_core::stash::scan;
use renga_core::text::count;

use super::candidate::{self, Candidate, Material, REFLECT, Support};
use super::coverage;
use super::failed_step::{FailedStep, failed_steps};
use super::mend::{mend_recipe, mend_skill};
use super::tasks::{Task, occasions};
use crate::recipe::live::{Known, all_recipes};
use crate::recipe::record::Trial;

pub fn candidates<'a>(reader: &Reader, material: &'a Material) -> Result<Vec<Candidate<'a>>> {
    let skills = scan::skills(&reader.stash)?.into_iter();
    let skills: HashMap<String, AssetRef> =
        skills.map(|asset| (marker::id_of(asset.name()), asset)).collect();
    let mut uses: BTreeMap<&AssetRef, Vec<(&Task, usize)>> = BTreeMap::new();
    for task in &material.tasks {
        task.skills
            .iter()
            .filter_map(|(at, id)| Some((skills.get(id)?, *at)))
            .for_each(|(asset, at)| uses.entry(asset).or_default().push((task, at)));
    }
    let mut candidates = Vec::new();
    for (asset, uses) in uses {
        let Ok(live) = show_asset(reader, asset, None) else { continue };
        let mut groups: BTreeMap<Vec<String>, Vec<(&Task, LogPointer, FailedStep)>> = BTreeMap::new();
        for &(task, from) in &uses {
            // A failure is the skill's only if the skill gives that step.
            let its_own = failed_steps(task, from).into_iter().filter(|(_, failed_step)| {
                failed_step.failed().is_none_or(|step| coverage::mentions(&live.content, step))
            });
            its_own.for_each(|(pointer, failed_step)| {
                groups.entry(failed_step.features()).or_default().push((task, pointer, failed_step))
            });
        }
        let all = occasions(uses.iter().map(|(task, _)| *task));
        for (features, group) in groups.into_iter().filter(|(features, _)| !features.is_empty()) {
            let (times, failed_step, asset) =
                (occasions(group.iter().map(|(task, ..)| *task)), group[0].2, asset.clone());
            let what = if failed_step.failed().is_some() {
                "One of its steps failed"
            } else {
                "A person corrected the agent"
            };
            candidates.push(Candidate {
                generator: REFLECT,
                signature: Signature::of(asset.as_str(), features),
                evidence: candidate::evidence(group.iter().map(|(_, pointer, _)| *pointer)),
                support: Support {
                    occasions: times,
                    consistency: times as f64 / all as f64,
                    success: if matches!(failed_step, FailedStep::Failed(_)) { 0.5 } else { 1.0 },
                },
                reason: format!(
                    "{what} in {times} of the {} that used this skill.",
                    count(all, "conversation")
                ),
                write: Box::new(move |writer| {
                    mend_skill(writer, &show_asset(writer.reader, &asset, None)?, failed_step)
                }),
            });
        }
    }
    candidates.extend(all_recipes(reader)?.into_iter().filter_map(of_failed_trial));
    Ok(candidates)
}

fn of_failed_trial<'a>(known: Known) -> Option<Candidate<'a>> {
    let trial = known.open_failure().filter(|_| known.usable().is_ok())?.clone();
    let failure = trial.failure.as_ref()?;
    let runs: Vec<&Trial> =
        known.record.trials.iter().filter(|other| other.content == trial.content).collect();
    let alike = runs
        .iter()
        .filter(|other| other.failure.as_ref().is_some_and(|other| other.step == failure.step))
        .count();
    Some(Candidate {
        generator: REFLECT,
        signature: Signature::of(
            known.asset.as_str(),
            [format!("version {} step {}", trial.version, failure.step)],
        ),
        evidence: vec![Evidence::Note(format!("Trial {} failed {failure}", trial.id))],
        support: Support { occasions: alike, consistency: alike as f64 / runs.len() as f64, success: 0.5 },
        reason: format!(
            "Step {} failed in {alike} of this recipe's {}.",
            failure.step,
            count(runs.len(), "trial")
        ),
        write: Box::new(move |writer| mend_recipe(writer, &known, &trial)),
    })
}
