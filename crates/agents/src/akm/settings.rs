//! akm's config: retention and profiles go to the policy, models to the personal settings.
//! A key that the user has already set in either is left alone.

use serde_json::{Map, Value};
use toml_edit::value;

use renga_core::error::Result;
use renga_core::privacy::secrets;
use renga_core::settings::{Model, POLICY_FILE, SettingsFile, toml_table};
use renga_core::text::one_line;
use renga_review::Decider;
use renga_review::upkeep::policy::commit_policy;

use super::home::Home;
use super::report::Migrated;

const AKM_RETENTION_DAYS: u64 = 90;
/// The config keys that are not reported as left behind: they are migrated, or only describe akm's own files.
const UNDERSTOOD: [&str; 9] = [
    "$schema",
    "configVersion",
    "stashDir",
    "defaultBundle",
    "archiveRetentionDays",
    "profiles",
    "engines",
    "defaults",
    "improve",
];

fn entries(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flat_map(Map::iter)
}

pub fn carry(decider: &Decider, home: &Home, migrated: &mut Migrated) -> Result<()> {
    let config = &home.config;
    if config.is_null() {
        migrated.leave("akm's settings", "no config.json was found; name it with --config FILE");
        return Ok(());
    }
    let mut policy = SettingsFile::read(&decider.stash.root().join(POLICY_FILE))?;
    policy.edit_toml(|document| carry_policy(config, document, migrated))?;
    let mut personal = SettingsFile::read(&decider.env().personal_file())?;
    personal.edit_toml(|document| carry_models(config, document, migrated))?;
    for (key, value) in entries(config).filter(|(key, _)| !UNDERSTOOD.contains(&key.as_str())) {
        let is_only_this_stash = key == "bundles" && entries(value).count() <= 1;
        if !is_only_this_stash && !value.as_array().is_some_and(Vec::is_empty) {
            let instead = match key.as_str() {
                "output" => "set RENGA_FORMAT=json for JSON by default, and see --detail",
                "semanticSearchMode" | "embedding" => "`renga model pull` turns on search by meaning",
                _ => "renga has nothing like it",
            };
            migrated.leave(format!("the setting {key}"), instead);
        }
    }
    commit_policy(decider, &policy, "Take the policy from akm")?;
    if decider.is_dry_run() { Ok(()) } else { personal.save() }
}

fn carry_policy(
    config: &Value,
    document: &mut toml_edit::DocumentMut,
    migrated: &mut Migrated,
) -> Result<(), String> {
    let days = config["archiveRetentionDays"].as_u64().unwrap_or(AKM_RETENTION_DAYS).min(u32::MAX.into());
    let improve = toml_table(document, &["improve"])?;
    if !improve.contains_key("archiveRetentionDays") {
        improve.insert("archiveRetentionDays", value(days as i64));
        migrated.settings.push(format!("archiveRetentionDays = {days}"));
    }
    for (name, profile) in
        entries(&config["profiles"]["improve"]).chain(entries(&config["improve"]["strategies"]))
    {
        let threshold = match &profile["autoAccept"] {
            Value::Null | Value::Bool(false) => None,
            Value::String(word) if word == "safe" => Some(0.9),
            other => {
                let threshold = other
                    .as_f64()
                    .filter(|percent| *percent > 0.0 && *percent <= 100.0)
                    .map(|percent| percent / 100.0);
                if threshold.is_none() {
                    migrated.leave(
                        format!("autoAccept = {other} in the profile {name}"),
                        "it is not above 0 and up to 100, so it stays off",
                    );
                }
                threshold
            }
        };
        for (key, _) in entries(profile).filter(|(key, _)| *key != "autoAccept") {
            migrated.leave(format!("the setting {key} of the profile {name}"), "renga has nothing like it");
        }
        let profiles = toml_table(document, &["improve", "profiles"])?;
        if !profiles.contains_key(name) {
            let table: toml_edit::Table =
                threshold.map(|threshold| ("autoAccept", threshold)).into_iter().collect();
            profiles.insert(name, table.into());
            let rule =
                threshold.map(|threshold| format!(" with autoAccept = {threshold}")).unwrap_or_default();
            migrated.settings.push(format!("the profile {}{rule}", one_line(name)));
        }
    }
    Ok(())
}

fn carry_models(
    config: &Value,
    document: &mut toml_edit::DocumentMut,
    migrated: &mut Migrated,
) -> Result<(), String> {
    const CARRIED: [&str; 6] = ["kind", "endpoint", "model", "platform", "bin", "args"];
    let groups = [&config["profiles"]["llm"], &config["profiles"]["agent"], &config["engines"]];
    for (name, engine) in groups.into_iter().flat_map(entries) {
        for (key, _) in entries(engine).filter(|(key, _)| !CARRIED.contains(&key.as_str())) {
            let why =
                if key == "apiKey" { "keys belong in the environment" } else { "renga has nothing like it" };
            migrated.leave(format!("{key} of the model {name}"), why);
        }
        let field = |key: &str| engine[key].as_str().map(str::to_owned);
        let args = engine["args"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(|arg| arg.as_str().map(str::to_owned))
            .collect();
        let model = Model {
            endpoint: field("endpoint"),
            agent: field("platform"),
            command: field("bin"),
            args,
            name: field("model"),
            ..Model::default()
        };
        let table = toml_edit::ser::to_document(&model).map_err(|error| error.to_string())?;
        let names_a_key = |arg: &String| {
            arg.starts_with('-')
                && ["key", "secret", "password"].iter().any(|word| arg.to_lowercase().contains(word))
        };
        if !secrets::find(&table.to_string()).is_empty()
            || model.args.iter().any(names_a_key)
            || model.endpoint.is_some_and(|url| url.contains('@') || url.contains("key="))
        {
            migrated.leave(format!("the model {name}"), "its address or arguments may hold a key");
            continue;
        }
        let models = toml_table(document, &["models"])?;
        if !models.contains_key(name) {
            models.insert(
                name,
                toml_edit::Item::Table(table.iter().map(|(key, item)| (key, item.clone())).collect()),
            );
            migrated.settings.push(format!("the model {}", one_line(name)));
        }
    }
    let default =
        ["llmEngine", "llm", "engine", "agent"].iter().find_map(|key| config["defaults"][key].as_str());
    if let Some(name) = default.filter(|name| {
        !document.contains_key("model")
            && document.get("models").is_some_and(|models| models.get(name).is_some())
    }) {
        document.insert("model", value(name));
    }
    Ok(())
}
