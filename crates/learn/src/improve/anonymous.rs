//! What a distilled skill is written from, by a model or without one.

use std::fmt::Write;

use serde::Deserialize;

use renga_core::error::Result;
use renga_core::text;

use super::speech;
use super::steps::Step;
use super::tasks::Task;
use super::writer::ProposalWriter;
use crate::language_model::fault;

/// The tasks with every personal detail replaced, which is all that a proposal is written from.
pub struct Anonymous {
    requests: Vec<String>,
    pub topic: Vec<String>,
    pub steps: Vec<Vec<Step>>,
}

impl Anonymous {
    pub fn of<'s>(
        writer: &ProposalWriter,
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
    pub fn label(&self) -> Label {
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

    pub(crate) fn material(&self) -> String {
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
    pub(crate) fn require_unquoted(&self, answer: &str) -> Result<()> {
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
pub struct Label {
    pub name: String,
    pub description: String,
    #[serde(default)]
    pub tags: Vec<String>,
}

impl Label {
    pub fn metadata(&self) -> Vec<(&'static str, String)> {
        let tags: Vec<String> =
            self.tags.iter().map(|tag| text::slug(tag)).filter(|tag| !tag.is_empty()).take(6).collect();
        Vec::from_iter((!tags.is_empty()).then(|| ("tags", tags.join(", "))))
    }
}
