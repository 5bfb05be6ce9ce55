//! The files in a folder that an agent would load.

use std::path::Path;

use super::{folder, resolve};
use crate::asset::{AssetType, path};
use crate::layout::conventions::{is_for_people, literal, recognise};
use crate::layout::imports::{imported_by, only_import};
use crate::layout::survey::Loadable;
use crate::text;

/// `file`, which is a path from `root`, if an agent would load it by its name and place.
pub fn by_name(root: &Path, file: &str) -> Option<Loadable> {
    let is_bundle = |dir: &str| {
        path::split(path::split(dir).0).1 == "plugins"
            || [".claude-plugin", "skills"].iter().any(|name| root.join(dir).join(name).is_dir())
    };
    recognise(file, &is_bundle).map(|(kind, pattern)| Loadable { path: file.to_owned(), kind, pattern })
}

/// The files under `root` that the instruction file `file` links to or imports. One like `README.md`
/// counts only if it is all that the file leads to.
pub fn through(root: &Path, file: &str) -> Vec<Loadable> {
    let place = root.join(file);
    let targets = match folder::read_if_file(&place) {
        Ok(Some(content)) => {
            let text = text::decode(&content.bytes);
            let imported =
                || imported_by(file, &text).into_iter().filter(|target| !is_for_people(target)).collect();
            only_import(file, &text).map_or_else(imported, |only| vec![only])
        }
        _ => {
            Vec::from_iter(resolve(&place).strip_prefix(root).ok().and_then(Path::to_str).map(str::to_owned))
        }
    };
    let exists = |target: &String| {
        target != file && path::strip_ending(target, ".md").is_some() && root.join(target).is_file()
    };
    targets
        .into_iter()
        .filter(exists)
        .map(|path| Loadable { kind: AssetType::Instruction, pattern: literal(&path), path })
        .collect()
}
