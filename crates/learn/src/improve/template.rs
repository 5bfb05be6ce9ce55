//! One procedure from several runs of it: the steps that nearly all have, with a variable wherever
//! they differ. No value that differed is kept.

use similar::{Algorithm, DiffOp, capture_diff_slices};

use renga_core::text;

use super::speech;
use super::steps::Step;

/// The share of the runs that must have a step.
const SUPPORT: f32 = 0.75;

#[derive(Debug)]
pub struct Template {
    pub steps: Vec<Step>,
    /// The share of the runs' acting steps that it accounts for.
    pub consistency: f64,
    /// What the variables stood for, to be kept out of its name too.
    pub values: Vec<String>,
    pub variables: usize,
}

/// What stood in one place in each run, where that run had the place.
type Column<'a> = Vec<Option<&'a str>>;

impl Template {
    /// `requests` are what was asked in each of `runs`.
    pub fn of(runs: &[Vec<&Step>], requests: &[&str]) -> Self {
        let keep = |model: &Vec<&Step>| -> Vec<Vec<Option<&Step>>> {
            let aligned: Vec<_> = runs.iter().map(|run| align(model, run)).collect();
            (0..model.len()).map(|place| aligned.iter().map(|run| run[place]).collect()).collect()
        };
        let is_supported = |across: &Vec<Option<&Step>>| {
            across.iter().flatten().count() as f32 >= SUPPORT * runs.len() as f32
        };
        let tried = runs
            .iter()
            .enumerate()
            .map(|(model, run)| (model, keep(run).into_iter().filter(is_supported).collect::<Vec<_>>()));
        let (model, rows) = tried
            .max_by_key(|(model, rows)| (rows.len(), std::cmp::Reverse(runs[*model].len())))
            .unwrap_or_default();
        let accounted = rows.iter().flatten().flatten().filter(|step| !step.is_read_only).count();
        let all = runs.iter().flatten().filter(|step| !step.is_read_only).count();
        let consistency = accounted as f64 / all.max(1) as f64;

        let columns: Vec<Vec<Column>> = rows.iter().map(|row| columns_of(row, model)).collect();
        let mut variables = Variables { known: Vec::new(), requests };
        // The shortest first, so that a longer word is seen to be made of them.
        let mut places: Vec<(usize, usize)> = columns
            .iter()
            .enumerate()
            .flat_map(|(step, words)| (0..words.len()).map(move |word| (step, word)))
            .collect();
        places.sort_by_key(|&(step, word)| columns[step][word][model].map(str::len));
        let mut steps: Vec<Step> = rows.iter().filter_map(|row| Some(merged(row, row[model]?))).collect();
        for (step, word) in places {
            let before = word.checked_sub(1).and_then(|word| columns[step][word][model]).unwrap_or_default();
            steps[step].words[word] = variables.word_for(&columns[step][word], before);
        }
        steps.iter_mut().for_each(|step| step.words.retain(|word| !word.is_empty()));
        Self {
            steps,
            consistency,
            variables: variables.known.len(),
            values: variables.known.into_iter().flat_map(|(_, values)| values).flatten().collect(),
        }
    }
}

/// The model's step, with what holds of it in every run.
fn merged(across: &[Option<&Step>], model: &Step) -> Step {
    let same_dir = across.iter().flatten().filter(|step| step.dir == model.dir).count();
    let dir = match () {
        () if 2 * same_dir > across.len() => model.dir.clone(),
        () if across.iter().flatten().all(|step| !step.dir.is_empty()) => "{{dir}}".to_owned(),
        () => String::new(),
    };
    Step { dir, follows_fetch: across.iter().flatten().all(|step| step.follows_fetch), ..model.clone() }
}

/// For each of `model`'s steps, the same step in `run`: the pairing in order whose words agree most.
fn align<'a>(model: &[&Step], run: &[&'a Step]) -> Vec<Option<&'a Step>> {
    let likeness = |a: &Step, b: &Step| {
        (a.head == b.head).then(|| 2 + a.words.iter().filter(|word| b.words.contains(word)).count())
    };
    let mut best = vec![vec![0; run.len() + 1]; model.len() + 1];
    for (m, r) in (0..model.len()).rev().flat_map(|m| (0..run.len()).rev().map(move |r| (m, r))) {
        best[m][r] = likeness(model[m], run[r])
            .map_or(0, |score| score + best[m + 1][r + 1])
            .max(best[m + 1][r])
            .max(best[m][r + 1]);
    }
    let (mut pairs, mut r) = (Vec::new(), 0);
    for m in 0..model.len() {
        // Among equals the later is taken: it is what finally worked.
        let skipped = (r..run.len()).take_while(|&next| best[m][next + 1] == best[m][r]).count();
        let pair = run.get(r + skipped).copied().filter(|step| {
            likeness(model[m], step).is_some_and(|score| score + best[m + 1][r + skipped + 1] == best[m][r])
        });
        r += pair.map_or(0, |_| skipped + 1);
        pairs.push(pair);
    }
    pairs
}

fn columns_of<'a>(across: &[Option<&'a Step>], model: usize) -> Vec<Column<'a>> {
    let words = across[model].map_or(&[][..], |step| &step.words);
    let mut columns = vec![vec![None; across.len()]; words.len()];
    for (run, other) in across.iter().enumerate().filter_map(|(run, step)| Some((run, &(*step)?.words))) {
        for operation in capture_diff_slices(Algorithm::Myers, words, other) {
            let pairs = operation.old_range().zip(operation.new_range());
            let is_value = |word: &str| !word.starts_with('-') || word.contains('=');
            for (ours, theirs) in pairs.filter(|&(ours, theirs)| {
                matches!(operation, DiffOp::Equal { .. })
                    || (ours > 0 && is_value(&words[ours]) && is_value(&other[theirs]))
            }) {
                columns[ours][run] = Some(other[theirs].as_str());
            }
        }
    }
    columns[0] = vec![Some(words[0].as_str()); across.len()];
    columns
}

struct Variables<'a> {
    /// Each one's name, and its value in each run.
    known: Vec<(String, Vec<Option<String>>)>,
    requests: &'a [&'a str],
}

impl Variables<'_> {
    /// What people call it: the word after it in "the orders database", if they do so more than once.
    fn noun_for(&self, values: &[Option<String>]) -> Option<String> {
        let next = |(value, request): (&Option<String>, &&str)| {
            let after = request.split_once(&format!("{} ", value.as_ref()?))?.1.split(' ').next()?;
            speech::topic(after).pop().filter(|word| word.is_ascii() && !word.ends_with("ed"))
        };
        let nouns: Vec<String> = values.iter().zip(self.requests).filter_map(next).collect();
        nouns.iter().find(|noun| nouns.iter().filter(|other| other == noun).count() > 1).cloned()
    }

    /// The word for a column: what all have, a pattern of variables, or nothing if most lack it.
    fn word_for(&mut self, column: &Column, word_before: &str) -> String {
        if 2 * column.iter().flatten().count() <= column.len() {
            return String::new();
        }
        let mut words: Vec<Option<String>> = column.iter().map(|word| word.map(str::to_owned)).collect();
        let agree = |words: &[Option<String>]| {
            words.iter().flatten().all(|word| Some(word) == words.iter().flatten().next())
        };
        for (name, values) in self.known.iter().rev() {
            let pairs =
                || words.iter().zip(values).filter_map(|(word, value)| word.as_ref().zip(value.as_ref()));
            if !agree(&words) && pairs().count() > 1 && pairs().all(|(word, value)| word.contains(value)) {
                words = words
                    .iter()
                    .zip(values)
                    .map(|(word, value)| {
                        Some(word.as_ref()?.replace(value.as_ref()?, &format!("{{{{{name}}}}}")))
                    })
                    .collect();
            }
        }
        let first = words.iter().flatten().next().cloned().unwrap_or_default();
        if agree(&words) {
            return first;
        }
        let (start, end) = frame(&first, &words);
        let values: Vec<Option<String>> = words
            .iter()
            .map(|word| word.as_ref().map(|word| word[start.len()..word.len() - end.len()].to_owned()))
            .collect();
        let stem = name_for(&first[start.len()..first.len() - end.len()], start, word_before)
            .map(str::to_owned)
            .or_else(|| self.noun_for(&values));
        let stem = stem.map_or("target".to_owned(), |stem| stem.to_lowercase());
        let name = text::numbered(&stem)
            .map(|name| name.replace('-', "_"))
            .find(|name| self.known.iter().all(|(taken, _)| taken != name))
            .unwrap_or_default();
        self.known.push((name.clone(), values));
        format!("{start}{{{{{name}}}}}{end}")
    }
}

/// The start and the end that all of `words` have, cut where a part of a word ends.
fn frame<'a>(first: &'a str, words: &[Option<String>]) -> (&'a str, &'a str) {
    let is_joint = |c: char| !c.is_alphanumeric() && c != '{';
    let is_number_next = |rest: &str| rest.starts_with(|c: char| c.is_ascii_digit());
    // A version is one value, though its first numbers may agree.
    let is_within_number = |at: usize| {
        first[..at].trim_end_matches('.').ends_with(|c: char| c.is_ascii_digit())
            && is_number_next(first[at..].trim_start_matches('.'))
    };
    let cuts = || first.char_indices().map(|(at, _)| at).filter(|&at| !is_within_number(at));
    let all = |test: &dyn Fn(&str) -> bool| words.iter().flatten().all(|word| test(word));
    let starts = cuts().filter(|&at| {
        first[..at].ends_with(is_joint) || (first[..at].ends_with('v') && is_number_next(&first[at..]))
    });
    let start = starts
        .map(|at| &first[..at])
        .rfind(|start| all(&|word| word.starts_with(start) && word.len() > start.len()))
        .unwrap_or_default();
    let mut ends = cuts()
        .filter(|&at| at > start.len() && first[at..].starts_with(|c: char| !c.is_alphanumeric() && c != '}'))
        .map(|at| &first[at..]);
    (
        start,
        ends.find(|end| all(&|word| word.ends_with(end) && word.len() > start.len() + end.len()))
            .unwrap_or_default(),
    )
}

/// From the flag that a value belongs to, or else from its look.
fn name_for<'a>(value: &str, start: &'a str, word_before: &'a str) -> Option<&'a str> {
    // A flag that starts so is a switch, and what follows it is not its value.
    const SWITCHES: &str = "all delete dry force global if in install no push quiet release save skip strict update verbose with yes";
    let is_word =
        |word: &&str| word.len() > 1 && word.chars().all(|c| c.is_ascii_alphabetic() || "-_".contains(c));
    let takes_value =
        |flag: &&str| start.len() < 2 && !text::is_in(SWITCHES, flag.split('-').next().unwrap_or(flag));
    let key = start
        .strip_suffix('=')
        .and_then(|key| key.rsplit(['=', ' ', '.', '"', '\'']).next())
        .map(|key| key.trim_start_matches('-'));
    key.filter(is_word).or(word_before.strip_prefix("--").filter(is_word).filter(takes_value)).or(
        match word_before {
            _ if value.contains("://") => Some("url"),
            _ if value.contains('@') => Some("address"),
            _ if value.chars().all(|c| c.is_ascii_digit()) => Some("number"),
            _ if value.len() > 6 && value.chars().all(|c| c.is_ascii_hexdigit()) => Some("commit"),
            _ if value.starts_with(|c: char| c.is_ascii_digit()) && value.contains('.') => Some("version"),
            _ if ["dev", "qa", "sandbox", "staging", "prod", "production"].contains(&value) => Some("env"),
            "-m" => Some("message"),
            "-b" | "origin" => Some("branch"),
            _ if value.contains(' ') => Some("text"),
            _ if value.contains(['.', '/']) => Some("file"),
            _ => None,
        },
    )
}
