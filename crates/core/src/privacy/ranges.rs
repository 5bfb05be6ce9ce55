//! Finding and replacing stretches of a text.

use std::ops::Range;

use regex::Regex;

/// Where the first group that takes part in each match is.
pub(crate) fn first_groups(pattern: &Regex, text: &str) -> Vec<Range<usize>> {
    let mut found: Vec<Range<usize>> = Vec::new();
    // From the end of each group, not of the match, so that what follows one may start the next.
    while let Some(group) = pattern
        .captures_at(text, found.last().map_or(0, |last| last.end))
        .and_then(|groups| groups.iter().skip(1).flatten().next())
    {
        found.push(group.range());
    }
    found
}

/// Of ranges that overlap, the one that starts first is replaced.
pub(crate) fn replace_ranges<S: AsRef<str>>(
    text: &str,
    replacements: impl IntoIterator<Item = (Range<usize>, S)>,
) -> String {
    let mut replacements = Vec::from_iter(replacements);
    replacements.sort_by_key(|(range, _)| range.start);
    let (mut replaced, mut copied) = (String::with_capacity(text.len()), 0);
    for (range, replacement) in replacements {
        if range.start >= copied {
            replaced.extend([&text[copied..range.start], replacement.as_ref()]);
        }
        copied = copied.max(range.end);
    }
    replaced + &text[copied..]
}
