use serde_json::json;

use renga_core::error::{Code, Result};
use renga_learn::model_status::Tested;
use renga_search::embedding::pull::{Choice, DEFAULT};
use renga_search::{Freshness, Searcher};

use super::Context;
use super::context::Done;
use super::environment::environment;
use super::line::{BAD, DIM, GOOD, Line, PLAIN};
use super::progress::BARS;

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
        choice.pull(environment(), &BARS)?;
        // The wait is better spent now than in the first search.
        match context.assets() {
            Err(error) if error.code == Code::StashNotFound => {}
            reader => drop(Searcher::of(&reader?).live_skills(Freshness::Exact)?),
        }
    }
    let folder = choice.folder(environment());
    context.emit_change(
        true,
        &json!({ "folder": folder, "settings": environment().personal_file() }),
        |page| match &folder {
            Some(folder) => {
                page.say(format!("{} the model in {}.", context.verb("Using", "use"), folder.display()))
            }
            None => {
                page.say(format!("{} no embedding model. Nothing was deleted.", context.verb("Using", "use")))
            }
        },
    )?;
    Ok(Done::Wholly)
}

fn report(model: Option<&str>, context: &Context) -> Result<Done> {
    let status = renga_learn::model_status::test(environment(), model, &BARS);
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
                    page.push(Line::of(DIM, format!("  {}", error.remedy)));
                }
            }
        };
        show(
            "Embedding model",
            &status.embedding,
            "None, so ranking goes by words. `renga model pull` gets one.",
        );
        let if_none = format!(
            "None, so nothing is drafted. {}",
            renga_learn::language_model::how_to_set_one(environment(),)
        );
        show("Language model", &status.language, &if_none);
    })?;
    Ok(Done::wholly_if(status.ok))
}
