//! The stash's lessons and memories, as the text that a connected agent is given when it starts. No agent
//! looks in their folders by itself.

use crate::asset::AssetType;
use crate::asset::front_matter::Document;
use crate::error::Result;
use crate::stash::{Stash, folder, scan};
use crate::text::{self, count, one_line};

/// About 1,500 tokens, since it is part of every conversation.
const MOST_CHARS: usize = 6000;
const MOST_CHARS_OF_ONE: usize = 600;

/// `None` if there are no lessons or memories. The newest come first, and the rest are counted.
pub fn briefing(stash: &Stash) -> Result<Option<String>> {
    let assets = scan::assets_of(stash, &[AssetType::Lesson, AssetType::Memory])?;
    let mut files = Vec::from_iter(assets.iter().map(|asset| (stash.root().join(asset.main_path()), asset)));
    files.sort_by_cached_key(|(file, _)| {
        std::cmp::Reverse(file.metadata().and_then(|file| file.modified()).ok())
    });
    let (mut lines, mut room) = (Vec::new(), MOST_CHARS);
    for (_, asset) in &files {
        let Ok(Some(file)) = folder::read_if_file(&stash.real_path(asset, &asset.main_path())) else {
            continue;
        };
        let content = text::decode(&file.bytes);
        let document = Document::parse(&content);
        let said = if document.body.trim().is_empty() { document.summary() } else { one_line(document.body) };
        let line = format!("- {asset}: {}", text::clip(&said, MOST_CHARS_OF_ONE));
        let Some(left) = room.checked_sub(line.chars().count()) else { break };
        room = left;
        lines.push(line);
    }
    if lines.len() < files.len() && !lines.is_empty() {
        lines.push(format!("renga's `search` tool finds {}.", count(files.len() - lines.len(), "older one")));
    }
    Ok((!lines.is_empty())
        .then(|| format!("Lessons and memories that the user keeps in renga:\n{}", lines.join("\n"))))
}
