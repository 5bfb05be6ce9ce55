//! renga's entry among an agent's MCP servers.

use super::json::Document;
use super::places::Registration;
use crate::base::error::Result;
use crate::config::{SettingsFile, toml_table};
use serde_json::Value;

pub const SERVER: &str = "renga";

fn is_toml(file: &SettingsFile) -> bool {
    file.path.extension().is_some_and(|extension| extension == "toml")
}

/// What a file has under renga's name now.
pub fn entry_in(file: &SettingsFile, registration: &Registration) -> Option<Value> {
    let text = file.before.as_deref()?.trim_start_matches('\u{FEFF}');
    let settings: Value = if is_toml(file) {
        toml_edit::de::from_str(text).ok()?
    } else {
        jsonc_parser::parse_to_serde_value(text, &Default::default()).ok()?
    };
    settings.get(registration.servers)?.get(SERVER).cloned()
}

pub fn register(
    mut file: SettingsFile,
    Registration { servers, entry, .. }: &Registration,
    remove: bool,
) -> Result<SettingsFile> {
    if is_toml(&file) {
        file.edit_toml(|document| {
            if remove {
                document
                    .get_mut(servers)
                    .and_then(|servers| servers.as_table_like_mut())
                    .map(|servers| servers.remove(SERVER));
                return Ok(());
            }
            let server = toml_table(document, &[servers, SERVER])?;
            let args: toml_edit::Array =
                entry["args"].as_array().into_iter().flatten().filter_map(Value::as_str).collect();
            server.insert("command", toml_edit::value(entry["command"].as_str().unwrap_or(SERVER)));
            server.insert("args", toml_edit::value(args));
            Ok(())
        })?;
    } else {
        let edit = |document: &Document| {
            if remove {
                document.remove(&[servers, SERVER]);
                return Ok(());
            }
            document.merge(&[servers, SERVER], entry)
        };
        file.edit(|text| Document::edit(text, edit))?;
    }
    Ok(file)
}
