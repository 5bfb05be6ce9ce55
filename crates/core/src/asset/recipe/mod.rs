//! `recipe.yaml`: named inputs, ordered steps, the expected result, and when to stop.

mod check;
mod identity;

use std::collections::BTreeMap;

use serde::de::{self, Deserializer, SeqAccess, Visitor};
use serde::{Deserialize, Serialize};

use super::front_matter::yaml_options;
use crate::error::{Code, Error, Result, suggest_field};
use crate::{limits, text};

pub const RECIPE_FILE: &str = "recipe.yaml";
/// The built-in placeholder for the recipe's own folder, where its scripts are.
pub const FOLDER: &str = "folder";

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Recipe {
    pub name: String,
    pub description: String,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub inputs: BTreeMap<String, Option<Input>>,
    pub steps: Vec<Step>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub expect: Vec<Condition>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub stop: Stop,
    /// What its author saw when it worked. That is a claim, not a verification.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub observed: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Input {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub default: Option<String>,
    /// Whether the default is part of the recipe's identity.
    #[serde(skip_serializing_if = "is_default")]
    pub significant: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Step {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// A program and its arguments, run without a shell.
    #[serde(deserialize_with = "words")]
    pub run: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dir: Option<String>,
    /// The file that its standard output is saved to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub save_to: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub exit: i32,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub expect: Vec<Condition>,
}

/// An expected result. Exactly one of `output`, `file` and `succeeds` is set.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Condition {
    /// The step printed this.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output: Option<String>,
    /// The run wrote this file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub contains: Option<String>,
    /// The file may be from before the run.
    #[serde(skip_serializing_if = "is_default")]
    pub existing: bool,
    /// The steps' own exit statuses are the test, as when the last one runs a test suite.
    #[serde(skip_serializing_if = "is_default")]
    pub succeeds: bool,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Stop {
    /// The time limit for the whole run.
    pub timeout_seconds: u32,
    pub on_output: Vec<String>,
}

impl Default for Stop {
    fn default() -> Self {
        Self { timeout_seconds: 600, on_output: Vec::new() }
    }
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Recipe {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        if bytes.len() > limits::FRONT_MATTER_BYTES {
            return Err(limits::exceeded("the recipe", limits::size(limits::FRONT_MATTER_BYTES)));
        }
        let text =
            text::decode_exactly(bytes).ok_or_else(|| invalid("it is not UTF-8", "Save it as UTF-8."))?;
        let recipe: Self = serde_saphyr::from_str_with_options(&text, yaml_options()).map_err(|error| {
            let message = text::one_line(&error.to_string());
            let hint = suggest_field(&message).map(|(_, hint)| hint);
            invalid(message, hint.as_deref().unwrap_or("docs/recipes.md has the form."))
        })?;
        recipe.check().map(|()| recipe)
    }

    /// Serialises a recipe that renga generated.
    pub fn to_yaml(&self) -> String {
        // A command line is easier to read than a list of words, and parses to the same words.
        let line = |step: &Step| Step { dir: None, save_to: None, ..step.clone() }.command();
        let mut fields = serde_json::to_value(self).unwrap_or_default();
        self.steps
            .iter()
            .enumerate()
            .for_each(|(place, step)| fields["steps"][place]["run"] = line(step).into());
        serde_saphyr::to_string_with_options(
            &fields,
            serde_saphyr::ser_options! { prefer_block_scalars: false },
        )
        .unwrap_or_default()
    }

    pub fn default_of(&self, input: &str) -> Option<&String> {
        self.inputs.get(input)?.as_ref()?.default.as_ref()
    }

    /// A copy with `change` applied to each string that can hold a `{{name}}` placeholder.
    pub fn map_texts(&self, mut change: impl FnMut(&str) -> String) -> Self {
        fn of_condition(condition: &mut Condition) -> impl Iterator<Item = &mut String> {
            [&mut condition.output, &mut condition.file, &mut condition.contains].into_iter().flatten()
        }
        let mut recipe = self.clone();
        let in_steps = recipe.steps.iter_mut().flat_map(|Step { run, dir, save_to, expect, .. }| {
            run.iter_mut().chain(dir).chain(save_to).chain(expect.iter_mut().flat_map(of_condition))
        });
        let texts =
            in_steps.chain(recipe.expect.iter_mut().flat_map(of_condition)).chain(&mut recipe.stop.on_output);
        texts.for_each(|text| *text = change(text));
        recipe
    }
}

/// `text` with each `{{name}}` replaced by `value(name)`. The replacements are not expanded again.
pub fn fill(text: &str, mut value: impl FnMut(&str) -> String) -> String {
    let mut pieces = text.split("{{");
    let mut filled = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        match piece.split_once("}}").filter(|(name, _)| is_input_name(name.trim())) {
            Some((name, rest)) => filled.extend([&value(name.trim()), rest]),
            None => filled.extend(["{{", piece]),
        }
    }
    filled
}

fn is_input_name(name: &str) -> bool {
    name.starts_with(char::is_alphabetic) && name.chars().all(|c| c.is_alphanumeric() || "_-".contains(c))
}

fn invalid(cause: impl std::fmt::Display, hint: &str) -> Error {
    Error::new(Code::InvalidProposal, format!("not a valid recipe: {cause}"), hint)
}

impl Step {
    /// The step as a shell command line, for people to read.
    pub fn command(&self) -> String {
        // The braces of a placeholder need no quoting.
        let quote = |word: &String| {
            let plain = fill(word, |_| "x".to_owned());
            if text::shell_word(&plain) == plain { word.clone() } else { text::shell_word(word) }
        };
        let mut command = self.run.iter().map(quote).collect::<Vec<_>>().join(" ");
        command.extend(self.save_to.iter().map(|file| format!(" > {}", quote(file))));
        self.dir.iter().fold(command, |command, dir| format!("(cd {} && {command})", quote(dir)))
    }
}

impl std::fmt::Display for Condition {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match (&self.output, &self.file) {
            (Some(output), _) => write!(f, "the output has {output:?}"),
            (_, Some(file)) => {
                write!(f, "the file {file} {}", if self.existing { "exists" } else { "is written" })?;
                self.contains.iter().try_for_each(|text| write!(f, " and has {text:?}"))
            }
            _ => f.write_str("every step succeeds"),
        }
    }
}

/// Deserialises `run`: a list of words, or one line that is split as a shell would split it.
fn words<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    struct Words;

    impl<'de> Visitor<'de> for Words {
        type Value = Vec<String>;

        fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
            f.write_str("a command, or a list of its words")
        }

        fn visit_str<E: de::Error>(self, line: &str) -> Result<Self::Value, E> {
            let line = fill(line.trim(), |name| format!("{{{{{name}}}}}"));
            crate::shell::parse::plain_words(&line).ok_or_else(|| {
                E::custom("no shell reads `run`, so use one step for each command, `saveTo` for >, and otherwise [sh, -c, SCRIPT]")
            })
        }

        fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Self::Value, A::Error> {
            std::iter::from_fn(|| list.next_element().transpose()).collect()
        }
    }

    deserializer.deserialize_any(Words)
}
