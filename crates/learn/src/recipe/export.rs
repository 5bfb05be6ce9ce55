//! A Python script or a notebook that runs a recipe's steps without renga.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use renga_core::asset::AssetRef;
use renga_core::asset::recipe::{FOLDER, Recipe};
use renga_core::error::Result;
use renga_core::{Reader, text};

use super::live::live_recipe;

const RUNNER: &str = include_str!("companion.py");
const MAIN: &str = r#"if __name__ == "__main__":
    import sys

    try:
        run = Run(RECIPE, {key: value for key, _, value in (word.partition("=") for word in sys.argv[1:])})
    except RuntimeError as error:
        sys.exit(f"{error}\nusage: {sys.argv[0]} " + " ".join(f"{key}=VALUE" for key in RECIPE["values"]))
    for number in range(1, len(RECIPE["procedure"]["steps"]) + 1):
        run.step(number)
    run.finish()
"#;

#[derive(Clone, Copy, Debug, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Companion {
    /// A script that takes KEY=VALUE arguments
    Python,
    /// A Jupyter notebook, with a cell for each step
    Notebook,
}

pub fn export_recipe(reader: &Reader, asset: &AssetRef, companion: Companion) -> Result<String> {
    let known = live_recipe(reader, asset)?;
    let recipe = known.usable()?;
    let mut values: BTreeMap<&str, Value> =
        recipe.inputs.keys().map(|key| (&**key, json!(recipe.default_of(key)))).collect();
    let inputs = json!(values);
    values.insert(FOLDER, ".".into());
    let data = json!({ "values": values, "procedure": recipe.canonical(), "timeoutSeconds": recipe.stop.timeout_seconds });
    let setup = format!("{RUNNER}\n\nRECIPE: dict[str, Any] = {}\n", literal(&data, ""));
    Ok(match companion {
        Companion::Python => format!("#!/usr/bin/env python3\n{setup}\n{MAIN}"),
        Companion::Notebook => format!("{:#}\n", notebook(recipe, setup, &inputs)),
    })
}

/// `value` as a Python literal. A JSON string is a valid Python string, so no text can become code.
fn literal(value: &Value, indent: &str) -> String {
    let deeper = format!("{indent}    ");
    let block = |items: Vec<String>| {
        items.iter().map(|item| format!("\n{deeper}{item},")).collect::<String>() + "\n" + indent
    };
    match value {
        Value::Null => "None".to_owned(),
        Value::Bool(is_so) => if *is_so { "True" } else { "False" }.to_owned(),
        Value::Array(items) if !items.iter().all(Value::is_string) => {
            format!("[{}]", block(items.iter().map(|item| literal(item, &deeper)).collect()))
        }
        Value::Object(fields) if !fields.is_empty() => {
            format!(
                "{{{}}}",
                block(
                    fields
                        .iter()
                        .map(|(key, field)| format!("{}: {}", json!(key), literal(field, &deeper)))
                        .collect()
                )
            )
        }
        plain => plain.to_string(),
    }
}

fn notebook(recipe: &Recipe, setup: String, inputs: &Value) -> Value {
    let prose = |text: String| json!({ "cell_type": "markdown", "metadata": {}, "source": text });
    let code = |text: String| json!({ "cell_type": "code", "metadata": {}, "source": text, "execution_count": null, "outputs": [] });
    let mut cells = vec![
        prose(text::fenced("text", &format!("{}\n\n{}", recipe.name, recipe.description))),
        code(setup),
        prose("## Inputs\n\nGive a value to each that is `None`.".to_owned()),
        code(format!("run = Run(RECIPE, {})", literal(inputs, ""))),
    ];
    for (number, step) in (1..).zip(&recipe.steps) {
        cells.extend([
            prose(format!("## Step {number}\n\n{}", text::fenced("sh", &step.command()))),
            code(format!("run.step({number})")),
        ]);
    }
    cells.extend([prose("## Expected result".to_owned()), code("run.finish()".to_owned())]);
    cells.iter_mut().enumerate().for_each(|(number, cell)| cell["id"] = format!("cell-{number}").into());
    let kernel = json!({ "name": "python3", "display_name": "Python 3", "language": "python" });
    json!({ "cells": cells, "metadata": { "kernelspec": kernel }, "nbformat": 4, "nbformat_minor": 5 })
}
