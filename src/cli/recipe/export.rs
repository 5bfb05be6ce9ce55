use std::path::PathBuf;

use serde_json::json;

use renga_core::error::{Code, Error, Result};
use renga_core::system::disk;
use renga_learn::recipe::export::{Companion, export_recipe};
use renga_learn::recipe::live::recipe_ref;

use crate::cli::Context;
use crate::cli::context::{Done, one_of};
use crate::cli::page::write_stdout;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  renga recipe export backup --as python > backup.py")]
pub struct Args {
    name: String,
    #[arg(long = "as", value_name = "KIND", ignore_case = true, value_parser = one_of::<Companion>())]
    companion: Companion,
    /// A new file to write [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub fn run(args: Args, context: &Context) -> Result<Done> {
    let reader = context.reader()?;
    let content = export_recipe(&reader, &recipe_ref(&reader, &args.name)?, args.companion)?;
    match args.output {
        Some(file) if file.exists() => {
            return Err(Error::new(
                Code::ResourceAlreadyExists,
                format!("{} exists already", file.display()),
                "Name a new file.",
            ));
        }
        Some(file) => {
            (!context.dry_run).then(|| disk::replace(&file, content.as_bytes(), 0o666)).transpose()?;
            let said =
                format!("{} {}. That verifies nothing.", context.verb("Wrote", "write"), file.display());
            context.emit_change(true, &json!({ "path": file }), |page| page.say(said))?;
        }
        None if context.format().is_data() => context.emit(&json!({ "content": content }), |_| {})?,
        None => write_stdout(content.as_bytes())?,
    }
    Ok(Done::Wholly)
}
