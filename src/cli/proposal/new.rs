use crate::asset::{AssetRef, AssetType};
use crate::base::error::Result;
use crate::cli::{Context, Done};
use crate::model::language::LanguageModel;

#[derive(clap::Args)]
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
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    task: String,
    /// One of the language models in your settings [default: the one named by `model`]
    #[arg(long, value_name = "NAME", alias = "engine")]
    model: Option<String>,
}

pub fn run(args: Args, context: &Context) -> Result<Done> {
    let asset: AssetRef = format!("{}/{}", args.kind.parse::<AssetType>()?.folder(), args.name).parse()?;
    let workspace = context.open()?;
    let model = LanguageModel::required(args.model.as_deref())?;
    super::submit::emit(context, &workspace.propose(&model, &asset, &args.task)?)
}
