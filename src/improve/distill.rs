//! From tasks that recur to skills: a recipe where the commands agree, and prose where only the intent does.

use std::fmt::Write;

use serde::Deserialize;

use super::candidate::{self, Candidate, Signature, Support, Verdict, Written};
use super::cluster::{self, Profile};
use super::run::{DISTILL, Material};
use super::steps::Step;
use super::tasks::{Task, occasions};
use super::template::Template;
use super::writer::Writer;
use super::{coverage, procedure, speech};
use crate::asset::AssetType;
use crate::base::error::Result;
use crate::base::text::{self, count};
use crate::change::endings;
use crate::generate::outline::{self, Outline};
use crate::logs::marker;
use crate::model::language::{fault, schema};
use crate::recipe::remember::first_version;
use crate::review::Content;

/// The similarity at which tasks are one procedure, and the most that their requests add to it.
const SAME_COMMANDS: f32 = 0.62;
const REQUEST_BONUS: f32 = 0.3;
/// The same for requests alone: by their words, and by their closeness in meaning.
const SAME_WORDS: f32 = 0.5;
const SAME_MEANING: f32 = 0.55;
/// Runs that differ in more places share their tools, and no procedure.
const MOST_VARIABLES: usize = 6;
/// More runs than this tell a template nothing new.
const MOST_RUNS: usize = 12;

pub fn candidates<'a>(material: &'a Material) -> Result<Vec<Candidate<'a>>> {
    let tasks: Vec<&Task> = material
        .tasks
        .iter()
        .filter(|task| !task.request.is_empty() && task.steps.len() + task.edits >= 2)
        .collect();
    let words = |task: &&Task| {
        speech::topic(&task.request)
            .iter()
            .flat_map(|word| speech::stems(word))
            .map(|stem| (stem, 1.0))
            .collect()
    };
    let requests: Vec<Profile> = cluster::profiles(&Vec::from_iter(tasks.iter().map(words)), 2, 0.6);
    // A step that ended a task in failure says what was being tried.
    let commands =
        |task: &&Task| task.way().into_iter().chain(task.steps.last()).flat_map(Step::features).collect();
    let commands = cluster::profiles(&Vec::from_iter(tasks.iter().map(commands)), material.recurring, 0.15);
    let members = |group: &[usize]| group.iter().map(|&place| tasks[place]).collect::<Vec<_>>();

    let (mut candidates, mut procedures, mut rest) = (Vec::new(), Vec::new(), Vec::new());
    for group in cluster::by_features(&commands, SAME_COMMANDS, |a, b| {
        REQUEST_BONUS * requests[a].similarity(&requests[b]).sqrt()
    }) {
        match by_commands(material, members(&group)) {
            Some(candidate) => {
                candidates.push(candidate);
                procedures.push(group[..group.len().min(MOST_RUNS)].to_vec());
            }
            None => rest.extend(group.into_iter().filter(|&place| tasks[place].has_succeeded())),
        }
    }

    // What has the intent of a procedure that was found is that skill already, done another way.
    let places: Vec<usize> = procedures.iter().flatten().chain(&rest).copied().collect();
    let mut groups = cluster::by_features(
        &Vec::from_iter(places.iter().map(|&place| requests[place].clone())),
        SAME_WORDS,
        |_, _| 0.0,
    );
    if let Some(meanings) = &material.meanings {
        let texts: Vec<String> =
            places.iter().map(|&place| text::clip(&tasks[place].request, 300).into_owned()).collect();
        groups = cluster::by_meaning(groups, &meanings.cached(&texts)?, meanings, SAME_MEANING);
    }
    for group in
        groups.into_iter().filter(|group| group.iter().all(|&item| item >= places.len() - rest.len()))
    {
        candidates.extend(by_intent(material, group.iter().map(|&item| tasks[places[item]]).collect()));
    }
    Ok(candidates)
}

/// One successful task from each occasion, up to as many as are of use.
fn sample<'a>(tasks: &[&'a Task]) -> Vec<&'a Task> {
    let mut seen = std::collections::HashSet::new();
    tasks
        .iter()
        .copied()
        .filter(|task| task.has_succeeded() && seen.insert(task.occasion))
        .take(MOST_RUNS)
        .collect()
}

fn support(tasks: &[&Task], consistency: f64) -> Support {
    let succeeded = occasions(tasks.iter().copied().filter(|task| task.has_succeeded()));
    Support {
        occasions: succeeded,
        consistency,
        success: succeeded as f64 / occasions(tasks.iter().copied()).max(1) as f64,
    }
}

/// A step that only ever came after a page from outside, and that nobody asked for, may be that page's idea.
fn is_trusted(step: &Step, runs: &[&Task]) -> bool {
    !step.is_suspect()
        && (!step.follows_fetch || runs.iter().any(|task| task.request.contains(step.program())))
}

fn by_commands<'a>(material: &Material, tasks: Vec<&'a Task>) -> Option<Candidate<'a>> {
    let runs = sample(&tasks);
    (support(&tasks, 1.0).occasions >= material.recurring).then_some(())?;
    let Template { mut steps, consistency, values, variables } = Template::of(
        &Vec::from_iter(runs.iter().map(|task| task.way())),
        &Vec::from_iter(runs.iter().map(|task| &*task.request)),
    );
    steps.retain(|step| is_trusted(step, &runs));
    (steps.len() >= 2 && variables <= MOST_VARIABLES && steps.iter().any(|step| !step.is_routine()))
        .then_some(())?;
    let support = support(&tasks, consistency);
    let named = |step: &Step| {
        step.features()
            .into_iter()
            .map(|(name, _)| name)
            .filter(|name| name.split(' ').all(|word| step.line().contains(word)))
            .collect::<Vec<_>>()
    };
    Some(Candidate {
        generator: DISTILL,
        signature: Signature::of("steps", steps.iter().flat_map(named)),
        evidence: candidate::evidence(
            tasks.iter().filter(|task| task.has_succeeded()).map(|task| task.pointer),
        ),
        reason: format!(
            "These steps worked in {}, of {} that tried them.",
            count(support.occasions, "separate conversation"),
            occasions(tasks)
        ),
        support,
        write: Box::new(move |writer| write_procedure(writer, &runs, &steps, &values)),
    })
}

fn by_intent<'a>(material: &Material, tasks: Vec<&'a Task>) -> Option<Candidate<'a>> {
    let telling = |task: &Task| task.way().iter().filter(|step| !step.is_routine()).count();
    let tasks: Vec<&Task> = tasks.into_iter().filter(|task| task.edits > 0 || telling(task) > 0).collect();
    let (runs, support) = (sample(&tasks), support(&tasks, 0.5));
    (support.occasions >= material.recurring).then_some(())?;
    let is_all_commands =
        runs.iter().all(|task| task.edits == 0 && task.way().len() >= 2 && task.way().len() <= 8);
    let heads = runs.iter().flat_map(|task| task.way()).map(|step| step.head.clone());
    let topic = speech::shared_words(&Vec::from_iter(runs.iter().map(|task| task.request.clone())));
    Some(Candidate {
        generator: DISTILL,
        signature: if topic.len() > 1 {
            Signature::of("intent", &topic)
        } else {
            Signature::of("intent", heads)
        },
        evidence: candidate::evidence(tasks.iter().map(|task| task.pointer)),
        reason: format!(
            "This was asked for, and done, in {}.",
            count(support.occasions, "separate conversation")
        ),
        support,
        write: Box::new(move |writer| write_prose(writer, &runs, is_all_commands)),
    })
}

/// The tasks with every personal detail replaced, which is all that a proposal is written from.
struct Anonymous {
    requests: Vec<String>,
    topic: Vec<String>,
    steps: Vec<Vec<Step>>,
}

impl Anonymous {
    fn of<'s>(
        writer: &Writer,
        runs: &[&Task],
        ways: impl Iterator<Item = Vec<&'s Step>>,
        values: &[String],
    ) -> Self {
        let mut pass = writer.anonymiser.pass();
        let mut step = |step: &Step| {
            let line = pass.text(&step.line());
            Some(Step { dir: pass.text(&step.dir), ..Step::of(&line)? })
        };
        let steps = ways.map(|way| way.into_iter().filter_map(&mut step).collect()).collect();
        let requests: Vec<String> = runs.iter().map(|task| pass.speech(&task.request)).collect();
        let without_values = |request: &String| {
            let is_value = |word: &&str| values.iter().any(|value| value.eq_ignore_ascii_case(word));
            request
                .split(|c: char| !c.is_alphanumeric() && !"{}_-".contains(c))
                .filter(|word| !is_value(word))
                .collect::<Vec<_>>()
                .join(" ")
        };
        Self {
            topic: speech::shared_words(&Vec::from_iter(requests.iter().map(without_values))),
            requests,
            steps,
        }
    }

    /// A name, a description and tags, from the words that the requests share and the commands.
    fn label(&self) -> Label {
        let mut heads: Vec<&str> = Vec::new();
        for step in self.steps.iter().flatten().filter(|step| !step.is_routine() && !step.head.contains("{{"))
        {
            heads.extend((!heads.contains(&step.head.as_str())).then_some(step.head.as_str()));
        }
        let subject = if self.topic.len() > 1 || heads.is_empty() {
            self.topic.join(" ")
        } else {
            format!(
                "{} {}",
                self.topic.concat(),
                heads[0]
                    .split([' ', '.'])
                    .filter(|word| !self.topic.iter().any(|said| said == word))
                    .collect::<Vec<_>>()
                    .join(" ")
            )
        };
        let by = heads.iter().take(4).map(|head| format!("`{head}`")).collect::<Vec<_>>().join(", ");
        let mut tags: Vec<String> =
            heads.iter().map(|head| text::slug(head.split([' ', '.']).next().unwrap_or(head))).collect();
        tags.sort();
        tags.dedup();
        Label {
            description: format!("Use for a request like \"{}\". It is done with {by}.", subject.trim()),
            name: subject,
            tags,
        }
    }

    fn material(&self) -> String {
        let mut text = "Requests:\n".to_owned();
        text.extend(
            self.requests
                .iter()
                .take(6)
                .map(|request| format!("- {}\n", text::clip(&text::one_line(request), 300))),
        );
        for way in self.steps.iter().filter(|way| !way.is_empty()) {
            let _ = write!(
                text,
                "\nCommands that worked:\n{}",
                way.iter().take(15).map(|step| format!("$ {}\n", step.line())).collect::<String>()
            );
        }
        text
    }

    /// A model's words must not be a person's.
    fn require_unquoted(&self, answer: &str) -> Result<()> {
        let is_quoted = |request: &String| {
            request.split_whitespace().count() > 7 && answer.to_lowercase().contains(&request.to_lowercase())
        };
        if self.requests.iter().any(is_quoted) {
            Err(fault("it quotes a request; say it in general words"))
        } else {
            Ok(())
        }
    }
}

#[derive(Deserialize)]
struct Label {
    name: String,
    description: String,
    #[serde(default)]
    tags: Vec<String>,
}

impl Label {
    fn metadata(&self) -> Vec<(&'static str, String)> {
        let tags: Vec<String> =
            self.tags.iter().map(|tag| text::slug(tag)).filter(|tag| !tag.is_empty()).take(6).collect();
        Vec::from_iter((!tags.is_empty()).then(|| ("tags", tags.join(", "))))
    }
}

const LABEL_GUIDANCE: &str = "`name` is a few lower-case words. `description` says what it does and which requests it is for. \
    `tags` are single words. Never quote a request.";

fn write_procedure(writer: &Writer, runs: &[&Task], steps: &[Step], values: &[String]) -> Result<Verdict> {
    let (workspace, seen) =
        (writer.workspace, Anonymous::of(writer, runs, [steps.iter().collect()].into_iter(), values));
    let steps = &seen.steps[0];
    if let Some((live, lacking)) = coverage::of_steps(workspace, steps, &seen.topic)? {
        if lacking.is_empty() || workspace.recipe_if_any(&live.asset)?.is_some() {
            return Ok(Verdict::Covered);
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
        return Ok(Verdict::Propose(Written {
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
    let asset = workspace.free_name(AssetType::Skill, &text::slug(&label.name))?;
    let content = match procedure::recipe_of(&outline::title(&asset), &label.description, steps) {
        Some((recipe, _))
            if workspace.recipes()?.iter().any(|known| known.identity == Some(recipe.identity())) =>
        {
            return Ok(Verdict::Covered);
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
    Ok(Verdict::Propose(Written { asset, content, base: None }))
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

fn write_prose(writer: &Writer, runs: &[&Task], is_all_commands: bool) -> Result<Verdict> {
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
        Some(None) => return Ok(Verdict::Declined),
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
        None => return Ok(Verdict::NeedsModel),
    };
    let asset = writer.workspace.free_name(AssetType::Skill, &text::slug(&label.name))?;
    let is_covered = |way: &Vec<Step>| {
        coverage::of_steps(writer.workspace, way, &seen.topic).is_ok_and(|live| live.is_some())
    };
    if seen.steps.iter().any(is_covered)
        || !writer.workspace.overlapped_by(&asset, &outline.render(&asset, &[])?)?.is_empty()
    {
        return Ok(Verdict::Covered);
    }
    Ok(Verdict::Propose(Written { content: prose_file(&asset, &outline, &label)?, asset, base: None }))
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

fn prose_file(asset: &crate::asset::AssetRef, outline: &Outline, label: &Label) -> Result<Content> {
    Ok(Content::main_file(format!(
        "{}\n{}\n",
        outline.render(asset, &label.metadata())?,
        marker::request(asset.name())
    )))
}
