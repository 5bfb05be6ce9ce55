//! One branch of a remote repository, used as a small store of files.
//!
//! It is fetched into a scratch folder each time, so there is no local copy to go stale or to be
//! damaged. A save fails if someone else has saved since the fetch.

use std::os::unix::process::CommandExt;
use std::path::Path;

use gix::ObjectId;
use gix::objs::tree::Editor;
use rustix::process::{Resource, Rlimit, setrlimit};
use tempfile::TempDir;

use renga_core::asset::{File, Files};
use renga_core::clock::Time;
use renga_core::error::{Error, IoContext, Result};
use renga_core::git::objects::new_commit;
use renga_core::git::{Entry, GitContext, Trees, anonymous_signature, command};
use renga_core::limits;
use renga_core::text::one_line;

use super::reference::{RemoteRef, Session};

/// The most that a fetch may bring.
#[derive(Clone, Copy)]
pub struct Quota {
    pub files: usize,
    pub bytes: usize,
}

/// For the catalogue's branch of records.
pub(crate) const RECORDS_QUOTA: Quota = Quota { files: 100, bytes: limits::LEDGER_BYTES };

pub struct FileStore {
    url: String,
    name: String,
    git: gix::Repository,
    tip: Option<ObjectId>,
    quota: Quota,
    scratch: TempDir,
}

impl FileStore {
    /// A branch that does not exist yet has no files.
    pub fn fetch(url: &str, branch: &str, quota: Quota) -> Result<Self> {
        let name = format!("refs/heads/{branch}");
        let scratch = tempfile::tempdir().cannot("create", "a scratch folder")?;
        let remote = RemoteRef { session: Session::Scratch(scratch.path()), remote: url, name: &name };
        let seen = remote.tip()?;
        let format = format!("--object-format={}", seen.map_or_else(|| hash_of(url), |id| Ok(id.kind()))?);
        let mut init = command::git(
            scratch.path(),
            &["init", "--quiet", "--bare", "--template=", &format.to_lowercase()],
        );
        // gix has to read this repository's ref, and cannot read a reftable.
        init.env("GIT_DEFAULT_REF_FORMAT", "files");
        command::finish(init)?;
        if seen.is_some() {
            // Git cannot limit the size of a fetch, so RLIMIT_FSIZE limits the size of the pack.
            let limit = Some(quota.bytes as u64);
            let mut fetch = remote.fetch_command(&["--depth=1", "--keep"], &[format!("{name}:refs/fetched")]);
            // SAFETY: between fork and exec this makes one system call, and allocates nothing.
            unsafe {
                fetch.pre_exec(move || {
                    Ok(setrlimit(Resource::Fsize, Rlimit { current: limit, maximum: limit })?)
                })
            };
            remote.run(fetch).map_err(|error| match error.message.contains("index-pack") {
                true => limits::exceeded("what it holds is damaged or", limits::size(quota.bytes)),
                false => error,
            })?;
        }
        let git =
            gix::open_opts(scratch.path(), gix::open::Options::isolated()).git("open what was fetched")?;
        let tip = seen.map(|_| git.rev_parse_single("refs/fetched").map(gix::Id::detach)).transpose();
        Ok(Self { url: url.to_owned(), name, tip: tip.git("read what was fetched")?, git, quota, scratch })
    }

    pub fn tip(&self) -> Option<ObjectId> {
        self.tip
    }

    /// Reads every file of the branch. A small pack can unpack to a vast tree, so the quota applies here too.
    pub fn files(&self) -> Result<Files> {
        let trees = Trees::in_git(&self.git, self.tip)?;
        let (mut files, mut entries, mut bytes) = (Files::new(), 0, 0);
        let mut pending = Vec::from_iter(trees.entry("")?.map(|root| (String::new(), root)));
        while let Some((path, entry)) = pending.pop() {
            if !entry.is_tree() && !entry.is_file() {
                return Err(Error::usage(
                    format!("{} is a link", one_line(&path)),
                    "Only files belong there.",
                ));
            }
            bytes +=
                path.len() + self.git.find_header(entry.id).git("read what was fetched")?.size() as usize;
            if bytes > self.quota.bytes {
                return Err(limits::exceeded("what it holds", limits::size(self.quota.bytes)));
            }
            if entry.is_file() {
                let content = self.git.find_blob(entry.id).git("read what was fetched")?.take_data();
                files.insert(path, File::new(content, entry == Entry::file(entry.id, true)));
                continue;
            }
            let children = trees.children(Some(entry))?;
            entries += children.len();
            if entries > self.quota.files {
                return Err(limits::exceeded("what it holds", format!("{} files", self.quota.files)));
            }
            pending.extend(
                children.iter().map(|(name, child)| (renga_core::asset::path::join(&path, name), *child)),
            );
        }
        Ok(files)
    }

    /// Replaces the branch's files with `files` in an anonymous commit, and pushes it. Does nothing
    /// if they are unchanged.
    pub fn save(&mut self, files: &Files, message: &str, now: Time) -> Result<()> {
        let git = &self.git;
        let mut editor = Editor::new(gix::objs::Tree::empty(), &git.objects, git.object_hash());
        for (path, file) in files {
            let entry =
                Entry::file(git.write_blob(&file.bytes).git("store a file")?.detach(), file.executable);
            editor.upsert(path.split('/'), entry.kind, entry.id).git("edit a tree")?;
        }
        let tree = editor.write(|tree| git.write_object(tree).map(gix::Id::detach).git("store a tree"))?;
        if Trees::in_git(git, self.tip)?.root() == Some(tree) {
            return Ok(());
        }
        let commit = new_commit(
            tree,
            self.tip,
            (anonymous_signature(now), anonymous_signature(now)),
            &format!("{message}\n"),
        );
        let commit = git.write_object(commit).git("store a commit")?.detach();
        RemoteRef { session: Session::Scratch(self.scratch.path()), remote: &self.url, name: &self.name }
            .swap(self.tip, commit)?;
        self.tip = Some(commit);
        Ok(())
    }
}

/// Where a branch is now, if it exists. Nothing is fetched.
pub(crate) fn tip_of(url: &str, branch: &str) -> Result<Option<ObjectId>> {
    RemoteRef {
        session: Session::Scratch(Path::new("/")),
        remote: url,
        name: &format!("refs/heads/{branch}"),
    }
    .tip()
}

/// The hash algorithm of a remote's objects. A remote with no refs reveals it only to a clone.
fn hash_of(url: &str) -> Result<gix::hash::Kind> {
    let scratch = tempfile::tempdir().cannot("create", "a scratch folder")?;
    let remote = RemoteRef { session: Session::Scratch(scratch.path()), remote: url, name: "HEAD" };
    let listing = remote.run(remote.git(&["ls-remote", "--", url]))?;
    if let Some(id) = listing.split('\t').next().and_then(|id| id.parse::<ObjectId>().ok()) {
        return Ok(id.kind());
    }
    remote.run(remote.git(&["clone", "--quiet", "--bare", "--template=", "--", url, "."]))?;
    Ok(remote.run(remote.git(&["rev-parse", "--show-object-format"]))?.trim_end().parse().unwrap_or_default())
}
