use std::fs::File;
use std::io::{BufReader, BufWriter, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use serde_json::json;

use renga_core::error::{Error, IoContext, Result};
use renga_core::queue::short_id;
use renga_core::text::count;
use renga_review::upkeep::archive::{export_queue, restore_queue};

use crate::cli::context::Done;
use crate::cli::line::{BOLD, Line};
use crate::cli::output::{self, Format, with_fields};
use crate::cli::page::notice;
use crate::cli::{Context, render};

#[derive(Clone, clap::Args)]
#[command(after_help = "Example:\n  renga proposal export queue.jsonl")]
pub struct ExportArgs {
    /// A new file [default: standard output]
    file: Option<PathBuf>,
}

#[derive(Clone, clap::Args)]
#[command(after_help = "Example:\n  renga proposal restore queue.jsonl")]
pub struct RestoreArgs {
    /// What `export` wrote, or - for standard input
    #[arg(default_value = "-")]
    file: PathBuf,
}

pub fn export(args: ExportArgs, context: &Context) -> Result<Done> {
    // Nothing is written first, so that a damaged queue can still give up what it has.
    let decider = context.decider_without_expiry()?;
    let damaged = match args.file.filter(|path| path != Path::new("-")) {
        Some(path) if context.dry_run => {
            notice(format!("Would export the queue to {}.", path.display()));
            export_queue(&decider, |_| Ok(()))?
        }
        None => export_queue(&decider, |record| output::write_data(Format::Jsonl, record))?,
        Some(path) => {
            let mut file = BufWriter::new(
                File::options()
                    .write(true)
                    .create_new(true)
                    .mode(0o600)
                    .open(&path)
                    .cannot("create", &path)?,
            );
            let damaged = export_queue(&decider, |record| {
                writeln!(file, "{}", serde_json::to_string(record).map_err(Error::bug)?)
                    .cannot("write", &path)
            })?;
            file.flush()
                .and_then(|()| renga_core::system::disk::sync(file.get_ref()))
                .cannot("write", &path)?;
            notice(format!("Exported the queue to {}.", path.display()));
            damaged
        }
    };
    damaged.iter().for_each(|id| {
        notice(format!("Proposal {} is damaged; what is left of it was exported.", short_id(*id)))
    });
    Ok(Done::wholly_if(damaged.is_empty()))
}

pub fn restore(args: RestoreArgs, context: &Context) -> Result<Done> {
    let decider = context.decider_without_expiry()?;
    let restored = match args.file.as_path() {
        path if path == Path::new("-") => restore_queue(&decider, std::io::stdin().lock(), path)?,
        path => restore_queue(&decider, BufReader::new(File::open(path).cannot("read", path)?), path)?,
    };
    let refused: Vec<_> = restored
        .refused
        .iter()
        .map(|(line, error)| with_fields(json!({ "line": line }), error.to_json()))
        .collect();
    context.emit_change(
        refused.is_empty(),
        &json!({ "restored": restored.proposals, "events": restored.events, "refused": refused }),
        |page| {
            restored.refused.iter().for_each(|(line, error)| {
                render::refusal(page, Line::of(BOLD, format!("line {line}")), error)
            });
            page.say(format!(
                "{} {} of {}.",
                context.verb("Restored", "restore"),
                count(restored.events, "event"),
                count(restored.proposals, "proposal")
            ));
        },
    )?;
    Ok(Done::wholly_if(refused.is_empty()))
}
