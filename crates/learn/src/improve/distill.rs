//! From tasks that recur to skills: a recipe where the commands agree, and prose where only the intent does.

use renga_core::error::Result;
use renga_core::queue::Signature;
use renga_core::text::{self, count};

use super::candidate::{self, Candidate, DISTILL, Material, Support};
use super::cluster::{self, Traits};
use super::compose::{is_trusted, write_procedure, write_prose};
use super::speech;
use super::steps::Step;
use super::tasks::{Task, occasions};
use super::template::Template;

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
    let requests: Vec<Traits> = cluster::traits(&Vec::from_iter(tasks.iter().map(words)), 2, 0.6);
    // A step that ended a task in failure says what was being tried.
    let commands =
        |task: &&Task| task.way().into_iter().chain(task.steps.last()).flat_map(Step::features).collect();
    let commands = cluster::traits(&Vec::from_iter(tasks.iter().map(commands)), material.recurring, 0.15);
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
