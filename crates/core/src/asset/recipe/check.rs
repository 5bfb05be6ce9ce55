//! Checks on a recipe that go beyond parsing it.

use super::{Condition, FOLDER, Recipe, fill, invalid, is_input_name};
use crate::error::Result;
use crate::text::one_line;

/// Programs that run the word after `-c` or `-e` as code.
const INTERPRETERS: [&str; 15] = [
    "sh",
    "bash",
    "zsh",
    "dash",
    "ksh",
    "fish",
    "su",
    "python",
    "node",
    "perl",
    "ruby",
    "php",
    "pwsh",
    "osascript",
    "lua",
];
/// Programs that join their arguments into a shell command, each with the number of leading arguments
/// that are not part of that command.
const JOINERS: [(&str, usize); 3] = [("ssh", 1), ("eval", 0), ("watch", 0)];

impl Recipe {
    pub fn check(&self) -> Result<()> {
        if self.name.trim().is_empty() || self.description.trim().is_empty() {
            return Err(invalid("its name or description is blank", "Agents find it by those."));
        }
        if let Some(name) = self.inputs.keys().find(|name| !is_input_name(name) || *name == FOLDER) {
            let hint = format!("Use letters, digits, _ and -, and not `{FOLDER}`.");
            return Err(invalid(format!("`{}` cannot name an input", one_line(name)), &hint));
        }
        let mut unknown = None;
        self.map_texts(|text| {
            fill(text, |name| {
                unknown = unknown
                    .take()
                    .or((name != FOLDER && !self.inputs.contains_key(name)).then(|| name.to_owned()));
                String::new()
            })
        });
        if let Some(name) = unknown {
            return Err(invalid(
                format!("{{{{{name}}}}} is not one of its inputs"),
                "Add it under `inputs`.",
            ));
        }
        if self.steps.is_empty()
            || self.steps.iter().any(|step| step.run.first().is_none_or(String::is_empty))
        {
            return Err(invalid("it has no step, or a step with no command", "Give each step a `run`."));
        }
        if let Some(place) = self.steps.iter().position(|step| makes_input_code(&step.run)) {
            let hint = r#"Pass it as an argument: [sh, -c, 'grep "$1" log | wc -l', sh, '{{pattern}}']."#;
            return Err(invalid(format!("step {} would run an input as code", place + 1), hint));
        }
        let mut conditions = self.steps.iter().flat_map(|step| &step.expect).chain(&self.expect);
        if !conditions.all(Condition::is_sound) || self.stop.on_output.iter().any(String::is_empty) {
            let hint = "Each is one of `output: TEXT`, `file: PATH` (with `contains` or `existing`) and `succeeds: true`.";
            return Err(invalid("a condition is empty, or is several at once", hint));
        }
        Ok(())
    }
}

impl Condition {
    fn is_sound(&self) -> bool {
        let kinds = [self.output.is_some(), self.file.is_some(), self.succeeds];
        kinds.iter().filter(|is_given| **is_given).count() == 1
            && (self.file.is_some() || (self.contains.is_none() && !self.existing))
            && ![&self.output, &self.file, &self.contains].into_iter().flatten().any(String::is_empty)
    }
}

fn makes_input_code(words: &[String]) -> bool {
    let has_input = |word: &String| {
        fill(word, |name| if name == FOLDER { String::new() } else { "\0".to_owned() }).contains('\0')
    };
    let takes_code = |flag: &String| {
        let short = flag.strip_prefix('-').filter(|letters| !letters.starts_with('-'));
        short.is_some_and(|letters| letters.contains(['c', 'e', 'E', 'p', 'r']))
            || ["--eval", "--command"].iter().any(|long| flag.starts_with(long))
    };
    // Every word is tried as the program, since `sudo` or `docker exec` may come before it.
    let runs_one = |(place, word): (usize, &String)| {
        let program = word
            .rsplit('/')
            .next()
            .unwrap_or(word)
            .trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
        let rest = &words[place + 1..];
        let joined =
            JOINERS.iter().find(|(name, _)| *name == program).map(|(_, before)| rest.iter().skip(*before));
        // The flags end at the first word that is not one, which is the code or a script's name.
        let flags = rest
            .iter()
            .enumerate()
            .take_while(|(at, word)| word.starts_with('-') || (*at > 0 && rest[at - 1].ends_with('o')))
            .count();
        let is_code = INTERPRETERS.contains(&program) && rest[..flags].iter().any(takes_code);
        joined.is_some_and(|mut joined| joined.any(has_input))
            || (is_code && rest.iter().take(flags + 1).any(has_input))
    };
    has_input(&words[0]) || words.iter().enumerate().any(runs_one)
}
