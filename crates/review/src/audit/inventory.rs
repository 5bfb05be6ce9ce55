//! What a working tree holds that has not been through the queue: uncommitted edits of assets, and files
//! that an agent would load and the layout does not cover.

use std::collections::{BTreeSet, HashSet};

use renga_core::asset::{AssetRef, AssetType, SKILL_FILE, path};
use renga_core::error::Result;
use renga_core::git::Checkout;
use renga_core::layout::conventions::{has_loadable_ending, is_foreign};
use renga_core::layout::{Layout, Sieve};
use renga_core::settings::POLICY_FILE;
use renga_core::stash::{Stash, loadable, scan};

/// Each path here is from the repository's root.
#[derive(Default)]
pub struct Inventory {
    pub edits: Vec<(AssetRef, String)>,
    pub uncovered: BTreeSet<String>,
}

/// The folders in the repository that hold a stash.
pub struct Stashes(pub BTreeSet<String>);

impl Stashes {
    pub fn among<'a>(files: impl Iterator<Item = &'a str>) -> Self {
        let policies = files.filter(|file| path::ends_with(file, POLICY_FILE) && !is_foreign(file));
        Self(policies.map(|file| path::split(file).0.to_owned()).collect())
    }

    /// Whether another stash than `stash` is nearer to `file`, and so answers for it.
    pub fn is_anothers(&self, stash: &Stash, file: &str) -> bool {
        let is_inside = path::below(file, stash.prefix()).is_some();
        let is_nearer =
            |other: &String| other != stash.prefix() && (!is_inside || other.len() > stash.prefix().len());
        self.0.iter().any(|other| is_nearer(other) && path::below(file, other).is_some())
    }
}

/// Tells whose a file in the stash is, by git's index.
struct Owners<'a> {
    stash: &'a Stash,
    layout: &'a Layout,
    skills: &'a HashSet<&'a str>,
}

impl<'a> Owners<'a> {
    fn home_of<'p>(&self, file: &'p str) -> Option<(AssetType, &'p str)> {
        let inside = path::below(file, self.stash.prefix())?;
        self.layout.home_of(inside, |folder| {
            self.skills.contains(folder) || path::skill_folder(inside) == Some(folder)
        })
    }

    /// Whether an agent would load `file`, which is no asset's.
    fn is_loadable(&self, file: &str) -> bool {
        let inside = path::below(file, self.stash.prefix());
        let is_in_a_skill = || {
            inside.is_some_and(|inside| {
                path::folders(inside)
                    .any(|folder| self.skills.contains(folder) && path::skill_folder(inside) != Some(folder))
            })
        };
        has_loadable_ending(file)
            && inside.is_none_or(|inside| !self.layout.excludes(inside))
            && (inside.is_some_and(|inside| self.layout.is_among_assets(inside))
                || loadable::by_name(self.stash.workdir(), file).is_some())
            && !is_in_a_skill()
    }
}

pub fn take_inventory(checkout: &Checkout) -> Result<Inventory> {
    let stash = &checkout.repo.stash;
    let (layout, prefix) = (stash.layout()?, stash.prefix());
    let sieve = Sieve::new(layout, prefix, checkout.tracked_in_stash());
    let owners = Owners { stash, layout, skills: &sieve.skills };
    let is_owned = |file: &str| owners.home_of(file).is_some();
    let untracked = checkout.untracked(prefix, Some(&sieve))?;
    let mut changed = checkout.staged_or_modified(prefix, Some(&sieve))?;
    changed.extend(untracked.iter().cloned());
    let mut changed = Vec::from_iter(
        changed.into_iter().filter_map(|file| Some((path::below(&file, prefix)?.to_owned(), file))),
    );
    for (name, place) in checkout.linked_places(layout) {
        changed.extend(
            checkout
                .uncommitted(&place)?
                .into_iter()
                .filter_map(|file| Some((path::moved(&file, &place, &name)?, file))),
        );
    }

    let is_skill = |folder: &str| {
        let committed = checkout.trees.entry(&stash.in_repository(&path::join(folder, SKILL_FILE)));
        scan::skill_file_in(&stash.root().join(folder)).is_some()
            || committed.is_ok_and(|entry| entry.is_some())
    };
    // A symlink to a skill belongs to that skill, which `owning` sees only with a trailing slash.
    let owner = |name: &str| {
        layout
            .owning(name, is_skill)
            .or_else(|| layout.owning(&format!("{name}/"), is_skill).filter(AssetRef::is_skill))
    };
    let mut inventory = Inventory::default();
    inventory.edits.extend(changed.into_iter().filter_map(|(name, file)| Some((owner(&name)?, file))));
    inventory.edits.sort();
    let mut listed = HashSet::new();
    inventory.edits.retain(|(_, file)| listed.insert(file.clone()));

    let mut passes = sieve.in_order();
    for file in checkout
        .tracked()
        .chain(untracked.iter().map(String::as_str))
        .filter(|file| passes(file) && has_loadable_ending(file))
    {
        match owners.home_of(file) {
            Some((AssetType::Instruction, home)) => {
                let targets = loadable::through(stash.root(), home)
                    .into_iter()
                    .filter(|target| !layout.excludes(&target.path));
                inventory.uncovered.extend(
                    targets.map(|target| stash.in_repository(&target.path)).filter(|file| !is_owned(file)),
                );
            }
            None if !listed.contains(file) && owners.is_loadable(file) => {
                inventory.uncovered.extend([file.to_owned()])
            }
            _ => {}
        }
    }
    if !inventory.edits.is_empty() || !inventory.uncovered.is_empty() {
        let (stashes, linked) = (Stashes::among(checkout.tracked()), checkout.linked_places(layout));
        let is_linked = |file: &str| linked.iter().any(|(_, place)| path::moved(file, place, "").is_some());
        inventory.edits.retain(|(_, file)| is_linked(file) || !stashes.is_anothers(stash, file));
        inventory.uncovered.retain(|file| {
            !is_linked(file) && !stashes.is_anothers(stash, file) && stash.workdir().join(file).exists()
        });
    }
    Ok(inventory)
}

/// What to do about the files in [`Inventory::uncovered`].
pub const UNCOVERED_HINT: &str = "`renga init` at the repository's root brings them under review. Delete a stray copy, or \
    list it under `exclude` in the [layout] of renga.toml.";
