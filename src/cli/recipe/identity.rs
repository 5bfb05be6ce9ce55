use std::path::PathBuf;

use serde_json::json;

use renga_core::asset::recipe::Recipe;
use renga_core::error::Result;
use renga_core::limits;

use crate::cli::Context;
use crate::cli::context::{Done, read_input};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  renga recipe identity old.yaml new.yaml")]
pub struct Args {
    file: PathBuf,
    /// Another, to compare with
    other: Option<PathBuf>,
}

pub fn run(args: Args, context: &Context) -> Result<Done> {
    let read = |file: &PathBuf| {
        Recipe::parse(&read_input(file, limits::FRONT_MATTER_BYTES)?)
            .map_err(|error| error.at(file.display()))
    };
    let first = read(&args.file)?;
    let Some(second) = args.other.as_ref().map(read).transpose()? else {
        context.emit(&json!({ "identity": first.identity(), "canonical": first.canonical() }), |page| {
            page.say(first.identity())
        })?;
        return Ok(Done::Wholly);
    };
    let (identities, differences) = ([first.identity(), second.identity()], first.differences(&second));
    context.emit(
        &json!({ "identities": identities, "same": differences.is_empty(), "differences": differences }),
        |page| {
            identities.iter().for_each(|identity| page.say(identity));
            page.say(if differences.is_empty() {
                "They are the same recipe."
            } else {
                "They are different recipes:"
            });
            differences.iter().for_each(|difference| page.say(format!("  {difference}")));
        },
    )?;
    Ok(Done::Wholly)
}
