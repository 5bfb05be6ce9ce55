//! Merging an instruction file line by line, so that additions to one list never conflict.
//!
//! Git's merge refuses any two changes that touch. Here they conflict only if both change the same
//! line, or one adds to a section that the other has removed.

use std::collections::HashSet;

use similar::{Algorithm, DiffOp};

use super::deadline::deadline;

const MARK: &str = "\u{FEFF}";

/// What one side has done to the base's lines.
struct Edits<'a> {
    is_removed: Vec<bool>,
    /// The lines that it adds before each line of the base, and after the last.
    added: Vec<Vec<&'a str>>,
    /// For each removed line, the place in `added` of the lines that stand in for it, if any do.
    replaced_at: Vec<Option<usize>>,
}

fn content(line: &str) -> &str {
    line.trim_end_matches(['\n', '\r'])
}

fn lines_of(text: &str) -> Vec<&str> {
    text.strip_prefix(MARK).unwrap_or(text).split_inclusive('\n').collect()
}

fn is_heading(line: &str) -> bool {
    line.starts_with('#') && line.trim_start_matches('#').starts_with(' ')
}

fn is_item(line: &str) -> bool {
    ["- ", "* ", "+ "].iter().any(|bullet| line.starts_with(bullet))
}

impl<'a> Edits<'a> {
    fn between(base: &[&str], side: &[&'a str]) -> Self {
        let [old, new] = [base, side].map(|lines| Vec::from_iter(lines.iter().map(|line| content(line))));
        let mut edits = Self {
            is_removed: vec![false; base.len()],
            added: vec![Vec::new(); base.len() + 1],
            replaced_at: vec![None; base.len()],
        };
        let operations =
            similar::capture_diff_slices_deadline(Algorithm::Myers, &old, &new, Some(deadline()));
        for operation in operations.iter().filter(|operation| !matches!(operation, DiffOp::Equal { .. })) {
            let (_, removed, added) = operation.as_tag_tuple();
            edits.is_removed[removed.clone()].fill(true);
            edits.replaced_at[removed.clone()].fill(Some(removed.end).filter(|_| !added.is_empty()));
            edits.added[removed.end].extend(&side[added]);
        }
        edits
    }

    fn replacement_of(&self, line: usize) -> Vec<&str> {
        self.replaced_at[line].iter().flat_map(|at| &self.added[*at]).map(|line| content(line)).collect()
    }

    /// Whether it removes a line that `other` adds lines inside of: their section's heading, or both
    /// their neighbours where they are not list items.
    fn takes_the_place_of(&self, other: &Self, base: &[&str]) -> bool {
        let mut heading = None;
        (0..=base.len()).any(|at| {
            heading = at.checked_sub(1).filter(|line| is_heading(base[*line])).or(heading);
            let is_removed =
                |line: Option<usize>| line.is_some_and(|line| self.is_removed.get(line) == Some(&true));
            let is_inside = is_removed(at.checked_sub(1)) && is_removed(Some(at));
            other.added[at].first().is_some_and(|first| {
                (is_removed(heading) && !is_heading(first)) || (is_inside && !is_item(first))
            }) && other.added[at] != self.added[at]
        })
    }

    /// Keeps the heading, and the blank lines around it, of a removed section that `other` has added to.
    fn spare_sections_used_by(&mut self, other: &Self, base: &[&str]) {
        let is_blank = |line: &usize| content(base[*line]).is_empty();
        for heading in (0..base.len()).filter(|line| is_heading(base[*line])) {
            let end = (heading + 1..base.len()).find(|line| is_heading(base[*line])).unwrap_or(base.len());
            let is_used = other.added[heading + 1..=end]
                .iter()
                .any(|run| run.first().is_some_and(|line| is_item(line)));
            if is_used && self.replaced_at[heading].is_none() && self.is_removed[heading] {
                let around =
                    (heading + 1..end).take_while(is_blank).chain((0..heading).rev().take_while(is_blank));
                around.chain([heading]).for_each(|line| self.is_removed[line] = false);
            }
        }
    }
}

/// The merge of `proposed` into `live`, or `None` if they conflict. With `is_undo`, a section that
/// `proposed` removes stays if others have added to it since.
pub(super) fn merge(base: &str, live: &str, proposed: &str, is_undo: bool) -> Option<String> {
    let old = lines_of(base);
    let (ours, mut theirs) =
        (Edits::between(&old, &lines_of(live)), Edits::between(&old, &lines_of(proposed)));
    if is_undo {
        theirs.spare_sections_used_by(&ours, &old);
    }
    let both_change = |line: usize| {
        ours.is_removed[line]
            && theirs.is_removed[line]
            && ours.replacement_of(line) != theirs.replacement_of(line)
    };
    if (0..old.len()).any(both_change)
        || ours.takes_the_place_of(&theirs, &old)
        || theirs.takes_the_place_of(&ours, &old)
    {
        return None;
    }
    let mut merged: Vec<&str> = Vec::new();
    let mut start = 0;
    for end in (0..=old.len()).filter(|end| old.get(*end).is_none_or(|line| is_heading(line))) {
        let gained: HashSet<&str> =
            ours.added[start..=end].iter().flatten().map(|line| content(line)).collect();
        for at in start..=end {
            let new = without_repeats(&theirs.added[at], &ours.added[at], &gained);
            // A line that stands in for another keeps its place, ahead of what was added after it.
            let is_replacement = at > 0 && theirs.replaced_at[at - 1] == Some(at);
            let starts_a_section = ours.added[at].iter().any(|line| is_heading(line))
                && new.len() == theirs.added[at].len()
                && !new.iter().any(|line| is_heading(line));
            let runs = if is_replacement || starts_a_section {
                [&new, &ours.added[at]]
            } else {
                [&ours.added[at], &new]
            };
            merged.extend(runs.into_iter().flatten());
            merged.extend(old.get(at).filter(|_| !ours.is_removed[at] && !theirs.is_removed[at]));
        }
        start = end + 1;
    }
    let side =
        |has: &dyn Fn(&str) -> bool| if has(proposed) == has(base) { has(live) } else { has(proposed) };
    let newline = if live.contains("\r\n") { "\r\n" } else { "\n" };
    let mut text = String::from(if side(&|text| text.starts_with(MARK)) { MARK } else { "" });
    merged.iter().for_each(|line| text.extend([*line, if line.ends_with('\n') { "" } else { newline }]));
    if side(&|text| !text.is_empty() && !text.ends_with('\n')) {
        text.truncate(content(&text).len());
    }
    Some(text)
}

/// The lines of `run` that the other side has not added too. `beside` is what it added at the same
/// place, and `gained` all that it added to the section.
fn without_repeats<'a>(run: &[&'a str], beside: &[&str], gained: &HashSet<&str>) -> Vec<&'a str> {
    let is_same =
        |a: &[&str], b: &[&str]| a.iter().map(|line| content(line)).eq(b.iter().map(|line| content(line)));
    let said = Vec::from_iter(run.iter().map(|line| content(line)).filter(|line| !line.is_empty()));
    if run.is_empty()
        || beside.windows(run.len()).any(|part| is_same(part, run))
        || matches!(said[..], [only] if gained.contains(only))
    {
        return Vec::new();
    }
    // Both sides may have begun the same new section.
    let opening = run.iter().take_while(|line| is_heading(line) || content(line).is_empty()).count();
    let is_shared = run[..opening].iter().any(|line| is_heading(line))
        && beside.get(..opening).is_some_and(|start| is_same(start, &run[..opening]));
    let is_repeated = |at: &usize| {
        is_item(run[*at])
            && gained.contains(content(run[*at]))
            && run.get(at + 1).is_none_or(|next| !next.starts_with([' ', '\t']))
    };
    (if is_shared { opening } else { 0 }..run.len()).filter(|at| !is_repeated(at)).map(|at| run[at]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const BASE: &str = "# Rules\n\n- one\n- two\n\n## Tests\n\n- three\n";

    fn adding(after: &str, line: &str) -> String {
        BASE.replacen(after, &format!("{after}{line}"), 1)
    }

    #[test]
    fn a_line_that_both_add_to_a_section_is_there_once() {
        let (live, proposed) = (adding("- one\n", "- new\n"), adding("- two\n", "- new\n- more\n"));
        assert_eq!(merge(BASE, &live, &proposed, false).unwrap(), live.replace("- two\n", "- two\n- more\n"));
    }

    #[test]
    fn both_may_begin_the_same_section_and_either_may_be_undone() {
        let [first, second] = ["a", "b"].map(|item| format!("{BASE}\n## Lessons\n\n- {item}\n"));
        let both = merge(BASE, &first, &second, false).unwrap();
        assert_eq!(both, format!("{first}- b\n"));
        assert_eq!(merge(&first, &both, BASE, true).unwrap(), second);
        assert_eq!(merge(&first, &both, BASE, false), None);
    }

    #[test]
    fn an_item_stays_in_its_own_section_when_another_is_begun_after_it() {
        let live = format!("{BASE}\n## Lessons\n\n- a\n");
        assert_eq!(
            merge(BASE, &live, &adding("- three\n", "- four\n"), false).unwrap(),
            live.replace("- three\n", "- three\n- four\n")
        );
    }

    #[test]
    fn changing_one_line_in_two_ways_or_adding_to_a_removed_section_conflicts() {
        assert_eq!(merge(BASE, &BASE.replace("one", "1"), &BASE.replace("one", "uno"), false), None);
        assert_eq!(merge(BASE, "# Rules\n\n- one\n- two\n", &adding("- three\n", "- four\n"), false), None);
    }

    #[test]
    fn additions_land_and_are_undone_in_any_order_however_the_file_is_saved() {
        for seed in 0..300 {
            let mut random = fastrand::Rng::with_seed(seed);
            let (newline, is_cut, mark) =
                (["\n", "\r\n"][random.usize(..2)], random.bool(), ["", MARK][random.usize(..2)]);
            let saved = |text: &str| {
                format!("{mark}{}", if is_cut { text.trim_end() } else { text }.replace('\n', newline))
            };
            let (base, mut live, mut landed) = (saved(BASE), saved(BASE), Vec::new());
            for number in 0..10 {
                let after = ["\n\n", "- one\n", "- two\n", "- three\n"][random.usize(..4)];
                let merged =
                    merge(&base, &live, &saved(&adding(after, &format!("- new {number}\n"))), false).unwrap();
                landed.push((std::mem::replace(&mut live, merged.clone()), merged));
            }
            assert_eq!(live.lines().count(), base.lines().count() + 10, "seed {seed}");
            random.shuffle(&mut landed);
            for (before, after) in landed {
                live = merge(&after, &live, &before, true).unwrap_or_else(|| panic!("seed {seed}"));
            }
            assert_eq!(live, base, "seed {seed}");
        }
    }
}
