//! Which of a folder's files a new stash commits, and which it leaves out.

use crate::asset::path;
use crate::base::error::{Code, Result};
use crate::base::text::{self, LineIndex};
use crate::base::{limits, parallel};
use crate::privacy::secrets;
use crate::source::{folder, scan};
use serde::Serialize;
use std::collections::BTreeSet;
use std::path::Path;

#[derive(Debug, Serialize)]
pub struct LeftOut {
    pub path: String,
    pub reason: String,
}

pub(super) fn asset_files(root: &Path) -> Result<(Vec<String>, Vec<LeftOut>)> {
    let mut paths = BTreeSet::new();
    let mut left_out = Vec::new();
    for main in scan::main_files(root)? {
        // A link is committed as a link; what it leads to is not this stash's to take.
        if let Some(link) = path::folders(&main.path).find(|folder| root.join(folder).is_symlink()) {
            paths.insert(link.to_owned());
        } else if let Some(clone) =
            path::folders(&main.path).find(|folder| root.join(folder).join(".git").exists())
        {
            left_out
                .push(LeftOut { path: clone.to_owned(), reason: "it is a repository of its own".to_owned() });
        } else if main.path.starts_with("skills/") {
            let (dir, mut leaves) = (path::split(&main.path).0, Vec::new());
            folder::walk(&root.join(dir), dir, &mut leaves)?;
            paths.extend(leaves.into_iter().map(|leaf| leaf.path));
        } else {
            paths.insert(main.path);
        }
    }
    let paths = Vec::from_iter(paths);
    let mut files = Vec::new();
    for (reason, path) in parallel::map(&paths, |path| reason_to_leave_out(root, path)).into_iter().zip(paths)
    {
        match reason {
            Some(reason) => left_out.push(LeftOut { path, reason }),
            None => files.push(path),
        }
    }
    left_out.sort_by(|a, b| a.path.cmp(&b.path));
    left_out.dedup_by(|a, b| a.path == b.path);
    Ok((files, left_out))
}

/// A script may be in any encoding.
pub fn is_utf8(main_file: &Path) -> bool {
    let is_prose = main_file.extension().is_some_and(|end| end.eq_ignore_ascii_case("md"));
    !is_prose || folder::read_file(main_file).ok().is_none_or(|file| file.text().is_some())
}

fn reason_to_leave_out(root: &Path, path: &str) -> Option<String> {
    let (place, name) = (root.join(path), path::split(path).1);
    if path::is_env_file(path) {
        return Some("such files hold secrets".to_owned());
    }
    if name != ".gitattributes"
        && let Some(danger) = path::danger(path)
    {
        return Some(danger.to_owned());
    }
    match folder::read_if_file(&place) {
        Ok(None) => (!place.is_symlink()).then(|| "it is not a plain file".to_owned()),
        Err(error) if error.code == Code::LimitExceeded => {
            Some(format!("it is over {}", limits::size(limits::FILE_BYTES)))
        }
        Err(_) => Some("it cannot be read".to_owned()),
        Ok(Some(file)) => {
            let text = text::decode(&file.bytes);
            let secret = secrets::find(&text).into_iter().next()?;
            Some(format!(
                "secret: line {} looks like {}",
                LineIndex::new(&text).line_of(secret.range.start),
                secret.what
            ))
        }
    }
}
