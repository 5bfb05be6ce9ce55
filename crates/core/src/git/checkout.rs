//! A snapshot of HEAD and the index, and files as git would check them out.

use std::cell::{OnceCell, RefCell, RefMut};
use std::path::{Path, PathBuf};

use gix::objs::tree::EntryKind;
use gix::worktree::stack::state::ignore::Source;
use gix::{ObjectId, glob, ignore};

use super::{Entry, Filters, GitContext, Repo, Trees};
use crate::asset::{AssetRef, File, Files, Live, path};
use crate::change::endings;
use crate::error::{Code, Error, Result};
use crate::layout::Layout;
use crate::stash::resolve;

pub struct Checkout<'r> {
    pub repo: &'r Repo,
    pub head: Option<ObjectId>,
    pub trees: Trees<'r>,
    pub index: gix::index::File,
    /// False where the file system cannot keep the executable bit (`core.fileMode`).
    pub trusts_modes: bool,
    filters: OnceCell<RefCell<Filters<'r>>>,
}

impl<'r> Checkout<'r> {
    pub fn read(repo: &'r Repo) -> Result<Self> {
        let head = repo.head()?;
        let options = gix::index::decode::Options { thread_limit: Some(1), ..Default::default() };
        // Git does not verify the checksum on reading either.
        let index = gix::index::File::at_or_default(
            repo.stash.git_dir().join("index"),
            repo.git.object_hash(),
            true,
            options,
        );
        Ok(Self {
            repo,
            head,
            trees: Trees::of(repo, head)?,
            index: index.git("read git's index")?,
            trusts_modes: repo.git.config_snapshot().boolean("core.fileMode").unwrap_or(true),
            filters: OnceCell::new(),
        })
    }

    fn filters(&self) -> Result<RefMut<'_, Filters<'r>>> {
        if let Some(filters) = self.filters.get() {
            return Ok(filters.borrow_mut());
        }
        let filters = Filters::new(self.repo, &self.index)?;
        Ok(self.filters.get_or_init(|| RefCell::new(filters)).borrow_mut())
    }

    /// What git would store for these bytes of the working tree.
    pub fn stored_form(&self, path: &str, bytes: &[u8]) -> Result<Vec<u8>> {
        self.filters()?.for_git(path, bytes, &self.index)
    }

    /// A committed file as it would be in the working tree.
    pub fn checked_out(&self, path: &str, entry: Entry) -> Result<File> {
        let bytes = self.filters()?.for_worktree(path, &self.repo.blob(entry.id)?)?;
        Ok(File::new(bytes, entry.kind == EntryKind::BlobExecutable))
    }

    /// An asset's files in the commit of `trees`, as they would be checked out. If git would store
    /// either line ending as the same blob, the ending in `live` is used.
    pub fn asset_in(&self, trees: &Trees, asset: &AssetRef, live: &Live) -> Result<Files> {
        let main = live.main_path(asset);
        let main_in_repository = self.repo.stash.repository_path(asset, &main)?;
        let mut entries =
            Vec::from_iter(trees.entry(&main_in_repository)?.map(|entry| (main, main_in_repository, entry)));
        if asset.is_skill() {
            let folder = self.scope_of(asset)?;
            for (inside, entry) in trees.files(&folder)? {
                entries.extend(
                    path::below(&inside, &folder)
                        .map(|name| (path::join(asset.as_str(), name), inside.clone(), entry)),
                );
            }
        }
        let mut files = Files::new();
        for (path, inside, entry) in entries {
            if !entry.is_file() || path.split('/').any(path::is_litter) {
                continue;
            }
            let mut file = self.checked_out(&inside, entry)?;
            if let Some(live) = live.files.get(&path) {
                let restyled = endings::copy(live, file.clone());
                if restyled != file
                    && self.repo.blob_id(&self.stored_form(&inside, &restyled.bytes)?)? == entry.id
                {
                    file = restyled;
                }
                file.executable = if self.trusts_modes { file.executable } else { live.executable };
            }
            files.insert(path, file);
        }
        Ok(files)
    }

    /// The folder or the file in the repository that an asset consists of.
    pub fn scope_of(&self, asset: &AssetRef) -> Result<String> {
        if !asset.is_skill() {
            return self.repo.stash.repository_path(asset, &asset.main_path());
        }
        let inside = self.repo.stash.repository_path(asset, &path::join(asset.as_str(), "any file"))?;
        Ok(path::split(&inside).0.to_owned())
    }

    /// The path of every tracked file, from the repository's root.
    pub fn tracked(&self) -> impl Iterator<Item = &str> {
        self.index.entries().iter().filter_map(|entry| std::str::from_utf8(entry.path(&self.index)).ok())
    }

    /// The path of every tracked file in the stash, from its root.
    pub fn tracked_in_stash(&self) -> impl Iterator<Item = &str> {
        self.tracked().filter_map(|file| path::below(file, self.repo.stash.prefix()))
    }

    /// What the committed links among the assets lead to: each link's path in the stash, with a path in
    /// the repository.
    pub fn linked_places(&self, layout: &Layout) -> Vec<(String, String)> {
        let stash = &self.repo.stash;
        let mut linked: Vec<(String, String)> = Vec::new();
        let links =
            self.index.entries().iter().filter(|entry| entry.mode == gix::index::entry::Mode::SYMLINK);
        for link in links.map(|entry| entry.path(&self.index).to_string()) {
            let own =
                path::below(&link, stash.prefix()).filter(|name| layout.reaches(name)).map(str::to_owned);
            let through = || linked.iter().find_map(|(name, place)| path::moved(&link, place, name));
            let Some(name) = own.or_else(through) else { continue };
            // Retargeting an intermediate link changes the asset just as editing the final target does.
            let places = places_on_the_way(&stash.workdir().join(&link))
                .into_iter()
                .skip(1)
                .filter(|place| !stash.root().starts_with(place));
            linked.extend(places.filter_map(|place| {
                Some((name.clone(), place.strip_prefix(stash.workdir()).ok()?.to_str()?.to_owned()))
            }));
        }
        linked
    }

    /// Refuses if the index holds a version of `path` that is neither committed nor in the working
    /// tree, since replacing its entry would lose that version.
    pub fn require_no_only_copy(&self, path: &str) -> Result<()> {
        match self.index.entry_by_path(path.into()) {
            Some(entry)
                if self.trees.entry(path)?.map(|committed| committed.id) != Some(entry.id)
                    && !self.has_same_content(entry)? =>
            {
                Err(Error::new(
                    Code::UncommittedChanges,
                    format!("{path} has one version staged and another in the working tree"),
                    "Keep one with `git add` or `git restore`, then run the command again.",
                ))
            }
            _ => Ok(()),
        }
    }

    /// Drops the items whose paths git ignores, and `.env` files. Tracked files are always kept.
    /// A folder's path ends with a slash.
    pub fn drop_ignored<T>(&self, items: &mut Vec<T>, path_of: impl Fn(&T) -> &str) -> Result<()> {
        if items.is_empty() {
            return Ok(());
        }
        let mut excludes = self
            .repo
            .git
            .excludes(&self.index, Some(root_is_never_ignored()), Source::default())
            .git("read git's ignore rules")?;
        items.retain(|item| {
            let path = path_of(item);
            let (path, mode) =
                path.strip_suffix('/').map_or((path, None), |dir| (dir, Some(gix::index::entry::Mode::DIR)));
            self.index.entry_by_path(path.into()).is_some()
                || !(path::is_env_file(path)
                    || excludes.at_path(path, mode).is_ok_and(|rules| rules.is_excluded()))
        });
        Ok(())
    }
}

/// A rule that un-ignores the root. gix matches `/*` against the root's own empty path, and would then
/// ignore every file whatever the `!` rules say. Git never ignores the root.
fn root_is_never_ignored() -> ignore::Search {
    let pattern =
        glob::Pattern { text: "".into(), mode: glob::pattern::Mode::NEGATIVE, first_wildcard_pos: None };
    let rule =
        glob::search::pattern::Mapping { pattern, value: ignore::Kind::Expendable, sequence_number: 0 };
    ignore::Search {
        patterns: vec![glob::search::pattern::List { patterns: vec![rule], source: None, base: None }],
    }
}

/// Each symlink that `path` resolves through, and then its final target.
fn places_on_the_way(path: &Path) -> Vec<PathBuf> {
    const MOST_LINKS: usize = 40;
    let mut places = Vec::new();
    let mut path = path.to_owned();
    while places.len() < MOST_LINKS {
        let Some(link) = path.ancestors().filter(|part| part.is_symlink()).last() else {
            places.extend(path.canonicalize());
            break;
        };
        let folder = resolve(link.parent().unwrap_or(link));
        places.push(folder.join(link.file_name().unwrap_or_default()));
        let rest = path.strip_prefix(link).unwrap_or(&path).components();
        path = folder.join(link.read_link().unwrap_or_default()).components().chain(rest).collect();
    }
    places
}
