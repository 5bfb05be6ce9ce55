//! The commits that are not proposals: files that are already there, as they are, and the policy.

use std::fs;
use std::os::unix::ffi::OsStrExt;

use gix::index::entry::Stat;

use renga_core::asset::File;
use renga_core::error::{Code, Error, IoContext, Result};
use renga_core::git::CommitId;
use renga_core::queue::Recorder;
use renga_core::stash::folder;
use renga_core::stash::stamp::Stamper;
use renga_core::validate::as_is::{Adoptable, ValidPolicy};

use super::edit::Edit;
use super::transaction::Transaction;
use super::writer::Writer;

/// A change to a policy file. `path` is from the stash's root.
#[derive(Debug)]
pub struct PolicyEdit {
    pub path: String,
    pub before: Option<File>,
    pub after: Option<ValidPolicy>,
}

/// Commits `files` as they are, together with changes to policies.
pub fn adopt(
    writer: Writer,
    queue: &Recorder,
    files: &[Adoptable],
    policies: &[PolicyEdit],
    message: &str,
) -> Result<Option<CommitId>> {
    let stash = &writer.checkout.repo.stash;
    let stamper =
        if files.is_empty() { Stamper::new(stash.root()) } else { Stamper::after_a_tick(stash.root()) }?;
    let edit = |file: &Adoptable| {
        let path = &stash.in_repository(file.path());
        writer.checkout.require_no_only_copy(path)?;
        let place = stash.workdir().join(path);
        let metadata = gix::index::fs::Metadata::from_path_no_follow(&place).ok();
        let is_link = metadata.as_ref().is_some_and(|metadata| metadata.is_symlink());
        // A second edit in the same clock tick would not change the stat, so a recent file gets
        // none and git re-reads it.
        let stat = metadata
            .and_then(|metadata| Stat::from_fs(&metadata).ok())
            .filter(|stat| stamper.is_settled(stat.ctime.secs.into(), stat.ctime.nsecs))
            .unwrap_or_default();
        let before = if is_link {
            Some(File::new(fs::read_link(&place).cannot("read", &place)?.as_os_str().as_bytes(), false))
        } else {
            folder::read_if_file(&place)?
        };
        if !file.is(before.as_ref().filter(|_| !is_link)) {
            return Err(Error::new(
                Code::ResultChanged,
                format!("{path} has just changed"),
                "Run the command again.",
            ));
        }

        Ok(Edit {
            path: stash.as_git_spells(path.clone()),
            after: before.clone(),
            before,
            own_folders: 0,
            is_main: false,
            is_link,
            stat,
        })
    };
    let policies_edits = policies.iter().map(|policy| policy_edit(&writer, policy));
    let edits = files.iter().map(edit).chain(policies_edits).collect::<Result<_>>()?;
    let mut texts = policies.iter().flat_map(|policy| &policy.after).map(|policy| &policy.file().bytes);
    Transaction { edits, message: Some(format!("{message}\n")), events: Vec::new() }.run(
        writer,
        queue,
        move || texts.try_for_each(|bytes| queue.put(bytes)),
    )
}

/// Refuses a committed policy that has been edited, since the commit would pass that edit off as renga's.
fn policy_edit(writer: &Writer, policy: &PolicyEdit) -> Result<Edit> {
    let path = writer.checkout.repo.stash.in_repository(&policy.path);
    if writer.checkout.trees.entry(&path)?.is_some() && !writer.checkout.uncommitted(&path)?.is_empty() {
        return Err(Error::new(
            Code::UncommittedChanges,
            format!("{path} has uncommitted changes"),
            "Commit them first.",
        ));
    }
    let (before, after) = (policy.before.clone(), policy.after.as_ref().map(|policy| policy.file().clone()));
    Ok(Edit { path, before, after, own_folders: 0, is_main: false, is_link: false, stat: Stat::default() })
}
