//! What makes two recipes the same one.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::{Input, Recipe, Step, fill};
use crate::asset::Digest;

impl Recipe {
    /// The recipe in canonical form: only the parts that decide what it does. `docs/recipes.md` lists them.
    pub fn canonical(&self) -> Value {
        let recipe = self.map_texts(|text| fill(text, |name| format!("{{{{{name}}}}}")));
        let default = |input: &Option<Input>| input.clone().filter(|input| input.significant)?.default;
        let step = |Step { run, dir, save_to, exit, expect, name: _ }: &Step| json!({ "run": run, "dir": dir, "saveTo": save_to, "exit": exit, "expect": BTreeSet::from_iter(expect) });
        let mut canonical = json!({
            "inputs": BTreeMap::from_iter(recipe.inputs.iter().map(|(key, input)| (key, default(input)))),
            "steps": Vec::from_iter(recipe.steps.iter().map(step)),
            "expect": BTreeSet::from_iter(&recipe.expect),
            "stopOnOutput": BTreeSet::from_iter(&recipe.stop.on_output),
        });
        canonical.sort_all_objects();
        canonical
    }

    pub fn identity(&self) -> Digest {
        Digest::of(self.canonical().to_string().as_bytes())
    }

    /// Describes each difference between the canonical forms of this recipe and `other`.
    pub fn differences(&self, other: &Self) -> Vec<String> {
        let (ours, theirs) = (self.canonical(), other.canonical());
        let sorted = |recipe: &Value| {
            BTreeSet::from_iter(recipe["steps"].as_array().into_iter().flatten().map(Value::to_string))
        };
        let is_reordered = self.steps.len() == other.steps.len() && sorted(&ours) == sorted(&theirs);
        let mut found = Vec::new();
        for (part, value) in
            ours.as_object().into_iter().flatten().filter(|(part, value)| theirs[part] != **value)
        {
            match part.as_str() {
                "steps" if is_reordered => found.push("the same steps are in another order".to_owned()),
                "steps" => (0..self.steps.len().max(other.steps.len())).for_each(|place| {
                    compare(
                        &format!("step {}", place + 1),
                        value.get(place),
                        theirs[part].get(place),
                        &mut found,
                    );
                }),
                _ => compare(part, Some(value), theirs.get(part), &mut found),
            }
        }
        found
    }
}

fn compare(place: &str, ours: Option<&Value>, theirs: Option<&Value>, found: &mut Vec<String>) {
    match (ours, theirs) {
        _ if ours == theirs => {}
        (Some(Value::Object(ours)), Some(Value::Object(theirs))) => {
            for key in BTreeSet::from_iter(ours.keys().chain(theirs.keys())) {
                compare(&format!("{place}, {key}"), ours.get(key), theirs.get(key), found);
            }
        }
        (Some(ours), Some(theirs)) => {
            found.push(format!("{place}: {ours} in the first, {theirs} in the second"))
        }
        _ => found.push(format!("{place}: only in the {}", if ours.is_some() { "first" } else { "second" })),
    }
}
