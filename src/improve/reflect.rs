//! From what went wrong after a skill was used to the smallest edit of that skill.

use std::collections::{BTreeMap, HashMap};

use similar::{Algorithm, DiffOp, capture_diff_slices};

use super::candidate::{self, Candidate, Signature, Support, Verdict, Written};
use super::evidence::Pointer;
use super::run::{Material, REFLECT};
use super::steps::Step;
use super::tasks::{Task, occasions};
use super::writer::Writer;
use super::{coverage, speech};
use crate::asset::AssetRef;
use crate::asset::recipe::{RECIPE_FILE, Recipe};
use crate::base::error::Result;
use crate::base::text::{self, count};
use crate::change::endings;
use crate::generate::revision::{self, Revision};
use crate::logs::marker;
use crate::recipe::live::Known;
use crate::recipe::record::Trial;
use crate::recipe::remember::next_version;
use crate::review::assets::Shown;
use crate::review::{Content, Workspace};
use crate::source::scan;

#[derive(Clone, Copy)]
enum Trouble<'a> {
    /// A step failed, and one much like it worked.
    Replaced {
        failed: &'a Step,
        worked: &'a Step,
    },
    /// A step failed, and worked once another had been run.
    Needed {
        failed: &'a Step,
        first: &'a Step,
    },
    Failed(&'a Step),
    Corrected(&'a str),
}

impl Trouble<'_> {
    /// The same for the same trouble on another day.
    fn features(&self) -> Vec<String> {
        match self {
            Self::Replaced { failed, worked } => {
                let new = worked.words.iter().filter(|word| !failed.words.contains(word));
                vec![format!("{} to {}", failed.head, new.cloned().collect::<Vec<_>>().join(" "))]
            }
            Self::Needed { failed, first } => vec![format!("{} after {}", failed.head, first.head)],
            Self::Failed(step) => vec![step.head.clone()],
            Self::Corrected(said) => speech::topic(said)
                .iter()
                .flat_map(|word| speech::stems(word))
                .collect::<std::collections::BTreeSet<_>>()
                .into_iter()
                .collect(),
        }
    }

    fn failed(&self) -> Option<&Step> {
        match self {
            Self::Replaced { failed, .. } | Self::Needed { failed, .. } | Self::Failed(failed) => {
                Some(failed)
            }
            Self::Corrected(_) => None,
        }
    }
}

pub fn candidates<'a>(workspace: &Workspace, material: &'a Material) -> Result<Vec<Candidate<'a>>> {
    let skills = scan::assets(workspace.stash.root())?.into_iter().filter(AssetRef::is_skill);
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
        let Ok(live) = workspace.show(asset, None) else { continue };
        let mut groups: BTreeMap<Vec<String>, Vec<(&Task, Pointer, Trouble)>> = BTreeMap::new();
        for &(task, from) in &uses {
            // A failure is the skill's only if the skill gives that step.
            let its_own = troubles(task, from).into_iter().filter(|(_, trouble)| {
                trouble.failed().is_none_or(|step| coverage::mentions(&live.content, step))
            });
            its_own.for_each(|(pointer, trouble)| {
                groups.entry(trouble.features()).or_default().push((task, pointer, trouble))
            });
        }
        let all = occasions(uses.iter().map(|(task, _)| *task));
        for (features, group) in groups.into_iter().filter(|(features, _)| !features.is_empty()) {
            let (times, trouble, asset) =
                (occasions(group.iter().map(|(task, ..)| *task)), group[0].2, asset.clone());
            let what = if trouble.failed().is_some() {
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
                    success: if matches!(trouble, Trouble::Failed(_)) { 0.5 } else { 1.0 },
                },
                reason: format!(
                    "{what} in {times} of the {} that used this skill.",
                    count(all, "conversation")
                ),
                write: Box::new(move |writer| {
                    mend_skill(writer, &writer.workspace.show(&asset, None)?, trouble)
                }),
            });
        }
    }
    candidates.extend(workspace.recipes()?.into_iter().filter_map(of_failed_trial));
    Ok(candidates)
}

/// What went wrong from the step `from` on.
fn troubles(task: &Task, from: usize) -> Vec<(Pointer, Trouble<'_>)> {
    let steps = &task.steps[from..];
    let judge = |at: usize| {
        let (failed, later) = (&steps[at], &steps[at + 1..]);
        let is_alike = |step: &Step| {
            step.head == failed.head
                || 2 * step.words.iter().filter(|word| failed.words.contains(word)).count()
                    >= failed.words.len().max(step.words.len())
        };
        let Some(place) = later.iter().position(|step| step.has_worked && is_alike(step)) else {
            return Some(Trouble::Failed(failed));
        };
        let worked = &later[place];
        match later[..place].iter().rfind(|step| step.has_worked && !step.only_looks) {
            // The agent mended its own work, which is no fault of the skill's.
            _ if worked.edits_before > failed.edits_before => None,
            _ if worked.words != failed.words => Some(Trouble::Replaced { failed, worked })
                .filter(|_| !worked.is_suspect() && !worked.follows_fetch),
            first => first
                .filter(|first| !first.is_suspect() && !first.follows_fetch)
                .map(|first| Trouble::Needed { failed, first }),
        }
    };
    let failures = (0..steps.len())
        .filter(|&at| !steps[at].has_worked)
        .filter_map(judge)
        .map(|trouble| (task.pointer, trouble));
    let corrections = task
        .corrections
        .iter()
        .filter(|(at, _)| *at >= from)
        .map(|(_, said)| (said.pointer, Trouble::Corrected(&said.text)));
    failures.chain(corrections).collect()
}

fn mend_skill(writer: &Writer, live: &Shown, trouble: Trouble) -> Result<Verdict> {
    let mut pass = writer.anonymiser.pass();
    let mut code = |step: &Step| format!("`{}`", pass.text(&step.line()));
    let (account, note) = match trouble {
        Trouble::Replaced { failed, worked } => {
            let (failed, worked) = (code(failed), code(worked));
            (
                format!("{failed} failed, and {worked} worked."),
                Some(format!("If {failed} fails, use {worked}.")),
            )
        }
        Trouble::Needed { failed, first } => {
            let (failed, first) = (code(failed), code(first));
            (
                format!("{failed} failed until {first} had been run."),
                Some(format!("Run {first} before {failed}.")),
            )
        }
        Trouble::Failed(failed) => (format!("{} failed, and nothing like it worked.", code(failed)), None),
        Trouble::Corrected(said) => {
            let said = pass.speech(said);
            (
                format!("The person corrected the agent: {said}"),
                speech::rule_of(&[said]).filter(|rule| speech::topic(rule).len() >= 2),
            )
        }
    };
    let is_covered = match trouble {
        Trouble::Replaced { worked, .. } => live.content.contains(&worked.line()),
        Trouble::Needed { first, .. } => coverage::mentions(&live.content, first),
        _ => note.as_ref().is_some_and(|note| coverage::states(&live.content, note)),
    };
    if is_covered {
        return Ok(Verdict::Covered);
    }
    let exact = match trouble {
        Trouble::Replaced { failed, worked } => {
            with_words_replaced(live, failed, worked, |text| pass.text(text))
        }
        _ => None,
    };
    let by_model = if exact.is_none() { revise(writer, live, &account, Ok)? } else { None };
    let bytes = match (exact, by_model, note) {
        (Some(bytes), ..) | (_, Some(Some(bytes)), _) => bytes,
        (_, Some(None), _) => return Ok(Verdict::Declined),
        (_, None, Some(note)) => endings::with_paragraph(&live.file, &note).bytes.to_vec(),
        (_, None, None) => return Ok(Verdict::NeedsModel),
    };
    Ok(Verdict::Propose(Written {
        asset: live.asset.clone(),
        content: Content::main_file(bytes),
        base: Some(live.revision.to_string()),
    }))
}

/// The skill with the words that differ between the two steps changed, in the one line that gives the
/// failed step. The word before them is the anchor.
fn with_words_replaced(
    live: &Shown,
    failed: &Step,
    worked: &Step,
    mut anonymise: impl FnMut(&str) -> String,
) -> Option<Vec<u8>> {
    let changes = capture_diff_slices(Algorithm::Myers, &failed.words, &worked.words);
    let mut changes = changes.iter().filter(|change| !matches!(change, DiffOp::Equal { .. }));
    let (first, last) = (changes.clone().next()?, changes.next_back()?);
    let anchor = usize::from(first.old_range().start > 0);
    let old = failed.words[first.old_range().start - anchor..last.old_range().end].join(" ");
    let new = worked.words[first.new_range().start - anchor..last.new_range().end].join(" ");
    let mut lines = live
        .content
        .split_inclusive('\n')
        .filter(|line| coverage::mentions(line, failed) && line.matches(&old).count() == 1);
    let line = lines.next().filter(|line| {
        lines.next().is_none() && !old.is_empty() && (old.contains(&new) || !line.contains(&new))
    })?;
    (anonymise(&new) == new).then(|| live.content.replacen(line, &line.replace(&old, &new), 1).into_bytes())
}

/// `None` if no model answered, and `Some(None)` if it would change nothing.
fn revise<R>(
    writer: &Writer,
    live: &Shown,
    account: &str,
    check: impl Fn(Vec<u8>) -> Result<R>,
) -> Result<Option<Option<R>>> {
    let job = format!(
        "An agent followed this file, and something went wrong. Revise it so that this does not happen again, or give no edits if the file is not at fault. {}",
        revision::GUIDANCE
    );
    let material =
        format!("<file>\n{}\n</file>\n\nWhat happened: {account}\n", text::clip(&live.content, 20_000));
    writer.ask(&job, &material, Revision::schema(0), |answer: Revision| {
        (!answer.edits.is_empty()).then(|| check(answer.apply(live)?)).transpose()
    })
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
        evidence: vec![format!("Trial {} failed {failure}", trial.id)],
        support: Support { occasions: alike, consistency: alike as f64 / runs.len() as f64, success: 0.5 },
        reason: format!(
            "Step {} failed in {alike} of this recipe's {}.",
            failure.step,
            count(runs.len(), "trial")
        ),
        write: Box::new(move |writer| mend_recipe(writer, &known, &trial)),
    })
}

/// A model may mend the recipe, as its next version. With none, its page gets a warning.
fn mend_recipe(writer: &Writer, known: &Known, trial: &Trial) -> Result<Verdict> {
    let (asset, Some(failure)) = (known.asset.clone(), &trial.failure) else { return Ok(Verdict::Covered) };
    let source = writer.workspace.show(&asset, Some(RECIPE_FILE))?;
    let account = format!("With the inputs {:?}, it failed {failure}", trial.inputs);
    let content = match revise(writer, &source, &account, |yaml| {
        Ok(next_version(known, &Recipe::parse(&yaml)?, &yaml))
    })? {
        Some(Some(files)) => Content::whole(files),
        Some(None) => return Ok(Verdict::Declined),
        None => {
            let page = writer.workspace.show(&asset, None)?.file;
            let note = format!(
                "Step {} of version {} has failed in a trial. Check its result before you go on.",
                failure.step, trial.version
            );
            Content::main_file(&*endings::with_paragraph(&page, &note).bytes)
        }
    };
    Ok(Verdict::Propose(Written { asset, content, base: None }))
}
