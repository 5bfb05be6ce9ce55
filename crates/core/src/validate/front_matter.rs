//! Rules about the front matter of an asset's main file.

use serde_json::Value;

use super::{Hit, Rule};
use crate::asset::front_matter::{Document, Fault, FrontMatter};
use crate::asset::{AssetRef, AssetType, path};
use crate::limits;

const SPEC_KEYS: [&str; 6] = ["name", "description", "license", "compatibility", "metadata", "allowed-tools"];

/// Keys that make an agent run something, or run it without asking.
const COMMAND_KEYS: [(&str, &str); 4] = [
    ("hooks", "runs shell commands"),
    ("allowed-tools", "lets the agent use tools without asking"),
    ("permissionMode", "changes what the agent may do without asking"),
    ("mcpServers", "starts programs"),
];

pub fn check(asset: &AssetRef, path: &str, text: &str) -> Vec<Hit> {
    if !asset.is_main_path(path) || asset.kind() == AssetType::Script {
        return Vec::new();
    }
    let Some(matter) = Document::parse(text).front_matter else {
        return Vec::from_iter((asset.is_skill() && !text.trim().is_empty()).then(|| missing(text)));
    };
    // Cursor's rules have front matter that is not YAML, such as `globs: *.ts`.
    let is_usual = |fault: &&Fault| asset.is_instruction() && matches!(fault, Fault::NotYaml { .. });
    let mut hits = Vec::from_iter(matter.fault.as_ref().filter(|fault| !is_usual(fault)).map(fault));
    for (key, effect) in COMMAND_KEYS {
        if let Some(value) = matter.fields.get(key) {
            let hit = Hit::new(Rule::RunsCommands, matter.line_of(key), format!("`{key}` {effect}"));
            hits.push(hit.on(format!("{key} {value}")));
        }
    }
    if asset.is_skill() {
        hits.extend(description(&matter));
        hits.extend(spec(asset, &matter));
    }
    hits
}

fn missing(text: &str) -> Hit {
    let text = text.trim_start_matches('\u{FEFF}');
    let message = if text.starts_with("---") {
        "the front matter is never closed by a `---` line"
    } else if text.trim_start().starts_with("---") {
        "blank space comes before the opening `---`, so agents do not see the front matter"
    } else {
        "a skill starts with `name:` and `description:` between two `---` lines"
    };
    Hit::new(Rule::MissingFrontMatter, 1, message)
}

fn fault(fault: &Fault) -> Hit {
    match fault {
        Fault::NotYaml { line } => Hit::new(
            Rule::InvalidYaml,
            *line,
            "not valid YAML, so some agents skip it or lose its description; quote a value that holds `: ` or starts with a symbol",
        ),
        Fault::RepeatedKey { key, line } => {
            Hit::new(Rule::DuplicateKey, *line, format!("`{key}` is given twice")).on(key)
        }
        Fault::OverLimit => {
            let (size, depth, aliases) = (
                limits::size(limits::FRONT_MATTER_BYTES),
                limits::FRONT_MATTER_DEPTH,
                limits::FRONT_MATTER_ALIASES,
            );
            Hit::new(
                Rule::Limit,
                1,
                format!("the front matter is over the limit of {size}, {depth} levels or {aliases} aliases"),
            )
        }
    }
}

fn description(matter: &FrontMatter) -> Option<Hit> {
    let line = matter.line_of("description");
    // A description that opens with `[` is a list to YAML and prose to agents.
    let listed = matter
        .fields
        .get("description")
        .filter(|value| value.as_array().is_some_and(|items| !items.is_empty()));
    let Some(description) = matter.text("description").or_else(|| listed.map(Value::to_string)) else {
        let message = match matter
            .fields
            .keys()
            .find(|key| key.eq_ignore_ascii_case("description") && *key != "description")
        {
            Some(key) => format!("agents read `description` in small letters only, not `{key}`"),
            None => "agents choose a skill by its `description`, and this has none".to_owned(),
        };
        return Some(Hit::new(Rule::MissingDescription, line, message));
    };
    let length = description.chars().count();
    (length > limits::DESCRIPTION_CHARS).then(|| {
        let message =
            format!("the description has {length} characters; agents take {}", limits::DESCRIPTION_CHARS);
        Hit::new(Rule::DescriptionTooLong, line, message)
    })
}

/// Finds violations of the Agent Skills specification that agents tolerate.
fn spec(asset: &AssetRef, matter: &FrontMatter) -> Vec<Hit> {
    let mut hits = Vec::new();
    let mut warn = |key: &str, message: String| {
        hits.push(Hit::new(Rule::Spec, matter.line_of(key), &message).on(message))
    };
    let folder = path::split(asset.as_str()).1;
    let is_word =
        |word: &str| !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() && !c.is_uppercase());
    match matter.text("name") {
        None => warn("name", format!("there is no `name`; add `name: {folder}`")),
        Some(name) if name.chars().count() > 64 || !name.split('-').all(is_word) => {
            warn("name", "`name` should be up to 64 small letters, digits and single hyphens".to_owned());
        }
        Some(name) if path::fold(&name) != path::fold(folder) => {
            warn("name", format!("`name` is {name}, but the folder is {folder}"))
        }
        Some(_) => {}
    }
    if let Some((read, written)) = matter.text("description").zip(matter.as_written("description"))
        && written.strip_prefix(&read).is_some_and(|rest| rest.trim_start().starts_with('#'))
    {
        warn(
            "description",
            "YAML takes ` #` for a comment and cuts the description there; quote it".to_owned(),
        );
    }
    let foreign: Vec<&str> =
        matter.fields.keys().map(String::as_str).filter(|key| !SPEC_KEYS.contains(key)).take(12).collect();
    if let Some(first) = foreign.first() {
        warn(
            first,
            format!(
                "not in the Agent Skills spec, so some agents ignore or refuse it: {}",
                foreign.join(", ")
            ),
        );
    }
    let is_text_map = |value: &Value| value.as_object().is_some_and(|map| map.values().all(Value::is_string));
    if matter.fault.is_none() && matter.fields.get("metadata").is_some_and(|value| !is_text_map(value)) {
        warn("metadata", "`metadata` should map names to strings".to_owned());
    }
    if matter.fields.get("allowed-tools").is_some_and(Value::is_array) {
        warn("allowed-tools", "`allowed-tools` should be one string, separated by spaces".to_owned());
    }
    if matter.text("compatibility").is_some_and(|text| text.chars().count() > 500) {
        warn("compatibility", "`compatibility` should be at most 500 characters".to_owned());
    }
    hits
}
