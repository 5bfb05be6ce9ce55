//! Splitting conversations into tasks: what a person asked, what was run, and whether it worked.

use std::collections::{HashMap, HashSet};

use renga_core::error::Result;
use renga_core::privacy::Glossary;
use renga_core::queue::LogPointer;

use super::speech;
use super::steps::{self, Step};
use crate::logs::store::Store;
use crate::logs::{Conversation, Entry, Tool, Turn};
use crate::usage::scope::Scope;

#[derive(Debug)]
pub struct Task {
    pub pointer: LogPointer,
    /// The same for a conversation and its forks, which are one occasion.
    pub occasion: i64,
    pub request: String,
    pub steps: Vec<Step>,
    pub edits: usize,
    /// Each with the number of steps that came before it.
    pub corrections: Vec<(usize, Correction)>,
    pub skills: Vec<(usize, String)>,
}

#[derive(Debug)]
pub struct Correction {
    pub pointer: LogPointer,
    pub text: String,
}

impl Task {
    /// Its last real step worked, and the person did not object afterwards.
    pub(crate) fn has_succeeded(&self) -> bool {
        let is_disowned = self
            .corrections
            .last()
            .is_some_and(|(steps_before, _)| *steps_before == self.steps.len() && self.edits == 0);
        self.steps.last().map_or(self.edits > 0, |step| step.has_worked) && !is_disowned
    }

    /// What finally worked: no dead ends, nothing that the person objected to, and of a repeated step only the last try.
    pub fn way(&self) -> Vec<&Step> {
        let is_last_try = |(at, step): &(usize, &Step)| {
            self.steps[at + 1..].iter().all(|later| (&later.words, &later.dir) != (&step.words, &step.dir))
        };
        self.steps
            .iter()
            .enumerate()
            .filter(|(at, step)| {
                step.has_worked && self.corrections.iter().all(|(before, _)| *before != at + 1)
            })
            .filter(is_last_try)
            .map(|(_, step)| step)
            .collect()
    }
}

/// How many separate conversations `tasks` come from.
pub fn occasions<'a>(tasks: impl IntoIterator<Item = &'a Task>) -> usize {
    tasks.into_iter().map(|task| task.occasion).collect::<HashSet<_>>().len()
}

/// Every task that a person set, in a fixed order. `glossary` learns from all that was said.
pub fn read(store: &Store, scope: &Scope, glossary: &mut Glossary) -> Result<Vec<Task>> {
    let mut tasks: Vec<Task> = Vec::new();
    let mut first_seen: HashMap<i64, i64> = HashMap::new();
    let mut learned = HashSet::new();
    let mut lone_prompts = HashSet::new();
    store.each_conversation(|conversation, log| {
        glossary.learn_folder(&conversation.project);
        if conversation.is_automated || !scope.allows(&conversation, log) {
            return Ok(());
        }
        let mut prompts = 0;
        for entry in &conversation.entries {
            match &entry.said {
                Turn::Prompt(text) | Turn::Call(Tool::Shell, text)
                    if !learned.insert(crc32fast::hash(text.as_bytes())) => {}
                Turn::Prompt(text) => glossary.learn_speech(text),
                Turn::Call(Tool::Shell, text) => glossary.learn(text),
                _ => {}
            }
            prompts += usize::from(matches!(entry.said, Turn::Prompt(_)));
        }
        let (id, found) = (conversation.id(), split(&conversation));
        let occasion =
            found.iter().find_map(|task| first_seen.get(&task.pointer.entry)).copied().unwrap_or(id);
        lone_prompts.extend((prompts == 1).then_some(occasion));
        for task in found {
            task.steps
                .iter()
                .filter(|step| !step.words[0].contains('/'))
                .flat_map(|step| step.head.split(' '))
                .for_each(|word| glossary.add_tool(word));
            first_seen.entry(task.pointer.entry).or_insert(occasion);
            tasks.push(Task { occasion, ..task });
        }
        Ok(())
    })?;
    // Of the copies that forks hold, the one that went furthest stands.
    tasks.sort_by_key(|task| {
        (task.pointer.entry, std::cmp::Reverse(task.steps.len() + task.corrections.len()))
    });
    tasks.dedup_by_key(|task| task.pointer.entry);
    drop_scripted(&mut tasks, &lone_prompts);
    Ok(tasks)
}

/// Not every log says that a script gave its prompts. But nobody types a long prompt twice to the
/// letter, or opens a session only to say one thing, time after time.
fn drop_scripted(tasks: &mut Vec<Task>, lone_prompts: &HashSet<i64>) {
    const LONG_PROMPT: usize = 100;
    const MANY_RUNS: usize = 10;
    let mut repeats: HashMap<String, (usize, usize)> = HashMap::new();
    for task in tasks.iter() {
        let (all, alone) = repeats.entry(task.request.clone()).or_default();
        (*all, *alone) = (*all + 1, *alone + usize::from(lone_prompts.contains(&task.occasion)));
    }
    tasks.retain(|task| {
        let (all, alone) = repeats[&task.request];
        alone < MANY_RUNS && (all == 1 || task.request.len() < LONG_PROMPT)
    });
}

fn split(conversation: &Conversation) -> Vec<Task> {
    const MOST_STEPS: usize = 200;
    let results = conversation.entries.iter().filter_map(|entry| match entry.said {
        Turn::Result(call, has_worked, _) => Some((call, has_worked)),
        _ => None,
    });
    let results: HashMap<i64, bool> = results.collect();
    let (mut tasks, mut dir, mut has_fetched) = (Vec::<Task>::new(), String::new(), false);
    let pointer = |entry: &Entry| LogPointer {
        origin: conversation.origin,
        conversation: conversation.id(),
        entry: entry.key,
    };
    let begin = |entry: &Entry, request: &str| Task {
        pointer: pointer(entry),
        occasion: 0,
        request: request.to_owned(),
        steps: Vec::new(),
        edits: 0,
        corrections: Vec::new(),
        skills: Vec::new(),
    };
    for entry in &conversation.entries {
        match (&entry.said, tasks.last_mut()) {
            (Turn::Prompt(text), Some(task)) if speech::corrects(text) => {
                task.corrections
                    .push((task.steps.len(), Correction { pointer: pointer(entry), text: text.clone() }));
            }
            (Turn::Prompt(text), Some(_)) if !speech::begins_task(text) => {}
            (Turn::Prompt(text), _) => {
                (dir, has_fetched) = Default::default();
                tasks.push(begin(entry, text));
            }
            (Turn::Skill(name), Some(task)) => task.skills.push((task.steps.len(), name.clone())),
            // A typed command is a request with no words.
            (Turn::Skill(name), None) => {
                tasks.push(Task { skills: vec![(0, name.clone())], ..begin(entry, "") })
            }
            (Turn::Call(Tool::Edit, _), Some(task)) => task.edits += 1,
            (Turn::Call(Tool::Fetch, _), _) => has_fetched = true,
            (Turn::Call(Tool::Shell, command), Some(task)) if task.steps.len() < MOST_STEPS => {
                // With no result on record, it is not known to have run.
                let Some(&has_worked) = results.get(&entry.key) else { continue };
                for step in steps::of_command(command, &conversation.project, &mut dir)
                    .into_iter()
                    .filter(|step| !step.explores())
                {
                    task.steps.push(Step {
                        has_worked,
                        follows_fetch: has_fetched,
                        edits_before: task.edits,
                        ..step
                    });
                }
            }
            _ => {}
        }
    }
    tasks.retain(|task| !task.steps.is_empty() || task.edits > 0 || !task.corrections.is_empty());
    tasks
}
