//! Converts between the bytes in the working tree and those that git stores: `core.autocrlf`,
//! attributes, and clean and smudge filters.

use std::io::Read;
use std::path::Path;

use gix::filter::plumbing::driver::apply::Delay;
use gix::filter::plumbing::pipeline::convert::to_worktree;
use gix::worktree::stack::state::attributes::Source;

use super::{GitContext, Repo};
use crate::error::Result;

pub struct Filters<'r>(gix::filter::Pipeline<'r>);

impl<'r> Filters<'r> {
    pub fn new(repo: &'r Repo, index: &gix::index::State) -> Result<Self> {
        let attributes =
            repo.git.attributes_only(index, Source::WorktreeThenIdMapping).git("read git's attributes")?;
        Ok(Self(gix::filter::Pipeline::new(&repo.git, attributes.detach()).git("set up git's filters")?))
    }

    pub(crate) fn for_git(&mut self, path: &str, bytes: &[u8], index: &gix::index::State) -> Result<Vec<u8>> {
        let action = format!("apply git's filters to {path}");
        read_all(self.0.convert_to_git(bytes, Path::new(path), index).git(&action)?).git(&action)
    }

    pub(crate) fn for_worktree(&mut self, path: &str, bytes: &[u8]) -> Result<Vec<u8>> {
        let action = format!("apply git's filters to {path}");
        let options = to_worktree::Options { can_delay: Delay::Forbid, ..Default::default() };
        read_all(self.0.convert_to_worktree(bytes, path.into(), options).git(&action)?).git(&action)
    }
}

fn read_all(mut reader: impl Read) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.read_to_end(&mut bytes).map(|_| bytes)
}
