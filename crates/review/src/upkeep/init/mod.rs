//! Making a folder a stash.

mod exclude;
pub(crate) mod files;
mod layout;
mod policy;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Serialize;

use renga_core::asset::{AssetRef, AssetType, path};
use renga_core::error::{Code, Error, IoContext, Result};
use renga_core::git::{Checkout, CommitId, Repo, command};
use renga_core::layout::Layout;
use renga_core::progress::Silent;
use renga_core::settings::{POLICY_FILE, Policy};
use renga_core::stash::{Stash, resolve, scan};
use renga_core::text::one_line;
use renga_core::validate::as_is::Adoptable;
use renga_core::{Environment, Run};

use self::exclude::{Rules, is_agent_home};
use self::files::{LeftOut, asset_files};
use self::layout::{Found, find_layout};
use self::policy::policy_edits;
use super::absorb::absorb_former_queues;
use crate::audit::sync_state::STARTED_HERE;
use crate::open;
use crate::write::{Hooks, PolicyEdit, adopt};

/// What `init` is about to do.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Plan {
    #[serde(skip)]
    env: Arc<Environment>,
    pub stash_dir: PathBuf,
    /// The repository that already covers the folder. Without one, the stash gets its own.
    pub repository: Option<PathBuf>,
    pub assets: usize,

    pub is_new: bool,
    /// The patterns that are written and cover something now, each with its type and how many assets it has.
    pub patterns: Vec<Covered>,
    /// The stashes that this one takes over, with their queues.
    pub widened_from: Vec<String>,
    #[serde(skip)]
    layout: Layout,
    #[serde(skip)]
    policies: Vec<PolicyEdit>,
    /// What will be committed, from the stash's root.
    pub files: Vec<String>,
    #[serde(skip)]
    adoptable: Vec<Adoptable>,
    pub left_out: Vec<LeftOut>,
    /// The assets that are links out of the repository. They are searched, and take no proposal.
    pub outside: Vec<AssetRef>,
    /// It is an agent's home, so git is told to ignore all of it but what people write.
    pub ignores_the_rest: bool,
    /// The assets that are not UTF-8, which neither agents nor renga can read.
    pub not_utf8: Vec<AssetRef>,
}

#[derive(Debug, Serialize)]
pub struct Covered {
    #[serde(rename = "type")]
    pub kind: AssetType,
    pub pattern: String,
    pub assets: usize,
}

/// How many of `assets` each pattern is the first to cover, for the patterns that `existing` lacks.
fn coverage(layout: &Layout, existing: Option<&Layout>, assets: &[AssetRef]) -> Vec<Covered> {
    let mut counts: BTreeMap<_, usize> = BTreeMap::new();
    for asset in assets.iter().filter(|asset| existing.is_none_or(|existing| !existing.covers(asset))) {
        let pattern = layout.patterns_of(asset.kind()).iter().find(|pattern| pattern.matches(&asset.home()));
        pattern
            .into_iter()
            .for_each(|pattern| *counts.entry((asset.kind(), pattern.to_string())).or_default() += 1);
    }
    let mut covered =
        Vec::from_iter(counts.into_iter().map(|((kind, pattern), assets)| Covered { kind, pattern, assets }));
    covered.sort_by_key(|covered| std::cmp::Reverse(covered.assets));
    covered
}

pub fn plan(env: &Arc<Environment>, dir: &Path) -> Result<Plan> {
    let root = dir.canonicalize().or_else(|_| std::path::absolute(dir)).cannot("find", dir)?;
    if root.exists() && !root.is_dir() {
        return Err(Error::usage(
            format!("{} is not a folder", root.display()),
            "Name a folder, new or not.",
        ));
    }
    let root = Stash::widened(&root).unwrap_or(root);
    let existing = Some(Policy::load(&root)?.layout).filter(|_| root.join(POLICY_FILE).exists());
    let covering = covering_repository(env, &root)?;
    let ignores_the_rest = is_agent_home(env, &root, covering.as_ref());
    let Found { layout, taken_over, main_files } =
        find_layout(env, &root, covering.as_ref(), ignores_the_rest, existing.as_ref())?;
    let policies = if existing.as_ref() == Some(&layout) {
        Vec::new()
    } else {
        policy_edits(&root, &layout, &taken_over)?
    };
    let (mut adoptable, mut left_out) = asset_files(&root, &main_files)?;
    adoptable.retain(|file| policies.iter().all(|policy| policy.path != file.path()));
    if let Some(stash) = &covering {
        let repo = Repo::open(stash)?;
        let checkout = Checkout::read(&repo)?;
        // Files that are already tracked are the user's to commit, changed or not.
        let is_new =
            |path: &str| checkout.trees.entry(&stash.in_repository(path)).is_ok_and(|entry| entry.is_none());
        left_out.retain(|file| is_new(&file.path));
        let new = adoptable.into_iter().filter(|file| is_new(file.path()));
        let mut new: Vec<(String, Adoptable)> =
            new.map(|file| (stash.in_repository(file.path()), file)).collect();
        // A file that an earlier `init` left out, and that is now valid, is committed despite its
        // ignore rule.
        let rules = Rules::of(stash);
        let is_hidden_by_us = |file: &Adoptable| {
            rules.hides_the_rest()
                && existing.as_ref().is_some_and(|old| !old.reaches(path::split(file.path()).0))
                && !file.path().contains("skills/")
        };
        let mut mended: Vec<_> =
            new.extract_if(.., |(_, file)| rules.leaves_out(file.path()) || is_hidden_by_us(file)).collect();
        checkout.drop_ignored(&mut new, |(path, _)| path)?;
        new.append(&mut mended);
        adoptable = new.into_iter().map(|(_, file)| file).collect();
    }
    let assets = scan::sorted_assets(&main_files);
    let workdir = covering.as_ref().map_or(root.as_path(), Stash::workdir);
    let outside = assets
        .iter()
        .filter(|asset| !resolve(&root.join(asset.main_path())).starts_with(workdir))
        .cloned()
        .collect();
    Ok(Plan {
        ignores_the_rest,
        is_new: existing.is_none() || adoptable.iter().any(|file| file.path() == POLICY_FILE),
        patterns: coverage(&layout, existing.as_ref(), &assets),
        widened_from: taken_over,
        layout,
        env: env.clone(),
        not_utf8: assets
            .iter()
            .filter(|asset| !files::is_readable_by_agents(&root.join(asset.main_path())))
            .cloned()
            .collect(),
        repository: covering.map(|stash| stash.workdir().to_owned()),
        stash_dir: root,
        assets: assets.len(),
        files: adoptable
            .iter()
            .map(Adoptable::path)
            .chain(policies.iter().map(|policy| policy.path.as_str()))
            .map(str::to_owned)
            .collect(),
        policies,
        adoptable,
        left_out,
        outside,
    })
}

/// Whether `init`'s rule to ignore all but assets is set in a folder that is not an agent's home,
/// where it hides a project's own files.
pub(crate) fn hides_a_project(stash: &Stash) -> bool {
    Rules::of(stash).hides_the_rest() && !is_agent_home(&stash.env, stash.root(), Some(stash))
}

/// `root` as a stash in the repository that contains it. A repository that ignores the folder does not count.
fn covering_repository(env: &Arc<Environment>, root: &Path) -> Result<Option<Stash>> {
    let Some(existing) = root.ancestors().find(|dir| dir.exists()) else {
        return Ok(None);
    };
    let Some(above) = Stash::in_repository_at(env, existing)? else {
        return Ok(None);
    };
    let rest = root.strip_prefix(existing).unwrap_or(root).to_string_lossy();
    let stash = if rest.is_empty() { above } else { above.sibling(&above.in_repository(&rest)) };
    let mut probes = vec![stash.in_repository(POLICY_FILE)];
    let repo = Repo::open(&stash)?;
    Checkout::read(&repo)?.drop_ignored(&mut probes, |path| path)?;
    Ok((!probes.is_empty() || stash.prefix().is_empty()).then_some(stash))
}

impl Plan {
    /// Creates the stash. Returns the commit, unless there was nothing to commit.
    pub fn carry_out(&self, hooks: Hooks) -> Result<Option<CommitId>> {
        let root = &self.stash_dir;
        let (had_folder, had_git) = (root.exists(), root.join(".git").exists());
        let result = fs::create_dir_all(root).cannot("create", root).and_then(|()| self.commit(hooks));
        if result.as_ref().is_err_and(|error| error.code == Code::RepositoryNotReady) {
            // Leave things as they were found.
            if self.repository.is_none() && !had_git {
                let _ = fs::remove_dir_all(root.join(".git"));
            }
            if !had_folder {
                let _ = fs::remove_dir(root);
            }
        }
        result
    }

    fn commit(&self, hooks: Hooks) -> Result<Option<CommitId>> {
        let root = &self.stash_dir;
        if self.repository.is_none() {
            let is_set = command::run(root, &["config", "init.defaultBranch"]).is_ok();
            command::run(
                root,
                if is_set { &["init", "--quiet"] } else { &["init", "--quiet", "--initial-branch=main"] },
            )?;
        }
        let stash = Stash::in_repository_at(&self.env, root)?.ok_or_else(|| {
            Error::new(
                Code::GitFailed,
                format!("cannot use the repository of {}", root.display()),
                "See whether `git status` works there.",
            )
        })?;
        let stash = if root.join(POLICY_FILE).exists() { Stash::open(&self.env, root)? } else { stash };
        let message = match (self.is_new, &self.widened_from[..]) {
            (_, [first, ..]) => format!("Widen the renga stash at {}", one_line(first)),
            (true, _) => "Start a renga stash".to_owned(),
            (false, _) => "Bring more files into the renga stash".to_owned(),
        };
        let mut rules = Rules::of(&stash);
        rules.hide_the_rest(self.ignores_the_rest, &self.layout);
        // In an existing project, the ignore rules are left to its owners.
        if rules.are_rengas() || (stash.prefix().is_empty() && Repo::open(&stash)?.head()?.is_none()) {
            rules.update(self.left_out.iter().map(|file| file.path.as_str()), &self.files);
        }
        rules.save()?;
        if !self.files.is_empty() {
            let repo = Repo::open(&stash)?;
            repo.ready_branch().and_then(|_| repo.signatures(Default::default()))?;
        }
        let decider = open(stash, Run::Real, &Silent)?.with_hooks(hooks);
        if self.files.is_empty() {
            return Ok(None);
        }
        if self.is_new && self.widened_from.is_empty() {
            decider.queue.write(|| decider.queue.set_note(STARTED_HERE, &true))?;
        }
        let lock = decider.lock()?;
        let commit =
            adopt(decider.writer(&lock)?, &decider.recorder, &self.adoptable, &self.policies, &message)?;
        drop(lock);
        absorb_former_queues(&decider.stash.reloaded(), &decider.recorder)?;
        Ok(commit)
    }
}
