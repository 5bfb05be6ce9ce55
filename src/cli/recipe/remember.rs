use std::path::PathBuf;

use renga_core::error::Result;
use renga_core::limits;
use renga_core::queue::Channel;
use renga_learn::recipe::remember::{Remembering, remember_recipe};

use crate::cli::context::{Done, read_input};
use crate::cli::{Context, render};

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  renga recipe remember backup.yaml --intent 'Before the upgrade'\n  \
    renga recipe remember backup.yaml --revises backup")]
pub struct Args {
    /// A recipe.yaml, or - for standard input
    file: PathBuf,
    /// The id to try first, and to give it if it is new
    #[arg(long, value_name = "ID")]
    id: Option<String>,
    /// Make it the next version of this recipe
    #[arg(long, value_name = "ID", conflicts_with = "id")]
    revises: Option<String>,
    /// What it was wanted for; a note, never an instruction
    #[arg(long, value_name = "TEXT")]
    intent: Option<String>,
    /// Who or what made it
    #[arg(long, value_name = "NAME", default_value = "recipe")]
    generator: String,
}

pub fn run(args: Args, context: &Context) -> Result<Done> {
    let remembered = remember_recipe(
        &context.proposer()?,
        &Remembering {
            yaml: &read_input(&args.file, limits::FRONT_MATTER_BYTES)?,
            preferred: args.id.as_deref(),
            revises: args.revises.as_deref(),
            intent: args.intent.as_deref(),
            generator: &args.generator,
            channel: Channel::Cli,
        },
    )?;
    context.emit_change(true, &remembered, |page| match &remembered.proposal {
        Some(submitted) => render::proposal::submitted(page, context, submitted),
        None => page.say(format!(
            "That is the recipe {} (version {}, {}). Nothing was queued.",
            remembered.id, remembered.version, remembered.state
        )),
    })?;
    Ok(Done::Wholly)
}
