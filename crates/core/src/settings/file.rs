//! Changing a settings file that belongs to the user, and keeping the rest of it as it is.

use std::fs;
use std::path::{Path, PathBuf};

use crate::change::endings::{follow_each_line, to_lf};
use crate::error::{Code, Error, IoContext, Result};
use crate::limits;
use crate::system::disk;

/// The size limit is high because some agents keep their whole history in their settings file.
const LARGEST: usize = limits::BATCH_BYTES;

#[derive(Clone, Debug)]
pub struct SettingsFile {
    pub path: PathBuf,
    /// The text as it was read, or `None` if there was no file.
    pub before: Option<String>,
    pub after: Option<String>,
}

impl SettingsFile {
    pub fn read(path: &Path) -> Result<Self> {
        let bytes =
            path.exists().then(|| limits::read_file(path, LARGEST)).transpose()?.map(|(bytes, _)| bytes);
        let before =
            bytes.map(String::from_utf8).transpose().map_err(|_| unusable(path, "it is not UTF-8"))?;
        Ok(Self { path: path.to_owned(), after: before.clone(), before })
    }

    /// Passes the text through `edit` with no byte-order mark and with plain line feeds, and puts
    /// both back. A file that an edit leaves blank is removed.
    pub fn edit(&mut self, edit: impl FnOnce(&str) -> Result<String, String>) -> Result<()> {
        let whole = self.after.as_deref().unwrap_or_default();
        let (mark, text) = whole.split_at(if whole.starts_with('\u{FEFF}') { 3 } else { 0 });
        let is_crlf = text.contains("\r\n") && text.matches("\r\n").count() == text.matches('\n').count();
        let plain = if is_crlf { to_lf(text) } else { text.to_owned() };
        let edited = edit(&plain).map_err(|cause| unusable(&self.path, &cause))?;
        if edited != plain {
            let edited = if is_crlf { edited.replace('\n', "\r\n") } else { edited };
            self.after = (!edited.trim().is_empty()).then(|| format!("{mark}{edited}"));
        }
        Ok(())
    }

    pub fn edit_toml(
        &mut self,
        edit: impl FnOnce(&mut toml_edit::DocumentMut) -> Result<(), String>,
    ) -> Result<()> {
        self.edit(|text| {
            let mut document: toml_edit::DocumentMut =
                text.parse().map_err(|error: toml_edit::TomlError| error.message().to_owned())?;
            // In a file with no keys, the comments would end up below whatever is added.
            let heading =
                if document.is_empty() { std::mem::take(&mut document).to_string() } else { String::new() };
            let untouched = document.to_string();
            edit(&mut document)?;
            let edited = match document.to_string() {
                edited if edited == untouched => return Ok(text.to_owned()),
                edited if heading.trim().is_empty() => edited,
                edited => format!("{}\n\n{edited}", heading.trim_end()),
            };
            let keeps_last_newline = text.is_empty() || text.ends_with('\n');
            Ok(follow_each_line(
                text,
                if keeps_last_newline { &edited } else { edited.trim_end_matches('\n') },
            ))
        })
    }

    pub fn is_changed(&self) -> bool {
        self.before != self.after
    }

    /// Replaces the file atomically, following symlinks. Fails if it has changed since it was read.
    pub fn save(&self) -> Result<()> {
        if !self.is_changed() {
            return Ok(());
        }
        if Self::read(&self.path)?.before != self.before {
            return Err(Error::new(
                Code::ResultChanged,
                format!("{} has just changed", self.path.display()),
                "Run the command again.",
            ));
        }
        let path = self.path.canonicalize().unwrap_or_else(|_| self.path.clone());
        if self.after.is_none() && !self.path.is_symlink() {
            return fs::remove_file(&path).cannot("remove", &path);
        }
        disk::rewrite(&path, self.after.as_deref().unwrap_or_default().as_bytes())
    }
}

/// The table at `keys`, made if it is missing.
pub fn toml_table<'a>(
    document: &'a mut toml_edit::DocumentMut,
    keys: &[&str],
) -> Result<&'a mut dyn toml_edit::TableLike, String> {
    keys.iter().try_fold(document.as_table_mut() as &mut dyn toml_edit::TableLike, |table, key| {
        let mut new = toml_edit::Table::new();
        new.set_implicit(true);
        table
            .entry(key)
            .or_insert(new.into())
            .as_table_like_mut()
            .ok_or_else(|| format!("`{key}` is not a table"))
    })
}

fn unusable(path: &Path, cause: &str) -> Error {
    Error::new(
        Code::InvalidConfigFile,
        format!("cannot edit {}: {cause}", path.display()),
        "Correct that file. Nothing was changed.",
    )
}
