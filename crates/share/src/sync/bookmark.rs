//! How far this clone has got with one remote.

use std::collections::BTreeSet;

use gix::ObjectId;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

/// How far this clone has got with one remote, so that a sync handles only what has changed.
#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Bookmark {
    /// The last commit of the ref that was read.
    pub(crate) read: Option<String>,
    /// The position in the local queue up to which everything has been offered.
    pub(crate) offered: i64,
    /// Files that could not be taken in. Every sync retries and reports them.
    pub(crate) set_aside: BTreeSet<String>,
    /// Proposals that wait for a branch to be pushed. They are offered every time.
    #[serde(default)]
    pub(crate) waiting: BTreeSet<Uuid>,
    pub(crate) has_pushed: bool,
}

impl Bookmark {
    pub(crate) fn read_commit(&self) -> Option<ObjectId> {
        self.read.as_ref()?.parse().ok()
    }
}
