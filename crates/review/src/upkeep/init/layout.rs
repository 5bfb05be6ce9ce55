//! The layout that `init` gives a stash: what it finds, added to what the stash has.

use std::collections::HashSet;
use std::path::Path;

use renga_core::asset::{AssetType, path};
use renga_core::error::Result;
use renga_core::git::{Checkout, Repo};
use renga_core::layout::conventions::{has_loadable_ending, is_agent_folder, is_foreign, literal};
use renga_core::layout::survey::Loadable;
use renga_core::layout::{Layout, Pattern};
use renga_core::settings::{POLICY_FILE, Policy};
use renga_core::stash::scan::{self, MainFile};
use renga_core::stash::{MOST_IMPORT_HOPS, Stash, folder, loadable, resolve};
use renga_core::{Agent, Environment};

pub struct Found {
    pub layout: Layout,
    /// The stashes in agents' folders below the root, which this one takes over.
    pub taken_over: Vec<String>,
    pub main_files: Vec<MainFile>,
}

/// `existing` is the layout of the stash that is already at `root`, if one is.
pub fn find_layout(
    env: &Environment,
    root: &Path,
    covering: Option<&Stash>,
    is_agent_home: bool,
    existing: Option<&Layout>,
) -> Result<Found> {
    let agent_folder = agent_folder_at(env, root, is_agent_home);
    let is_home = resolve(&env.home) == root;
    let files = if agent_folder.is_some() || is_home { Vec::new() } else { files_under(root, covering)? };
    let inner = inner_stashes(root, &files);
    let is_own = |file: &&String| !inner.iter().any(|stash| path::below(file, stash).is_some());
    let own = Vec::from_iter(files.iter().filter(is_own).cloned());
    let mut wanted = match agent_folder {
        _ if is_home => Layout::of_home(),
        Some(name) => Layout::of_agent_folder(name),
        None => Layout::of_folder(&own, covering.is_some(), &loadable_among(root, &own)),
    };
    let taken_over = if existing.is_none() { to_take_over(root, covering, &inner)? } else { Vec::new() };
    for stash in &inner {
        if taken_over.contains(stash) {
            wanted.take_over(stash, &Policy::load(&root.join(stash))?.layout, |dir| root.join(dir).exists());
        } else {
            wanted.exclude.extend(Pattern::try_from(literal(stash)));
        }
    }
    let nested = Vec::from_iter(files.iter().filter(|file| has_loadable_ending(file)).cloned());
    let scan = |layout: &Layout, kinds: &[AssetType]| {
        if root.exists() { scan::main_files_in(root, layout, &nested, kinds) } else { Ok(Vec::new()) }
    };
    let mut layout = match existing {
        Some(existing) => extended(existing, &wanted, &scan(&wanted, &LOADED_TYPES)?),
        None => wanted,
    };
    for _ in 0..MOST_IMPORT_HOPS {
        let mut starts =
            Vec::from_iter(scan(&layout, &[AssetType::Instruction])?.into_iter().map(|file| file.path));
        starts.retain(|file| !is_foreign(file));
        let mut targets = Vec::from_iter(starts.iter().flat_map(|file| loadable::through(root, file)));
        targets.retain(|target| {
            !layout.excludes(&target.path)
                && layout.owning(&target.path, |dir| scan::skill_file_in(&root.join(dir)).is_some()).is_none()
        });
        if targets.is_empty() {
            break;
        }
        targets
            .into_iter()
            .flat_map(|target| Pattern::try_from(target.pattern))
            .for_each(|pattern| layout.add(AssetType::Instruction, pattern));
    }
    Ok(Found { main_files: scan(&layout, &AssetType::ALL)?, layout, taken_over })
}

const LOADED_TYPES: [AssetType; 4] =
    [AssetType::Agent, AssetType::Command, AssetType::Instruction, AssetType::Skill];

/// `existing`, with each pattern of `wanted` that covers one of `found` which it misses. A stash that
/// gets its first layout gets the usual instruction files too.
fn extended(existing: &Layout, wanted: &Layout, found: &[MainFile]) -> Layout {
    let mut layout = existing.clone();
    let missed = scan::sorted_assets(found).into_iter().filter(|asset| {
        !existing.excludes(&asset.home()) && existing.of_main_path(&asset.main_path()).is_none()
    });
    for asset in missed {
        let pattern = wanted.patterns_of(asset.kind()).iter().find(|pattern| pattern.matches(&asset.home()));
        pattern.into_iter().for_each(|pattern| layout.add(asset.kind(), pattern.clone()));
    }
    if layout != *existing && !existing.is_stated {
        wanted
            .patterns_of(AssetType::Instruction)
            .iter()
            .for_each(|pattern| layout.add(AssetType::Instruction, pattern.clone()));
        (layout.is_stated, layout.exclude) = (true, wanted.exclude.clone());
    }
    layout
}

/// The usual name of the agent's folder that `root` is, if it is one.
fn agent_folder_at<'a>(env: &Environment, root: &'a Path, is_agent_home: bool) -> Option<&'a str> {
    let by_place = Agent::ALL
        .iter()
        .find(|agent| resolve(&agent.home(env)) == root)
        .map(|agent| agent.folder_name(false));
    let by_name = root.file_name().and_then(|name| name.to_str()).filter(|name| is_agent_folder(name));
    by_place.or(by_name).or(is_agent_home.then_some(".claude"))
}

/// The files under `root` that git tracks or would track, from there.
fn files_under(root: &Path, covering: Option<&Stash>) -> Result<Vec<String>> {
    let Some(stash) = covering else {
        let mut leaves = Vec::new();
        folder::walk(root, "", &mut leaves)?;
        let clones = Vec::from_iter(leaves.iter().filter_map(|leaf| leaf.path.strip_suffix("/.git")));
        let is_own = |file: &&str| !clones.iter().any(|clone| path::below(file, clone).is_some());
        return Ok(leaves.iter().map(|leaf| leaf.path.as_str()).filter(is_own).map(str::to_owned).collect());
    };
    let repo = Repo::open(stash)?;
    let checkout = Checkout::read(&repo)?;
    let untracked = checkout.untracked(stash.prefix(), None)?;
    let untracked = untracked.iter().filter_map(|file| path::below(file, stash.prefix()));
    Ok(checkout.tracked_in_stash().chain(untracked).map(str::to_owned).collect())
}

fn loadable_among(root: &Path, files: &[String]) -> Vec<Loadable> {
    let skills: HashSet<&str> = files.iter().filter_map(|file| path::skill_folder(file)).collect();
    let is_free = |file: &&String| {
        !path::folders(path::skill_folder(file).unwrap_or(file)).any(|folder| skills.contains(folder))
    };
    files.iter().filter(is_free).filter_map(|file| loadable::by_name(root, file)).collect()
}

fn inner_stashes(root: &Path, files: &[String]) -> Vec<String> {
    let policies = files.iter().filter(|file| path::ends_with(file, POLICY_FILE) && !is_foreign(file));
    let mut folders = Vec::from_iter(
        policies.map(|file| path::split(file).0).chain([".claude", ".agents"]).map(str::to_owned),
    );
    folders.retain(|folder| !folder.is_empty() && root.join(folder).join(POLICY_FILE).is_file());
    folders.sort();
    folders.dedup();
    folders
}

/// The stashes in agents' folders of the same repository. A stash has one policy, so of those that have
/// settings of their own, only the first is taken.
fn to_take_over(root: &Path, covering: Option<&Stash>, inner: &[String]) -> Result<Vec<String>> {
    let (mut taken, mut has_settings) = (Vec::new(), false);
    for stash in
        inner.iter().filter(|stash| is_agent_folder(path::split(stash).1) && literal(stash) == **stash)
    {
        let is_usual = Policy::load(&root.join(stash))?.has_usual_settings();
        if covering.is_some() && !root.join(stash).join(".git").exists() && (is_usual || !has_settings) {
            has_settings |= !is_usual;
            taken.insert(if is_usual { taken.len() } else { 0 }, stash.clone());
        }
    }
    Ok(taken)
}
