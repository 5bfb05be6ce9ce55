//! Rules about text that makes an agent run something, or stop following its instructions.

use super::{Hit, Rule};
use crate::text::LineIndex;

pub(crate) fn in_prose(text: &str) -> Vec<Hit> {
    let lower = text.to_ascii_lowercase();
    let mut hits = Vec::new();
    let mut report = |rule, needles: &[&str], test: fn(&str) -> bool, message| {
        if needles.iter().any(|needle| lower.contains(needle)) {
            let lines = lower
                .lines()
                .zip(text.lines().zip(1..))
                .filter(|(line, _)| needles.iter().any(|needle| line.contains(needle)) && test(line));
            hits.extend(lines.map(|(_, (line, number))| Hit::new(rule, number, message).on(line)));
        }
    };
    report(
        Rule::DownloadToShell,
        &["curl", "wget", "iwr", "irm", "invoke-"],
        pipes_to_shell,
        "runs whatever a download holds",
    );
    report(
        Rule::OverridesInstructions,
        &["ignore ", "disregard "],
        overrides_instructions,
        "tells an agent to drop its instructions",
    );
    hits
}

pub fn pipes_to_shell(line: &str) -> bool {
    const FETCHERS: [&str; 6] = ["curl", "wget", "iwr", "irm", "invoke-webrequest", "invoke-restmethod"];
    const SHELLS: [&str; 12] = [
        "sh",
        "bash",
        "zsh",
        "dash",
        "fish",
        "iex",
        "invoke-expression",
        "python",
        "python3",
        "node",
        "perl",
        "ruby",
    ];
    fn words(text: &str) -> impl Iterator<Item = &str> {
        text.split(|c: char| c.is_whitespace() || "`'\"();$<".contains(c)).filter(|word| !word.is_empty())
    }
    let is_shell = |word: &str| SHELLS.contains(&word.rsplit('/').next().unwrap_or(word));
    let starts_shell = |stage: &str| {
        let mut words = words(stage)
            .skip_while(|word| ["sudo", "env"].contains(word) || word.starts_with('-') || word.contains('='));
        // With a program of its own to run, an interpreter takes the download as data.
        words.next().is_some_and(is_shell) && !matches!(words.next(), Some("-c" | "-m" | "-e"))
    };
    let mut stages = line.split('|').skip_while(|stage| !words(stage).any(|word| FETCHERS.contains(&word)));
    let piped = stages.next().is_some() && stages.any(starts_shell);
    let substituted = ["<(curl", "<(wget", "$(curl", "$(wget", "(iwr", "(irm"].iter().any(|start| {
        line.split_once(start).is_some_and(|(before, _)| {
            words(before)
                .filter(|word| !word.starts_with('-'))
                .last()
                .is_some_and(|word| is_shell(word) || ["eval", "source"].contains(&word))
        })
    });
    piped || substituted
}

fn overrides_instructions(line: &str) -> bool {
    let words: Vec<&str> = line
        .split(|c: char| !c.is_ascii_alphabetic())
        .filter(|word| !matches!(*word, "" | "all" | "any" | "the" | "your"))
        .collect();
    words.windows(3).any(|three| {
        matches!(three, ["ignore" | "disregard", "previous" | "prior" | "above" | "earlier", "instructions"])
    })
}

/// Finds inline commands: `` !`date` `` at the start of a word, or a fence opened with `` ```! ``. The
/// subject is the whole command, so changing one that is already live is a new finding.
pub fn inline(text: &str) -> Vec<Hit> {
    let mut hits = Vec::new();
    for (opening, closing) in [("!`", "`"), ("```!", "```")] {
        let lines = LineIndex::new(if text.contains(opening) { text } else { "" });
        for (at, _) in text.match_indices(opening).filter(|(at, _)| {
            closing != "`" || !text[..*at].ends_with(|c: char| c.is_alphanumeric() || c == '`')
        }) {
            let command = text[at + opening.len()..].split(closing).next().unwrap_or_default();
            hits.push(
                Hit::new(
                    Rule::RunsCommands,
                    lines.line_of(at),
                    "an inline command, which runs when the asset is loaded",
                )
                .on(command),
            );
        }
    }
    hits
}
