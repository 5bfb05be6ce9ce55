//! Reading a committed skill with each symlink replaced by its target, so that it is self-contained.

use std::path::Path;

use gix::objs::tree::EntryKind;

use super::{Checkout, Entry};
use crate::asset::{AssetRef, Files, path};
use crate::error::{Code, Error, Result};
use crate::limits;
use crate::text::one_line;

impl Checkout<'_> {
    /// The skill's files at HEAD, with symlinks resolved. Empty if HEAD does not have the skill.
    pub(crate) fn skill_with_links(&self, asset: &AssetRef) -> Result<Files> {
        let scope = self.scope_of(asset)?;
        let mut pending =
            Vec::from_iter(self.trees.entry(&scope)?.map(|entry| (asset.to_string(), scope, entry)));
        let (mut files, mut visited) = (Files::new(), 0);
        while let Some((name, inside, entry)) = pending.pop() {
            visited += 1;
            if visited > 2 * limits::PROPOSAL_FILES {
                return Err(limits::exceeded(
                    format!("{asset}, with what it links to,"),
                    format!("{} files", limits::PROPOSAL_FILES),
                ));
            }
            if entry.is_file() {
                files.insert(name, self.checked_out(&inside, entry)?);
            } else if entry.is_tree() {
                let children = self.trees.children(Some(entry))?;
                let wanted = children.iter().filter(|(child, _)| !path::is_litter(child));
                pending
                    .extend(wanted.map(|(child, entry)| {
                        (path::join(&name, child), path::join(&inside, child), *entry)
                    }));
            } else {
                let (target, entry) = self.follow(&inside, entry)?.ok_or_else(|| {
                    Error::new(
                        Code::InvalidProposal,
                        format!(
                            "{}:1: unsafe-path: it is a link to something that the repository does not hold",
                            one_line(&name)
                        ),
                        "Put a plain file or folder in its place, and commit that.",
                    )
                })?;
                pending.push((name, target, entry));
            }
        }
        Ok(files)
    }

    /// The path and entry of a committed symlink's target. `None` for a submodule, and for a link that
    /// points outside the commit or to a folder above itself.
    fn follow(&self, link: &str, entry: Entry) -> Result<Option<(String, Entry)>> {
        if entry.kind != EntryKind::Link {
            return Ok(None);
        }
        let written = String::from_utf8_lossy(&self.repo.blob(entry.id)?).into_owned();
        let workdir = self.repo.stash.workdir();
        let target =
            gix::path::normalize(workdir.join(path::split(link).0).join(written).into(), Path::new("/"));
        let target = target.as_deref().and_then(|target| target.strip_prefix(workdir).ok()?.to_str());
        let Some(target) = target.filter(|target| path::below(link, target).is_none()) else {
            return Ok(None);
        };
        Ok(self.trees.entry(target)?.map(|entry| (target.to_owned(), entry)))
    }
}
