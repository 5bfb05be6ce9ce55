//! Steps that were typed into a shell, as a recipe that no shell needs to read.

use std::collections::BTreeMap;

use renga_core::asset::recipe::{self, Condition, Input, Recipe, fill};
use renga_core::shell::parse;

use super::steps::Step;

/// `None` where the steps cannot be run with their inputs kept apart from their code.
pub(crate) fn recipe_of(name: &str, description: &str, steps: &[Step]) -> Option<(Recipe, String)> {
    let mut recipe =
        Recipe { name: name.to_owned(), description: description.to_owned(), ..Recipe::default() };
    // Each step is a process of its own, so what set up the shell is repeated before each.
    let mut setup = String::new();
    for step in steps {
        match step.words[0].as_str() {
            "export" | "." | "source" => {
                setup += &format!("{} && ", step.line().replacen("source ", ". ", 1))
            }
            _ => recipe.steps.push(recipe::Step {
                dir: Some(step.dir.clone()).filter(|dir| !dir.is_empty()),
                ..step_of(&format!("{setup}{}", step.line()))?
            }),
        }
    }
    let mut inputs = BTreeMap::new();
    recipe.map_texts(|text| {
        fill(text, |key| {
            inputs.insert(key.to_owned(), Some(Input::default()));
            String::new()
        })
    });
    let result = recipe.steps.last().filter(|step| step.dir.is_none()).and_then(|step| step.save_to.clone());
    recipe.expect.push(Condition { succeeds: result.is_none(), file: result, ..Condition::default() });
    recipe.inputs = inputs;
    recipe.observed =
        Some("These steps succeeded in the conversations that it was distilled from.".to_owned());
    crate::recipe::remember::objection(&recipe).is_none().then_some(())?;
    let yaml = recipe.to_yaml();
    Some((Recipe::parse(yaml.as_bytes()).ok()?, yaml))
}

fn step_of(line: &str) -> Option<recipe::Step> {
    let plain = |line: &str| parse::plain_words(line).or_else(|| parse::plain_words(&format!("env {line}")));
    let saved = line.rsplit_once(" > ").and_then(|(command, file)| {
        Some((plain(command)?, <[String; 1]>::try_from(parse::plain_words(file)?).ok()?))
    });
    Some(match (plain(line), saved) {
        (Some(run), _) => recipe::Step { run, ..Default::default() },
        (_, Some((run, [file]))) => recipe::Step { run, save_to: Some(file), ..Default::default() },
        _ => recipe::Step { run: through_a_shell(line)?, ..Default::default() },
    })
}

/// `sh -c`, with each variable passed as an argument.
fn through_a_shell(line: &str) -> Option<Vec<String>> {
    let mut keys: Vec<String> = Vec::new();
    let marked = fill(line, |key| {
        keys.push(format!("{{{{{key}}}}}"));
        "\0".to_owned()
    });
    let is_read_again = ["ssh ", "eval ", "xargs ", "awk ", "sed ", " -c ", " -e "]
        .iter()
        .any(|program| line.contains(program));
    if is_read_again && !keys.is_empty() {
        return None;
    }
    let (unmarked, mut script, mut copied) = (marked.replace('\0', "x"), String::new(), 0);
    for (number, (at, _)) in (1..).zip(marked.match_indices('\0')) {
        let around = match parse::quote_around(&unmarked, at) {
            Some('"') => ["", ""],
            Some(_) => ["'\"", "\"'"],
            None => ["\"", "\""],
        };
        script += &format!("{}{}", &marked[copied..at], around.join(&format!("${{{number}}}")));
        copied = at + 1;
    }
    script += &marked[copied..];
    Some(
        ["sh", "-c", &script]
            .into_iter()
            .chain((!keys.is_empty()).then_some("sh"))
            .map(str::to_owned)
            .chain(keys)
            .collect(),
    )
}
