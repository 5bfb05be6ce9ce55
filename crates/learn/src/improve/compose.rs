//! Writing the skill for tasks that recur, or the update to a live skill that nearly covers them.

use serde::Deserialize;

use renga_core::asset::{AssetType, marker};
use renga_core::change::endings;
use renga_core::error::Result;
use renga_core::live::names::free_name;
use renga_core::propose::Content;
use renga_core::text;

use super::anonymous::{Anonymous, Label};
use super::candidate::{Composed, Judged};
use super::steps::Step;
use super::tasks::Task;
use super::writer::ProposalWriter;
use super::{coverage, procedure, speech};
use crate::generate::outline::{self, Outline};
use crate::language_model::{fault, schema};
use crate::recipe::live::{all_recipes, recipe_if_any};
use crate::recipe::remember::first_version;

const LABEL_GUIDANCE: &str = "`name` is a few lower-case words. `description` says what it does and which requests it is for. \
    `tags` are single words. Never quote a request.";

pub(crate) fn write_procedure(
    writer: &ProposalWriter,
    runs: &[&Task],
    steps: &[Step],
    values: &[String],
) -> Result<Judged> {
    let (reader, seen) =
        (writer.reader, Anonymous::of(writer, runs, [steps.iter().collect()].into_iter(), values));
    let steps = &seen.steps[0];
    if let Some((live, lacking)) = coverage::of_steps(reader, steps, &seen.topic)? {
        if lacking.is_empty() || recipe_if_any(reader, &live.asset)?.is_some() {
            return Ok(Judged::Covered);
        }
        let place = |step: &Step| {
            let before = steps.iter().take_while(|other| other.words != step.words).last();
            format!(
                "{}, run:\n\n{}",
                before.map_or("First".to_owned(), |before| format!("After `{}`", before.head)),
                text::fenced("sh", &step.line())
            )
        };
        let added = lacking.into_iter().map(place).collect::<Vec<_>>().join("\n");
        let content = Content::main_file(&*endings::with_paragraph(&live.file, added.trim_end()).bytes);
        return Ok(Judged::Propose(Composed {
            base: Some(live.revision.to_string()),
            asset: live.asset,
            content,
        }));
    }
    let fields = [
        ("name", schema::text(60)),
        ("description", schema::text(300)),
        ("tags", schema::list(schema::text(20), 0, 5)),
    ];
    let check = |label: Label| match text::slug(&label.name).is_empty() || label.description.trim().is_empty()
    {
        true => Err(fault("it needs a name and a description")),
        false => seen.require_unquoted(&label.description).map(|()| label),
    };
    let job = format!("Name and describe the procedure that these commands carry out. {LABEL_GUIDANCE}");
    let label =
        writer.ask(&job, &seen.material(), schema::object(fields), check)?.unwrap_or_else(|| seen.label());
    let asset = free_name(reader, AssetType::Skill, &text::slug(&label.name))?;
    let content = match procedure::recipe_of(&outline::title(&asset), &label.description, steps) {
        Some((recipe, _))
            if all_recipes(reader)?.iter().any(|known| known.identity == Some(recipe.identity())) =>
        {
            return Ok(Judged::Covered);
        }
        Some((recipe, yaml)) => {
            Content::whole(first_version(&asset, &recipe, yaml.as_bytes(), &label.metadata()))
        }
        None => {
            let steps = steps.iter().map(|step| text::fenced("sh", &step.line())).collect();
            prose_file(
                &asset,
                &Outline { description: label.description.clone(), steps, notes: Vec::new() },
                &label,
            )?
        }
    };
    Ok(Judged::Propose(Composed { asset, content, base: None }))
}

#[derive(Deserialize)]
struct Prose {
    skill: Option<ProseSkill>,
}

#[derive(Deserialize)]
struct ProseSkill {
    name: String,
    #[serde(default)]
    tags: Vec<String>,
    #[serde(flatten)]
    outline: Outline,
}

pub(crate) fn write_prose(writer: &ProposalWriter, runs: &[&Task], is_all_commands: bool) -> Result<Judged> {
    const MOST_WAYS: usize = 3;
    let ways: Vec<Vec<Step>> = runs.iter().take(MOST_WAYS).map(|task| generalised(task, runs)).collect();
    let seen = Anonymous::of(writer, runs, ways.iter().map(|way| way.iter().collect()), &[]);
    let [description, steps, notes] = Outline::fields();
    let skill = schema::object([
        ("name", schema::text(60)),
        description,
        steps,
        notes,
        ("tags", schema::list(schema::text(20), 0, 5)),
    ]);
    let job = format!(
        "A person has asked for the same kind of thing several times. Write one reusable skill for it, or set `skill` to null if \
         a coding agent does this well unaided, or too little is shown to say how it is done. {LABEL_GUIDANCE} {}",
        outline::GUIDANCE,
    );
    let check = |Prose { skill }| match skill {
        Some(skill) if text::slug(&skill.name).is_empty() || !skill.outline.is_complete() => {
            Err(fault("it needs a name, a description and a step"))
        }
        Some(skill) => seen.require_unquoted(&format!("{:?}", skill.outline)).map(|()| Some(skill)),
        None => Ok(None),
    };
    let (label, outline) = match writer.ask(
        &job,
        &seen.material(),
        schema::object([("skill", schema::or_null(skill))]),
        check,
    )? {
        Some(None) => return Ok(Judged::Declined),
        Some(Some(ProseSkill { name, tags, outline })) => {
            (Label { name, tags, description: String::new() }, outline)
        }
        None if is_all_commands && seen.steps.iter().all(|way| way.len() >= 2) => {
            let mut ways: Vec<String> = seen
                .steps
                .iter()
                .map(|way| text::fenced("sh", &way.iter().map(|step| step.line() + "\n").collect::<String>()))
                .collect();
            ways.dedup();
            let steps = vec![format!(
                "Use whichever of these ways fits the project. Each has worked.\n\n{}",
                ways.join("\n")
            )];
            (seen.label(), Outline { description: seen.label().description, steps, notes: Vec::new() })
        }
        None => return Ok(Judged::NeedsModel),
    };
    let asset = free_name(writer.reader, AssetType::Skill, &text::slug(&label.name))?;
    let is_covered = |way: &Vec<Step>| {
        coverage::of_steps(writer.reader, way, &seen.topic).is_ok_and(|live| live.is_some())
    };
    if seen.steps.iter().any(is_covered)
        || !writer.overlaps.overlapped_by(&asset, &outline.render(&asset, &[])?)?.is_empty()
    {
        return Ok(Judged::Covered);
    }
    Ok(Judged::Propose(Composed { content: prose_file(&asset, &outline, &label)?, asset, base: None }))
}

/// A task's own way, with a variable for each word of its request that no other request has.
fn generalised(task: &Task, runs: &[&Task]) -> Vec<Step> {
    let mut way: Vec<Step> = task.way().into_iter().filter(|step| is_trusted(step, runs)).cloned().collect();
    let words = task
        .request
        .split(|c: char| !c.is_ascii_alphanumeric() && !"._-".contains(c))
        .map(|word| word.trim_end_matches('.'));
    let is_own = |word: &&str| {
        word.len() > 2 && runs.iter().filter(|other| other.request.contains(word)).count() < runs.len().min(3)
    };
    let mut names = text::numbered("target").map(|name| format!("{{{{{}}}}}", name.replace('-', "_")));
    for value in words
        .filter(is_own)
        .filter(|word| !speech::topic(word).is_empty() || word.contains(|c: char| c.is_ascii_digit()))
    {
        let has_it = |word: &String| {
            word.split(|c: char| !c.is_alphanumeric() && !value.contains(c))
                .any(|part| part.trim_start_matches('v') == value || part == value)
        };
        if way.iter().any(|step| step.words[1..].iter().any(has_it))
            && way.iter().all(|step| !step.head.contains(value))
        {
            let name = names.next().unwrap_or_default();
            way.iter_mut()
                .flat_map(|step| &mut step.words[1..])
                .filter(|word| has_it(word))
                .for_each(|word| *word = word.replace(value, &name));
        }
    }
    way
}

fn prose_file(asset: &renga_core::asset::AssetRef, outline: &Outline, label: &Label) -> Result<Content> {
    Ok(Content::main_file(format!(
        "{}\n{}\n",
        outline.render(asset, &label.metadata())?,
        marker::request(asset.name())
    )))
}

/// A step that only ever came after a page from outside, and that nobody asked for, may be that page's idea.
pub(crate) fn is_trusted(step: &Step, runs: &[&Task]) -> bool {
    !step.is_suspect()
        && (!step.follows_fetch || runs.iter().any(|task| task.request.contains(step.program())))
}
