//! `renga import`: finding the assets at a path, and writing them to the stash.

use std::path::Path;

use renga_core::Reader;
use renga_core::asset::{AssetRef, AssetType, SKILL_FILE, path};
use renga_core::change::Change;
use renga_core::error::{Code, Error, IoContext, Result};
use renga_core::git::log;
use renga_core::layout::Layout;
use renga_core::live::history::asset_log;
use renga_core::live::names::is_live;
use renga_core::propose::versions::versions_of;
use renga_core::propose::{Content, Draft};
use renga_core::queue::Channel;
use renga_core::stash::{View, folder, scan};
use renga_core::text::one_line;

use super::direct::{Incoming, WriteOptions, Written, write_directly};
use crate::decider::Decider;

pub const GENERATOR: &str = "import";

pub enum Found {
    One(Incoming),
    Tree(Vec<Incoming>),
}

/// Edits made in this stash that an import would erase.
pub struct Erased {
    pub asset: AssetRef,
    /// The commits that made them, newest first.
    pub commits: Vec<log::Entry>,
    /// From what is live to what would be imported.
    pub change: Change,
}

/// Imports every valid asset in one commit, with passwords replaced. Returns each one's source and result.
pub fn write_imported(
    decider: &Decider,
    incoming: Vec<Incoming>,
    options: &WriteOptions,
) -> Result<Vec<(String, Result<Written>)>> {
    write_directly(
        decider,
        incoming,
        GENERATOR,
        &WriteOptions { leaves_out_passwords: true, ..options.clone() },
    )
}

/// The assets that `incoming` would change, and that have been edited since they were last
/// imported, or since they were added.
pub fn edits_erased_by(reader: &Reader, incoming: &[Incoming]) -> Result<Vec<Erased>> {
    let mut erased = Vec::new();
    for (asset, content) in
        incoming.iter().flat_map(|incoming| &incoming.content).filter(|(asset, _)| is_live(reader, asset))
    {
        let draft = Draft::new(asset.clone(), content.clone(), GENERATOR, Channel::Direct);
        // What cannot be read is refused by the import itself.
        let Ok(versions) = versions_of(reader, &View::new(&reader.stash), &draft) else { continue };
        let change = Change::between(&versions.before, &versions.after);
        let mut commits = if change.is_empty() { Vec::new() } else { asset_log(reader, asset)? };
        let is_import =
            |commit: &log::Entry| commit.generator.as_deref() == Some(GENERATOR) && !commit.reverts;
        commits.truncate(commits.iter().position(is_import).unwrap_or(commits.len().saturating_sub(1)));
        erased.extend((!commits.is_empty()).then(|| Erased { asset: asset.clone(), commits, change }));
    }
    Ok(erased)
}

/// Finds the assets at `source`: a file, a skill's folder, or a tree of skills. `name` and `kind`
/// override what the path implies.
pub fn find(layout: &Layout, source: &Path, name: Option<&str>, kind: Option<AssetType>) -> Result<Found> {
    let real = source.canonicalize().cannot("read", source)?;
    let name_of = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let one = |content| Found::One(Incoming { source: source.display().to_string(), content });
    if !real.is_dir() {
        let is_skill_file = name_of(source).eq_ignore_ascii_case(SKILL_FILE);
        let kind = kind.unwrap_or(if is_skill_file { AssetType::Skill } else { AssetType::Knowledge });
        let implied = match kind {
            AssetType::Script | AssetType::Instruction => name_of(source),
            _ if is_skill_file => name_of(real.parent().unwrap_or(&real)),
            _ => source.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
        };
        let asset = layout.place(kind, name.unwrap_or(&implied))?;
        return Ok(one(Content::from_path(&asset, source).map(|content| (asset, content))));
    }
    if scan::skill_file_in(source).is_some() {
        return Ok(one(read_skill(layout, source, name.unwrap_or(&name_of(&real)))));
    }
    let dir = one_line(&source.to_string_lossy());
    if name.is_some() || kind.is_some_and(|kind| kind != AssetType::Skill) {
        return Err(Error::usage(
            format!("{dir} is not one skill, so --name and --type do not apply"),
            "Leave them out, or name one file or skill.",
        ));
    }
    let folders = scan::skill_folders(source)?;
    if folders.is_empty() {
        return Err(Error::new(
            Code::FileNotFound,
            format!("there is no {SKILL_FILE} in or below {dir}"),
            "Name a file, a skill's folder, or a folder of skills.",
        ));
    }
    // Agents look one level down, so each skill keeps only the name of its own folder.
    let mut taken = std::collections::HashMap::new();
    let incoming = |folder: &String| {
        let (place, name) = (source.join(folder), path::split(folder).1);
        let content = match taken.entry(path::fold(name)).or_insert(folder.clone()) {
            first if first == folder => read_skill(layout, &place, name),
            first => Err(Error::new(
                Code::ResourceAlreadyExists,
                format!("{} has the same name as {}", one_line(folder), one_line(first)),
                "Import it by itself, with --name.",
            )),
        };
        Incoming { source: place.display().to_string(), content }
    };
    Ok(Found::Tree(folders.iter().map(incoming).collect()))
}

/// Reads a skill's folder, without the `.git` that it has if it was cloned.
fn read_skill(layout: &Layout, dir: &Path, name: &str) -> Result<(AssetRef, Content)> {
    let asset = layout.place(AssetType::Skill, name)?;
    let files = folder::read_skill(&asset, dir, |path| path == ".git")?;
    Ok((asset, Content::whole(files)))
}
