//! What several agents' logs have in common.

use crate::logs::transcript::Transcript;

/// What is between `<tag>` and `</tag>`.
pub fn inside<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    Some(text.split_once(&format!("<{tag}>"))?.1.split_once(&format!("</{tag}>"))?.0.trim())
}

/// Whether the exit code after `label`, if there is one, is zero.
pub(crate) fn exited_well(output: &str, label: &str) -> bool {
    output.rsplit_once(label).is_none_or(|(_, code)| code.starts_with('0'))
}

/// An id for a record that has none. Unlike its place in the file, this outlives a rewrite.
pub(crate) fn id_by_content(log: &mut Transcript, text: &str) -> String {
    const MOST_REMEMBERED: usize = 4096;
    let (hash, repeats) = (crc32fast::hash(text.as_bytes()), &mut log.state.repeats);
    if repeats.len() >= MOST_REMEMBERED {
        repeats.clear();
    }
    let count = repeats.entry(hash).and_modify(|count| *count += 1).or_default();
    format!("{}#{hash:08x}.{count}", log.state.turn)
}

/// The folder that Claude Code and OpenCode name when they load a skill.
pub fn base_directory(text: &str) -> Option<&str> {
    text.lines().find_map(|line| line.strip_prefix("Base directory for this skill: "))
}
