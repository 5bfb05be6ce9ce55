use std::io::IsTerminal;

use renga_core::error::Result;
use renga_core::limits;
use renga_review::decide::remember::{Memory, remember};

use super::Context;
use super::context::{Done, read_input};
use super::import::{WriteFlags, emit_written};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  renga remember 'Deploys are frozen on Fridays.' --name friday-freeze")]
pub struct Args {
    /// What to remember [default: standard input]
    text: Option<String>,
    /// Its name under memories/ [default: its first words]
    #[arg(long)]
    name: Option<String>,
    /// A description, for the front matter
    #[arg(long, value_name = "TEXT")]
    description: Option<String>,
    /// A tag, for the front matter; may be repeated
    #[arg(long = "tag", value_name = "TAG")]
    tags: Vec<String>,
    /// Where it comes from, for the front matter
    #[arg(long, value_name = "TEXT")]
    source: Option<String>,
    /// When it stops being true, for the front matter
    #[arg(long, value_name = "WHEN")]
    expires: Option<String>,
    #[command(flatten)]
    flags: WriteFlags,
}

pub fn run(args: Args, context: &Context) -> Result<Done> {
    let text = match args.text {
        Some(text) if text != "-" => format!("{}\n", text.strip_suffix('\n').unwrap_or(&text)).into_bytes(),
        None if std::io::stdin().is_terminal() => Vec::new(),
        _ => read_input("-".as_ref(), limits::TEXT_BYTES)?,
    };
    let memory = Memory {
        text,
        name: args.name,
        description: args.description,
        tags: args.tags,
        source: args.source,
        expires: args.expires,
    };
    let decider = context.decider()?;
    let written = remember(&decider, &memory, &args.flags.options()?)?;
    emit_written(&decider, context, &written, serde_json::json!({ "shape": "remember" }))
}
