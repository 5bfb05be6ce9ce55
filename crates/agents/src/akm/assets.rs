//! Migrating akm's assets. They go through the write path, like any import.

use std::collections::{BTreeSet, HashSet};

use renga_core::asset::{AssetRef, AssetType, path};
use renga_core::error::Result;
use renga_core::layout::Layout;
use renga_core::propose::Content;
use renga_core::queue::{Filter, StoredChange, StoredFile};
use renga_core::stash::{folder, scan};
use renga_review::Decider;
use renga_review::decide::direct::{Incoming, WriteOptions, write_directly};

use super::home::Home;
use super::report::Migrated;

const GENERATOR: &str = "migrate";
const CREDENTIAL_FOLDERS: [&str; 3] = ["env", "vaults", "secrets"];

pub fn carry(decider: &Decider, home: &Home, migrated: &mut Migrated) -> Result<()> {
    let assets =
        scan::sorted_assets(&scan::main_files_in(&home.stash, &Layout::default(), &[], &AssetType::ALL)?);
    name_the_rest(home, &assets, migrated)?;
    // An asset is migrated only once. After that it is the user's to change or delete.
    let earlier =
        decider.queue.proposals(&Filter { generator: Some(GENERATOR.to_owned()), ..Filter::default() })?;
    for proposal in &earlier {
        let history = decider.queue.history(proposal.id)?;
        let is_as_it_was = |file: &StoredChange| {
            folder::read_file(&home.stash.join(&file.path)).ok().as_ref().map(StoredFile::from) == file.after
        };
        if assets.binary_search(&proposal.asset).is_ok()
            && !history.submitted().is_none_or(|(_, submission)| submission.files.iter().all(is_as_it_was))
        {
            migrated.leave(
                proposal.asset.as_str(),
                "it has changed in akm since it was migrated; submit or import the new version",
            );
        }
    }
    let earlier: HashSet<AssetRef> = earlier.into_iter().map(|proposal| proposal.asset).collect();
    let incoming = |asset: AssetRef| {
        let source = asset.home();
        let content = if reaches_credentials(home, &source) {
            Err(renga_core::error::Error::usage("it is a link into a folder of credentials", "Leave it out."))
        } else {
            Content::from_path(&asset, &home.stash.join(&source))
        };
        Incoming { content: content.map(|content| (asset, content)), source }
    };
    let incoming = assets.into_iter().filter(|asset| !earlier.contains(asset)).map(incoming).collect();
    for (source, result) in write_directly(decider, incoming, GENERATOR, &WriteOptions::default())? {
        match result {
            Ok(written) => migrated.assets += usize::from(!written.unchanged),
            Err(error) => migrated.leave(source, error.message),
        }
    }
    Ok(())
}

fn reaches_credentials(home: &Home, source: &str) -> bool {
    let real = |path: &str| home.stash.join(path).canonicalize().ok();
    real(source).is_some_and(|source| {
        CREDENTIAL_FOLDERS.iter().filter_map(|folder| real(folder)).any(|folder| source.starts_with(folder))
    })
}

fn name_the_rest(home: &Home, assets: &[AssetRef], migrated: &mut Migrated) -> Result<()> {
    let homes: HashSet<String> = assets.iter().map(|asset| asset.home()).collect();
    let names: BTreeSet<String> = folder::entries(&home.stash)?.into_iter().map(|(name, _)| name).collect();
    for name in names.iter().filter(|name| {
        ![".git", ".akm", renga_core::settings::POLICY_FILE].contains(&name.as_str())
            && !path::is_litter(name)
    }) {
        if CREDENTIAL_FOLDERS.contains(&name.as_str()) {
            migrated.leave(format!("{name}/"), "it holds credentials, which are never committed");
        } else if AssetType::of_folder(name).is_none() {
            migrated.leave(name, "renga has no such type of asset");
        } else {
            let mut leaves = Vec::new();
            folder::walk(&home.stash.join(name), name, &mut leaves)?;
            let is_carried = |file: &str| path::folders(file).chain([file]).any(|part| homes.contains(part));
            for leaf in leaves.iter().filter(|leaf| !is_carried(&leaf.path)) {
                migrated.leave(&leaf.path, "it is not part of an asset");
            }
        }
    }
    Ok(())
}
