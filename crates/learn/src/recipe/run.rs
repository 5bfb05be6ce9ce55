//! Running an accepted recipe. Only a command that a person gives reaches this code.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use renga_core::asset::AssetRef;
use renga_core::asset::recipe::{Condition, FOLDER, Recipe, Step, fill};
use renga_core::error::{Code, Error, Result};
use renga_core::privacy::secrets;
use renga_core::queue::short_id;
use renga_core::system::process;
use renga_core::text::{self, one_line};
use renga_core::{Reader, limits};

use super::live::{Known, live_recipe};
use super::record::{Failure, Purpose, Trial, update_record};

/// What would be run, for a person to see first.
pub struct Plan {
    pub known: Known,
    pub inputs: BTreeMap<String, String>,
    /// The recipe with its inputs filled in.
    pub recipe: Recipe,
}

pub enum Happening<'a> {
    Starts(usize, &'a Step),
    Printed(&'a str),
}

/// Fills in a live recipe's inputs from `assignments`, each `key=value`, and from their defaults.
pub fn plan_recipe(reader: &Reader, asset: &AssetRef, assignments: &[String]) -> Result<Plan> {
    let known = live_recipe(reader, asset)?;
    let recipe = known.usable()?;
    let takes = format!(
        "{asset} takes: {}.",
        Vec::from_iter(recipe.inputs.keys().map(|key| format!("{key}=…"))).join(" ")
    );
    let takes = if recipe.inputs.is_empty() { format!("{asset} takes no inputs.") } else { takes };
    let mut inputs = BTreeMap::new();
    for assignment in assignments {
        let given = assignment.split_once('=').filter(|(key, _)| recipe.inputs.contains_key(*key));
        let (key, value) =
            given.ok_or_else(|| Error::usage(format!("`{}` sets no input", one_line(assignment)), &takes))?;
        if inputs.insert(key.to_owned(), value.to_owned()).is_some() {
            return Err(Error::usage(format!("the input {key} is given twice"), "Keep one."));
        }
    }
    for key in recipe.inputs.keys() {
        let value = inputs.get(key).or(recipe.default_of(key)).cloned();
        let missing =
            || Error::new(Code::MissingRequiredArgument, format!("the input {key} has no value"), &takes);
        inputs.insert(key.clone(), value.ok_or_else(missing)?);
    }
    let folder = reader.stash.root().join(asset.as_str()).to_string_lossy().into_owned();
    let recipe =
        recipe.map_texts(|text| fill(text, |key| if key == FOLDER { &folder } else { &inputs[key] }.clone()));
    Ok(Plan { known, inputs, recipe })
}

/// Runs a planned recipe in the current folder, and records the trial.
pub fn run_recipe(
    reader: &Reader,
    plan: &Plan,
    purpose: Purpose,
    watch: &dyn Fn(Happening),
) -> Result<Trial> {
    let asset = &plan.known.asset;
    // The recipe may have changed while the person was confirming the plan.
    if live_recipe(reader, asset)?.content() != plan.known.content() {
        return Err(Error::new(
            Code::ResultChanged,
            format!("{asset} has just changed"),
            "Run the command again.",
        ));
    }
    let kept = |text: &str| text::clip(&secrets::scrub(text), 600).into_owned();
    let input = |(key, value): (&String, &String)| {
        (
            key.clone(),
            kept(&format!("{key}={value}")).split_once('=').map_or("", |(_, value)| value).to_owned(),
        )
    };
    let failure = Runner::new(&plan.recipe).run(watch).err();
    let trial = Trial {
        id: short_id(uuid::Uuid::new_v4()),
        at: reader.now,
        purpose,
        version: plan.known.version,
        content: plan.known.content(),
        inputs: plan.inputs.iter().map(input).collect(),
        failure: failure.map(|failure| Failure {
            expected: kept(&failure.expected),
            actual: kept(&failure.actual),
            ..failure
        }),
    };
    update_record(reader, asset, |record| record.add(trial.clone()))?;
    Ok(trial)
}

struct Runner<'a> {
    recipe: &'a Recipe,
    deadline: Instant,
    /// The ctime of each expected file before the run, so that a leftover file does not pass as a result.
    earlier: HashMap<&'a str, Option<(i64, i64)>>,
}

/// What was expected, and what happened instead.
type Unmet = (String, String);

fn written_at(file: &str) -> Option<(i64, i64)> {
    fs::metadata(file).ok().map(|metadata| (metadata.ctime(), metadata.ctime_nsec()))
}

impl<'a> Runner<'a> {
    fn new(recipe: &'a Recipe) -> Self {
        let conditions = recipe.steps.iter().flat_map(|step| &step.expect).chain(&recipe.expect);
        let files = conditions.filter_map(|condition| condition.file.as_deref());
        let deadline = Instant::now() + Duration::from_secs(recipe.stop.timeout_seconds.into());
        Self { recipe, deadline, earlier: files.map(|file| (file, written_at(file))).collect() }
    }

    fn run(&self, watch: &dyn Fn(Happening)) -> Result<(), Failure> {
        for (number, step) in (1..).zip(&self.recipe.steps) {
            watch(Happening::Starts(number, step));
            let result = if number == self.recipe.steps.len() { &self.recipe.expect[..] } else { &[] };
            let output = self.run_step(step, watch);
            let checked = output.and_then(|output| {
                step.expect.iter().chain(result).try_for_each(|condition| self.check(condition, &output))
            });
            checked.map_err(|(expected, actual)| Failure { step: number, expected, actual })?;
        }
        Ok(())
    }

    /// Runs one step, and returns its stdout followed by its stderr.
    fn run_step(&self, step: &Step, watch: &dyn Fn(Happening)) -> Result<String, Unmet> {
        let dir = PathBuf::from(step.dir.as_deref().unwrap_or("."));
        let mut command = Command::new(&step.run[0]);
        command.args(&step.run[1..]).current_dir(&dir);
        let left = self.deadline.saturating_duration_since(Instant::now());
        let finished = process::run_until(&mut command, b"", left, &self.recipe.stop.on_output)
            .map_err(|error| (format!("{} starts", step.run[0]), error.to_string()))?;
        let output = format!("{}{}", finished.stdout, finished.stderr);
        watch(Happening::Printed(if step.save_to.is_some() { &finished.stderr } else { &output }));
        if let Some(sign) = &finished.stop_text {
            return Err((format!("it does not print {sign:?}"), "it did".to_owned()));
        }
        let status = finished.status.ok_or_else(|| {
            (
                format!("the run ends within {} s", self.recipe.stop.timeout_seconds),
                "it was stopped".to_owned(),
            )
        })?;
        if status.code() != Some(step.exit) {
            return Err((
                format!("it exits with {}", step.exit),
                format!("it ended with {status}, and {}", ending(&output)),
            ));
        }
        // Saved only after success, so that a failed step leaves an existing file intact.
        if let Some(file) = &step.save_to {
            finished
                .save_stdout(&dir.join(file))
                .map_err(|error| (format!("the file {file} is written"), error.to_string()))?;
        }
        Ok(output)
    }

    fn check(&self, condition: &Condition, output: &str) -> Result<(), Unmet> {
        let actual = match (&condition.output, condition.file.as_deref(), &condition.contains) {
            (Some(wanted), ..) => (!output.contains(wanted)).then(|| format!("it {}", ending(output))),
            (_, Some(file), _) if written_at(file).is_none() => Some("there is no such file".to_owned()),
            (_, Some(file), _) if !condition.existing && written_at(file) == self.earlier[file] => {
                Some("it is from before this run".to_owned())
            }
            (_, Some(file), Some(wanted)) => match limits::read_file(Path::new(file), limits::PROPOSAL_BYTES)
            {
                Ok((bytes, _)) => {
                    (!text::decode(&bytes).contains(wanted)).then(|| "it does not have that".to_owned())
                }
                Err(error) => Some(error.message),
            },
            _ => None,
        };
        actual.map_or(Ok(()), |actual| Err((condition.to_string(), actual)))
    }
}

fn ending(output: &str) -> String {
    let last = output.trim_end().lines().last();
    last.map_or_else(|| "printed nothing".to_owned(), |line| format!("printed last: {}", one_line(line)))
}
