//! The smallest edit of a skill or a recipe that answers what went wrong.

use similar::{Algorithm, DiffOp, capture_diff_slices};

use renga_core::asset::recipe::{RECIPE_FILE, Recipe};
use renga_core::change::endings;
use renga_core::error::Result;
use renga_core::live::show::{Shown, show_asset};
use renga_core::propose::Content;
use renga_core::text;

use super::candidate::{Composed, Judged};
use super::failed_step::FailedStep;
use super::steps::Step;
use super::writer::ProposalWriter;
use super::{coverage, speech};
use crate::generate::amendment::{self, Amendment};
use crate::recipe::live::Known;
use crate::recipe::record::Trial;
use crate::recipe::remember::next_version;

pub(crate) fn mend_skill(writer: &ProposalWriter, live: &Shown, failed_step: FailedStep) -> Result<Judged> {
    let mut pass = writer.anonymiser.pass();
    let mut code = |step: &Step| format!("`{}`", pass.text(&step.line()));
    let (account, note) = match failed_step {
        FailedStep::Replaced { failed, worked } => {
            let (failed, worked) = (code(failed), code(worked));
            (
                format!("{failed} failed, and {worked} worked."),
                Some(format!("If {failed} fails, use {worked}.")),
            )
        }
        FailedStep::Needed { failed, first } => {
            let (failed, first) = (code(failed), code(first));
            (
                format!("{failed} failed until {first} had been run."),
                Some(format!("Run {first} before {failed}.")),
            )
        }
        FailedStep::Failed(failed) => (format!("{} failed, and nothing like it worked.", code(failed)), None),
        FailedStep::Corrected(said) => {
            let said = pass.speech(said);
            (
                format!("The person corrected the agent: {said}"),
                speech::rule_of(&[said]).filter(|rule| speech::topic(rule).len() >= 2),
            )
        }
    };
    let is_covered = match failed_step {
        FailedStep::Replaced { worked, .. } => live.content.contains(&worked.line()),
        FailedStep::Needed { first, .. } => coverage::mentions(&live.content, first),
        _ => note.as_ref().is_some_and(|note| coverage::states(&live.content, note)),
    };
    if is_covered {
        return Ok(Judged::Covered);
    }
    let exact = match failed_step {
        FailedStep::Replaced { failed, worked } => {
            with_words_replaced(live, failed, worked, |text| pass.text(text))
        }
        _ => None,
    };
    let by_model = if exact.is_none() { revise(writer, live, &account, Ok)? } else { None };
    let bytes = match (exact, by_model, note) {
        (Some(bytes), ..) | (_, Some(Some(bytes)), _) => bytes,
        (_, Some(None), _) => return Ok(Judged::Declined),
        (_, None, Some(note)) => endings::with_paragraph(&live.file, &note).bytes.to_vec(),
        (_, None, None) => return Ok(Judged::NeedsModel),
    };
    Ok(Judged::Propose(Composed {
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
    writer: &ProposalWriter,
    live: &Shown,
    account: &str,
    check: impl Fn(Vec<u8>) -> Result<R>,
) -> Result<Option<Option<R>>> {
    let job = format!(
        "An agent followed this file, and something went wrong. Revise it so that this does not happen again, or give no edits if the file is not at fault. {}",
        amendment::GUIDANCE
    );
    let material =
        format!("<file>\n{}\n</file>\n\nWhat happened: {account}\n", text::clip(&live.content, 20_000));
    writer.ask(&job, &material, Amendment::schema(0), |answer: Amendment| {
        (!answer.edits.is_empty()).then(|| check(answer.apply(live)?)).transpose()
    })
}

/// A model may mend the recipe, as its next version. With none, its page gets a warning.
pub(crate) fn mend_recipe(writer: &ProposalWriter, known: &Known, trial: &Trial) -> Result<Judged> {
    let (asset, Some(failure)) = (known.asset.clone(), &trial.failure) else { return Ok(Judged::Covered) };
    let source = show_asset(writer.reader, &asset, Some(RECIPE_FILE))?;
    let account = format!("With the inputs {:?}, it failed {failure}", trial.inputs);
    let content = match revise(writer, &source, &account, |yaml| {
        Ok(next_version(known, &Recipe::parse(&yaml)?, &yaml))
    })? {
        Some(Some(files)) => Content::whole(files),
        Some(None) => return Ok(Judged::Declined),
        None => {
            let page = show_asset(writer.reader, &asset, None)?.file;
            let note = format!(
                "Step {} of version {} has failed in a trial. Check its result before you go on.",
                failure.step, trial.version
            );
            Content::main_file(&*endings::with_paragraph(&page, &note).bytes)
        }
    };
    Ok(Judged::Propose(Composed { asset, content, base: None }))
}
