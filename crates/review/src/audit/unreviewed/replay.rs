//! Whether accepted changes lead from one version of a file to another.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashSet};

use renga_core::Reader;
use renga_core::asset::{AssetRef, File};
use renga_core::change::{FileChange, diff, endings, merge};
use renga_core::clock::Time;
use renga_core::queue::{StoredChange, StoredFile};

/// How many merged versions of one file are tried before it counts as unreviewed.
const MOST_VERSIONS: usize = 500;

/// Whether the latest of `writes`, which are newest first, led from `start` to `end` with nothing in between.
pub(crate) fn is_unbroken(start: Option<&File>, end: Option<&File>, writes: &[StoredChange]) -> bool {
    let mut version = end.map(StoredFile::from);
    let mut earlier = writes.iter().map_while(|write| {
        (write.after == std::mem::replace(&mut version, write.before)).then_some(write.before)
    });
    earlier.any(|version| version == start.map(StoredFile::from))
}

/// Whether some of `steps` turn `start` into `end`, exactly or by clean merges.
pub(crate) fn can_lead_to(
    reader: &Reader,
    asset: &AssetRef,
    start: Option<File>,
    end: Option<File>,
    steps: &[(Time, &StoredChange)],
    since: Time,
) -> bool {
    let stored = |file: &Option<File>| file.as_ref().map(StoredFile::from);
    // Steps that led up to `start` cannot be used again, even if a squash has removed their commits.
    let mut open: Vec<&StoredChange> = Vec::new();
    let mut version = stored(&start);
    for (at, step) in steps.iter().rev() {
        if at.timestamp() <= since.timestamp() && step.after == version {
            version = step.before;
        } else {
            open.insert(0, step);
        }
    }
    let mut reached = HashSet::from([stored(&start)]);
    while let Some(step) =
        open.iter().find(|step| reached.contains(&step.before) && !reached.contains(&step.after))
    {
        reached.insert(step.after);
    }
    if reached.contains(&stored(&end)) {
        return true;
    }
    let changes = open.iter().filter_map(|step| {
        reader.queue.get_change(std::slice::from_ref(step)).ok()?.files().first().cloned()
    });
    let plain = |file: Option<File>| file.as_ref().map(endings::in_lf);
    let changes: Vec<_> = changes.map(|change| (plain(change.before), plain(change.after))).collect();
    !changes.is_empty() && merges_into(plain(start), &plain(end), &changes, merge::Method::of(asset, true))
}

/// Searches the versions that merging `changes` can make, nearest to `end` first.
fn merges_into(
    start: Option<File>,
    end: &Option<File>,
    changes: &[(Option<File>, Option<File>)],
    method: merge::Method,
) -> bool {
    let distance = |version: &Option<File>| {
        diff::measure(&[FileChange { path: String::new(), before: version.clone(), after: end.clone() }])
            .0
            .lines()
    };
    let mut seen = HashSet::from([start.as_ref().map(StoredFile::from)]);
    let mut versions = vec![start];
    let mut nearest = BinaryHeap::from([Reverse((0, 0))]);
    for _ in 0..MOST_VERSIONS {
        let Some(Reverse((_, index))) = nearest.pop() else {
            break;
        };
        let current = versions[index].take();
        for (before, after) in changes {
            match merge::merge_file(before.as_ref(), current.as_ref(), after.as_ref(), method) {
                Ok(merged) if merged == *end => return true,
                Ok(merged) if seen.insert(merged.as_ref().map(StoredFile::from)) => {
                    nearest.push(Reverse((distance(&merged), versions.len())));
                    versions.push(merged);
                }
                _ => {}
            }
        }
    }
    false
}
