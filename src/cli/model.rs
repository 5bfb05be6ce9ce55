use serde_json::json;

use super::line::{BAD, DIM, GOOD, Line, PLAIN};
use super::progress::BARS;
use super::{Context, Done};
use crate::base::error::{Code, Result};
use crate::config::Personal;
use crate::model::embedding::pull::{Choice, DEFAULT};
use crate::model::status::{self, Tested};
use crate::search::Freshness;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Get an embedding model, so that search and ask go by meaning too
    #[command(
        after_help = "Models:\n  multilingual   220 MB; a request in one language finds a skill in another\n  \
        english        60 MB; better and faster, for English alone\n  english-large  670 MB; the best for English, \
        and much slower\n  none           stop using a model\n\nExample:\n  renga model pull"
    )]
    Pull {
        /// One of the models below, OWNER/MODEL on Hugging Face, or a folder
        #[arg(default_value = DEFAULT)]
        model: String,
    },
    /// Test the embedding model and the language model
    #[command(after_help = "Example:\n  renga model status --model local")]
    Status {
        /// Another language model than the default
        #[arg(long, value_name = "NAME")]
        model: Option<String>,
    },
}

pub fn run(args: Args, context: &Context) -> Result<Done> {
    match args.command {
        Command::Pull { model } => pull(&Choice::named(&model)?, context),
        Command::Status { model } => report(model.as_deref(), context),
    }
}

fn pull(choice: &Choice, context: &Context) -> Result<Done> {
    if !context.dry_run {
        choice.pull(&BARS)?;
        // The wait is better spent now than in the first search.
        match context.open_for_reading() {
            Err(error) if error.code == Code::StashNotFound => {}
            workspace => drop(workspace?.searcher().live_skills(Freshness::Exact)?),
        }
    }
    let folder = choice.folder();
    context.emit_change(true, &json!({ "folder": folder, "settings": Personal::path() }), |page| {
        match &folder {
            Some(folder) => {
                page.say(format!("{} the model in {}.", context.verb("Using", "use"), folder.display()))
            }
            None => {
                page.say(format!("{} no embedding model. Nothing was deleted.", context.verb("Using", "use")))
            }
        }
    })?;
    Ok(Done::Wholly)
}

fn report(model: Option<&str>, context: &Context) -> Result<Done> {
    let status = status::test(model, &BARS);
    context.emit(&status, |page| {
        let mut show = |title: &str, tested: &Option<Tested>, if_none: &str| {
            page.heading(title);
            match tested {
                None => page.push(Line::of(DIM, format!("  {if_none}"))),
                Some(Tested::Works { place, milliseconds }) => {
                    page.push(
                        Line::of(GOOD, "  works")
                            .and(PLAIN, format!(": {place} answered in {milliseconds} ms")),
                    );
                }
                Some(Tested::Fails(error)) => {
                    page.push(Line::of(BAD, "  fails").and(PLAIN, format!(": {error}")));
                    page.push(Line::of(DIM, format!("  {}", error.hint)));
                }
            }
        };
        show(
            "Embedding model",
            &status.embedding,
            "None, so ranking goes by words. `renga model pull` gets one.",
        );
        let if_none = format!("None, so nothing is drafted. {}", crate::model::language::how_to_set_one());
        show("Language model", &status.language, &if_none);
    })?;
    Ok(Done::wholly_if(status.ok))
}
