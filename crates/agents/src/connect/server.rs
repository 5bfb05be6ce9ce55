//! renga's entry among an agent's MCP servers.

use serde_json::Value;
use toml_edit::Item;

use renga_core::error::Result;
use renga_core::settings::{SettingsFile, toml_table};

use super::json::Document;
use super::places::Registration;
use super::receipt::Found;

const SERVER: &str = "renga";

fn is_toml(file: &SettingsFile) -> bool {
    file.path.extension().is_some_and(|extension| extension == "toml")
}

/// renga's server entry as the file has it now, if any.
pub(crate) fn entry_in(file: &SettingsFile, registration: &Registration) -> Option<Value> {
    let text = file.before.as_deref()?.trim_start_matches('\u{FEFF}');
    let settings: Value = if is_toml(file) {
        toml_edit::de::from_str(text).ok()?
    } else {
        jsonc_parser::parse_to_serde_value(text, &Default::default()).ok()?
    };
    settings.get(registration.servers)?.get(SERVER).cloned()
}

pub fn add(
    file: &mut SettingsFile,
    Registration { servers, entry, .. }: &Registration,
    found: &mut Found,
) -> Result<()> {
    if !is_toml(file) {
        return file
            .edit(|text| Document::edit(text, found, |document| document.set(&[servers, SERVER], entry)));
    }
    let table = format!("[{servers}.{SERVER}]\ncommand = {}\nargs = {}", entry["command"], entry["args"]);
    file.edit(|text| {
        Ok(match text {
            "" => format!("{table}\n"),
            _ if text.ends_with('\n') => format!("{text}\n{table}\n"),
            _ => format!("{text}\n\n{table}"),
        })
    })?;
    if file.after.as_ref().is_some_and(|text| text.parse::<toml_edit::DocumentMut>().is_ok()) {
        return Ok(());
    }
    // The servers are an inline table, which a `[table]` header cannot extend.
    file.after.clone_from(&file.before);
    set_toml(file, servers, ["command", "args"].map(|key| (key, &entry[key])))
}

/// Changes how the server is started, and leaves the entry's other fields.
pub fn update(file: &mut SettingsFile, registration: &Registration, found: &mut Found) -> Result<()> {
    let (Registration { servers, entry, .. }, old) =
        (registration, entry_in(file, registration).unwrap_or_default());
    let mut changed =
        ["command", "args"].into_iter().map(|key| (key, &entry[key])).filter(|(key, new)| old[key] != **new);
    if is_toml(file) {
        return set_toml(file, servers, changed);
    }
    file.edit(|text| {
        Document::edit(text, found, |document| {
            changed.try_for_each(|(key, new)| document.set(&[servers, SERVER, key], new))
        })
    })
}

fn set_toml<'a>(
    file: &mut SettingsFile,
    servers: &str,
    fields: impl IntoIterator<Item = (&'a str, &'a Value)>,
) -> Result<()> {
    file.edit_toml(|document| {
        let server = toml_table(document, &[servers, SERVER])?;
        for (key, value) in fields {
            let mut value: toml_edit::Value =
                value.to_string().parse().map_err(|_| format!("`{key}` is not text"))?;
            if let Some(old) = server.get(key).and_then(Item::as_value) {
                *value.decor_mut() = old.decor().clone();
            }
            *server.entry(key).or_insert(Item::None) = value.into();
        }
        Ok(())
    })
}

pub fn remove(
    file: &mut SettingsFile,
    Registration { servers, .. }: &Registration,
    found: &mut Found,
) -> Result<()> {
    if !is_toml(file) {
        let remove = |document: &mut Document| {
            document.remove(&[servers, SERVER]);
            Ok(())
        };
        return file.edit(|text| Document::edit(text, found, remove));
    }
    file.edit(|text| Ok(without_table(text, servers).unwrap_or_else(|| text.to_owned())))?;
    file.edit_toml(|document| {
        document.get_mut(servers).and_then(Item::as_table_like_mut).map(|servers| servers.remove(SERVER));
        Ok(())
    })
}

/// `text` without renga's table header and fields, keeping the comments around them. Returns `None`
/// if the entry has no header.
fn without_table(text: &str, servers: &str) -> Option<String> {
    let document = toml_edit::Document::parse(text).ok()?;
    let table = document.get(servers)?.get(SERVER)?.as_table().filter(|table| !table.is_dotted())?;
    let end = table.iter().filter_map(|(_, field)| field.span()).map(|span| span.end).max()?;
    let (before, after) = (&text[..table.span()?.start], &text[end..]);
    let before = before.strip_suffix('\n').filter(|rest| rest.ends_with('\n')).unwrap_or(before);
    Some(match after.strip_prefix('\n') {
        None if after.is_empty() => before.strip_suffix('\n').unwrap_or(before).to_owned(),
        rest => format!("{before}{}", rest.unwrap_or(after)),
    })
}
