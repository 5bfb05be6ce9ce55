//! Telling a model what reviewers have turned down.

use std::fmt::Write;

use renga_core::error::Result;
use renga_core::proposal::listing::matching_proposals;
use renga_core::queue::{Filter, Status};
use renga_core::{Reader, text};

/// A prompt section that lists the latest rejected or reverted proposals matching `filter`, with the reasons.
pub(crate) fn recent_rejections(reader: &Reader, filter: &Filter) -> Result<String> {
    const MOST: usize = 8;
    let mut turned_down = Vec::new();
    for status in [Status::Rejected, Status::Reverted] {
        turned_down.extend(matching_proposals(reader, &filter.clone().only(status))?);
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
