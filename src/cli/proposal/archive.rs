use std::fs::File;
use std::io::{BufReader, BufWriter, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use serde_json::json;

use crate::base::error::{Error, IoContext, Result};
use crate::base::text::count;
use crate::cli::line::{BOLD, Line};
use crate::cli::output::{self, Format, with_fields};
use crate::cli::page::notice;
use crate::cli::{Context, Done, render};
use crate::queue::short_id;
use crate::review::Workspace;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  renga proposal export queue.jsonl")]
pub struct ExportArgs {
    /// A new file [default: standard output]
    file: Option<PathBuf>,
}

#[derive(clap::Args)]
#[command(after_help = "Example:\n  renga proposal restore queue.jsonl")]
pub struct RestoreArgs {
    /// What `export` wrote, or - for standard input
    #[arg(default_value = "-")]
    file: PathBuf,
}

pub fn export(args: ExportArgs, context: &Context) -> Result<Done> {
    // Nothing is written first, so that a damaged queue can still give up what it has.
    let workspace = Workspace::open_without_expiry(context.stash()?, context.run())?;
    let damaged = match args.file.filter(|path| path != Path::new("-")) {
        Some(path) if context.dry_run => {
            notice(format!("Would export the queue to {}.", path.display()));
            workspace.export(|_| Ok(()))?
        }
        None => workspace.export(|record| output::write_data(Format::Jsonl, record))?,
        Some(path) => {
            let mut file = BufWriter::new(
                File::options()
                    .write(true)
                    .create_new(true)
                    .mode(0o600)
                    .open(&path)
                    .cannot("create", &path)?,
            );
            let damaged = workspace.export(|record| {
                writeln!(file, "{}", serde_json::to_string(record).map_err(Error::bug)?)
                    .cannot("write", &path)
            })?;
            file.flush().and_then(|()| crate::base::disk::sync(file.get_ref())).cannot("write", &path)?;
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
    let workspace = Workspace::open_without_expiry(context.stash()?, context.run())?;
    let restored = match args.file.as_path() {
        path if path == Path::new("-") => workspace.restore(std::io::stdin().lock(), path)?,
        path => workspace.restore(BufReader::new(File::open(path).cannot("read", path)?), path)?,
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
