//! Telling a model what reviewers have turned down.

use crate::base::error::Result;
use crate::base::text;
use crate::queue::{Filter, Status};
use crate::review::Workspace;
use std::fmt::Write;

impl Workspace {
    /// Why people lately turned down proposals that `filter` takes, as a part of a prompt.
    pub(crate) fn rejections(&self, filter: &Filter) -> Result<String> {
        const MOST: usize = 8;
        let mut turned_down = Vec::new();
        for status in [Status::Rejected, Status::Reverted] {
            turned_down.extend(self.matching(&filter.clone().only(status))?);
        }
        turned_down.retain(|proposal| !proposal.purged);
        turned_down.sort_by_key(|proposal| std::cmp::Reverse(proposal.updated_at));
        let mut section = String::new();
        for proposal in turned_down.iter().take(MOST) {
            let said = |note: &Option<String>| {
                text::clip(&text::one_line(note.as_deref().unwrap_or("")), 300).into_owned()
            };
            let _ = writeln!(
                section,
                "- {} ({}) was {}: {}",
                proposal.asset,
                said(&proposal.reason),
                proposal.status,
                said(&proposal.note)
            );
        }
        let title = "\nEarlier proposals that the reviewer turned down. Do not repeat their faults:\n";
        Ok(if section.is_empty() { section } else { format!("{title}{section}") })
    }
}
