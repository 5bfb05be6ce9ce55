//! The commits that are not proposals: files that are already there, as they are, and the policy.

use std::fs;
use std::os::unix::ffi::OsStrExt;

use gix::index::entry::Stat;

use renga_core::asset::File;
use renga_core::error::{Code, Error, IoContext, Result};
use renga_core::git::CommitId;
use renga_core::queue::Recorder;
use renga_core::settings::{POLICY_FILE, POLICY_TEMPLATE};
use renga_core::stash::folder;
use renga_core::stash::stamp::Stamper;
use renga_core::validate::as_is::{Adoptable, ValidPolicy};

use super::edit::Edit;
use super::transaction::Transaction;
use super::writer::Writer;

/// Commits `files` as they are. The only file that this ever creates is
/// the policy, if it is among them and missing.
pub fn adopt(writer: Writer, queue: &Recorder, files: &[Adoptable]) -> Result<Option<CommitId>> {
    let stash = &writer.checkout.repo.stash;
    let stamper = Stamper::after_a_tick(stash.root())?;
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
        let template =
            (*path == stash.in_repository(POLICY_FILE)).then(|| File::new(POLICY_TEMPLATE.as_bytes(), false));
        Ok(Edit {
            path: stash.as_git_spells(path.clone()),
            after: before.clone().or(template),
            before,
            own_folders: 0,
            is_main: false,
            is_link,
            stat,
        })
    };
    let edits = files.iter().map(edit).collect::<Result<_>>()?;
    let transaction =
        Transaction { edits, message: Some("Start a renga stash\n".to_owned()), events: Vec::new() };
    transaction.run(writer, queue, || queue.put(POLICY_TEMPLATE.as_bytes()))
}

/// Commits a new policy in place of `before`, which must be both live and committed.
pub fn replace_policy(
    writer: Writer,
    queue: &Recorder,
    before: Option<File>,
    policy: &ValidPolicy,
    message: &str,
) -> Result<Option<CommitId>> {
    let path = writer.checkout.repo.stash.in_repository(POLICY_FILE);
    if !writer.checkout.uncommitted(&path)?.is_empty() {
        return Err(Error::new(
            Code::UncommittedChanges,
            format!("{path} has uncommitted changes"),
            "Commit them first.",
        ));
    }
    let after = Some(policy.file().clone());
    let edits = vec![Edit {
        path,
        before,
        after,
        own_folders: 0,
        is_main: false,
        is_link: false,
        stat: Stat::default(),
    }];
    Transaction { edits, message: Some(format!("{message}\n")), events: Vec::new() }.run(
        writer,
        queue,
        || queue.put(&policy.file().bytes),
    )
}
