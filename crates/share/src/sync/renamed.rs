//! Keeping one queue in the ref when a stash is renamed, whichever name a clone knows it by.

use std::collections::{BTreeMap, BTreeSet};

use gix::ObjectId;
use gix::objs::Kind;

use renga_core::error::Result;
use renga_core::git::objects::{NewObjects, new_commit};
use renga_core::git::{Entry, Trees, anonymous_signature};
use renga_core::settings::POLICY_FILE;
use renga_review::Decider;

use super::incoming::read_small;
use super::layout::{Layout, SharedQueue};

/// This stash's queue in the ref at `tip`. If renames have spread it over several folders, they are
/// merged in a new commit, which the next push includes.
pub(crate) fn shared_queue(decider: &Decider, tip: Option<ObjectId>) -> Result<SharedQueue<'_>> {
    let (repo, own) = (decider.repo()?, decider.stash.key());
    let trees = Trees::of(repo, tip)?;
    let mut absent = BTreeMap::new();
    for folder in trees.children(trees.entry("")?)?.keys() {
        let other = decider.stash.sibling_with_key(folder);
        absent.extend(
            other
                .filter(|other| !other.root().join(POLICY_FILE).exists())
                .map(|other| (folder.clone(), other)),
        );
    }
    absent.remove(&own);
    let former_names = |folder: &str| -> Vec<String> {
        let list = trees
            .entry(&Layout::new(folder).moved_file())
            .ok()
            .flatten()
            .and_then(|entry| read_small(decider, entry).ok());
        String::from_utf8_lossy(&list.unwrap_or_default()).lines().map(str::to_owned).collect()
    };
    let home = absent.keys().find(|folder| former_names(folder).contains(&own)).unwrap_or(&own);

    let mut names = BTreeSet::from_iter(former_names(home));
    let mut later = vec![&decider.stash];
    while let Some(stash) = later.pop() {
        for (folder, other) in absent.iter().filter(|(folder, _)| *folder != home) {
            if !names.contains(folder) && stash.took_the_place_of(other) {
                names.insert(folder.clone());
                later.push(other);
            }
        }
    }
    let layout = Layout::new(home);
    let former = decider
        .stash
        .former_stashes()?
        .into_iter()
        .map(|(prefix, stash)| Layout::of_former(&stash.key(), prefix))
        .collect();
    let mut moves = BTreeMap::new();
    for folder in absent.keys().chain([&own]).filter(|folder| *folder != home && names.contains(*folder)) {
        for (path, entry) in trees.files(folder)? {
            let new = format!("{home}{}", &path[folder.len()..]);
            moves.extend(trees.entry(&new)?.is_none().then_some((new, Some(entry))));
            moves.insert(path, None);
        }
    }
    if moves.is_empty() {
        return Ok(SharedQueue { trees, commit: tip, layout, former });
    }
    let earlier: Vec<String> = names.iter().flat_map(|name| former_names(name)).collect();
    names.extend(earlier);
    let mut objects = NewObjects::new(repo);
    let list = objects
        .add(Kind::Blob, names.iter().map(|name| format!("{name}\n")).collect::<String>().into_bytes())?;
    moves.insert(layout.moved_file(), Some(Entry::file(list, false)));
    let tree = objects.add_tree(trees.root(), moves.iter().map(|(path, entry)| (path.as_str(), *entry)))?;
    let signatures = (anonymous_signature(decider.now), anonymous_signature(decider.now));
    let commit = Some(objects.add_object(&new_commit(tree, tip, signatures, "Follow a renamed stash\n"))?);
    decider.store_objects(objects)?;
    Ok(SharedQueue { trees: Trees::of(repo, commit)?, commit, layout, former })
}
