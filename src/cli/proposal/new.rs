use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde_json::json;

use renga_core::asset::AssetType;
use renga_core::error::Result;
use renga_core::{limits, text};
use renga_learn::generate::propose::propose;
use renga_learn::language_model::LanguageModel;

use crate::cli::context::{Done, read_input};
use crate::cli::environment::environment;
use crate::cli::output::with_fields;
use crate::cli::{Context, render};

#[derive(Clone, clap::Args)]
#[command(
    after_help = "Example:\n  renga propose skill deploy --task 'Add a step that checks the health endpoint.'"
)]
pub struct Args {
    /// The type of asset, such as skill or lesson
    #[arg(value_name = "TYPE")]
    kind: String,
    /// Its name; a live asset is revised
    name: String,
    /// What it should say, or what should change
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, required_unless_present = "file")]
    task: Option<String>,
    /// A file that holds the task, or - for standard input
    #[arg(long, value_name = "FILE", conflicts_with = "task")]
    file: Option<PathBuf>,
    /// How long to wait for the model [default: its timeoutSeconds]
    #[arg(long, value_name = "N")]
    timeout_ms: Option<u64>,
    /// One of the language models in your settings [default: the one named by `model`]
    #[arg(long, value_name = "NAME", aliases = ["engine", "profile"])]
    model: Option<String>,
}

pub fn run(args: Args, context: &Context) -> Result<Done> {
    let (kind, proposer) = (args.kind.parse::<AssetType>()?, context.proposer()?);
    let name =
        if kind == AssetType::Instruction { args.name } else { format!("{}/{}", kind.plural(), args.name) };
    let asset = proposer.stash.parse_ref(&name)?;
    let mut model = LanguageModel::required(environment(), args.model.as_deref())?;
    model.timeout = args.timeout_ms.map_or(model.timeout, Duration::from_millis);
    let from_file =
        args.file.map(|file| read_input(&file, limits::REQUEST_BYTES)).transpose()?.unwrap_or_default();
    let started = Instant::now();
    let submitted =
        propose(&proposer, &model, &asset, &args.task.unwrap_or_else(|| text::decode(&from_file).into()))?;
    let more = json!({ "engine": model.name, "agentProfile": model.name, "durationMs": started.elapsed().as_millis() });
    context.emit_change(true, &with_fields(&submitted, more), |page| {
        render::proposal::submitted(page, context, &submitted)
    })?;
    Ok(Done::Wholly)
}
