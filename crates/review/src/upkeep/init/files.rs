//! Which of a folder's files a new stash commits, and which it leaves out.

use std::collections::BTreeSet;
use std::path::Path;

use serde::Serialize;

use renga_core::asset::path;
use renga_core::error::{Code, Result};
use renga_core::limits;
use renga_core::settings::POLICY_FILE;
use renga_core::stash::{folder, scan};
use renga_core::system::parallel;
use renga_core::validate::as_is::Adoptable;

#[derive(Debug, Serialize)]
pub struct LeftOut {
    pub path: String,
    pub reason: String,
}

pub(crate) fn asset_files(
    root: &Path,
    main_files: &[scan::MainFile],
) -> Result<(Vec<Adoptable>, Vec<LeftOut>)> {
    let mut paths = BTreeSet::new();
    let mut left_out = Vec::new();
    for main in main_files {
        // A link is committed as a link; what it leads to is not this stash's to take.
        if let Some(link) = path::folders(&main.path).find(|folder| root.join(folder).is_symlink()) {
            paths.insert(link.to_owned());
        } else if let Some(clone) =
            path::folders(&main.path).find(|folder| root.join(folder).join(".git").exists())
        {
            left_out
                .push(LeftOut { path: clone.to_owned(), reason: "it is a repository of its own".to_owned() });
        } else if main.kind == renga_core::asset::AssetType::Skill {
            let (dir, mut leaves) = (path::split(&main.path).0, Vec::new());
            folder::walk(&root.join(dir), dir, &mut leaves)?;
            paths.extend(leaves.into_iter().map(|leaf| leaf.path));
        } else {
            paths.insert(main.path.clone());
        }
    }
    let paths = Vec::from_iter(
        paths.into_iter().chain(root.join(POLICY_FILE).exists().then(|| POLICY_FILE.to_owned())),
    );
    let mut files = Vec::new();
    for (checked, path) in parallel::map(&paths, |path| check(root, path)).into_iter().zip(paths) {
        match checked {
            Ok(file) => files.push(file),
            Err(reason) => left_out.push(LeftOut { path, reason }),
        }
    }
    left_out.sort_by(|a, b| a.path.cmp(&b.path));
    left_out.dedup_by(|a, b| a.path == b.path);
    Ok((files, left_out))
}

/// False only for a Markdown file that is not UTF-8 text. A script may be in any encoding.
pub(crate) fn is_readable_by_agents(main_file: &Path) -> bool {
    let is_prose = main_file.extension().is_some_and(|end| end.eq_ignore_ascii_case("md"));
    !is_prose || folder::read_file(main_file).ok().is_none_or(|file| file.text().is_some())
}

fn check(root: &Path, path: &str) -> Result<Adoptable, String> {
    let place = root.join(path);
    match folder::read_if_file(&place) {
        _ if place.is_symlink() => Adoptable::check(path, None),
        Ok(None) if place.exists() => Err("it is not a plain file".to_owned()),
        Ok(file) => Adoptable::check(path, file.as_ref()),
        Err(error) if error.code == Code::LimitExceeded => {
            Err(format!("it is over {}", limits::size(limits::FILE_BYTES)))
        }
        Err(_) => Err("it cannot be read".to_owned()),
    }
}
