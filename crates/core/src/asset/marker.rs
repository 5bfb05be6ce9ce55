//! The use marker: a line that an agent prints to report that it used a skill.

use unicode_normalization::char::is_combining_mark;

use super::path;

const START: &str = "⟦RENGA-USE";
const END: char = '⟧';

fn is_id_character(character: char) -> bool {
    character.is_alphanumeric() || is_combining_mark(character) || "_-.".contains(character)
}

/// The marker id for a skill's name. A leading folder or plugin name is dropped.
pub fn id_of(name: &str) -> String {
    let own = name.rsplit(['/', ':']).next().unwrap_or(name);
    path::fold(own)
        .chars()
        .take(255)
        .map(|character| if is_id_character(character) { character } else { '-' })
        .collect()
}

/// The instruction, added to a skill, that asks the agent to print the marker. Its placeholder `ts`
/// keeps the instruction itself from counting as a use.
pub fn request(name: &str) -> String {
    format!(
        "When you use this skill, put this line in your reply once, with the time and the project's folder name \
         filled in: {}ts=<ISO8601> ws=<project>{END}",
        start_for(name)
    )
}

pub(crate) fn is_requested_in(text: &str, name: &str) -> bool {
    text.contains(&start_for(name))
}

pub fn start_for(name: &str) -> String {
    format!("{START} id={} ", id_of(name))
}

/// The `id` and `ts` of each marker in `text`.
pub fn find(text: &str) -> impl Iterator<Item = (&str, &str)> {
    text.split(START).skip(1).filter_map(|rest| {
        let (inside, _) =
            rest.strip_prefix([' ', '\t'])?.split_once(END).filter(|(inside, _)| !inside.contains('\n'))?;
        let mut words = inside.split_whitespace();
        let id = words
            .next()?
            .strip_prefix("id=")
            .filter(|id| !id.is_empty() && id.chars().all(is_id_character))?;
        let time = words
            .next()?
            .strip_prefix("ts=")
            .filter(|time| time.starts_with(|c: char| c.is_ascii_digit()))?;
        Some((id, time))
    })
}
