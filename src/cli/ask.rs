use renga_core::error::Result;
use renga_core::queue::{Channel, short_id};
use renga_core::text::one_line;
use renga_learn::generate::ask::{Question, Thread, ask};
use renga_learn::language_model::LanguageModel;

use super::context::Done;
use super::environment::environment;
use super::line::{BOLD, DIM, Line, PLAIN};
use super::{Context, render};

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  renga ask 'A test fails only on CI. Where do I start?'\n  \
    renga ask --continue 'It fails only after midnight.'")]
pub struct Args {
    /// The task, in any language
    #[arg(required = true)]
    text: Vec<String>,
    /// Follow up on the last question
    #[arg(short = 'c', long = "continue")]
    follow_up: bool,
    /// Follow up in this conversation
    #[arg(long, value_name = "ID", conflicts_with = "follow_up")]
    conversation: Option<String>,
    #[command(flatten)]
    model: ModelChoice,
}

#[derive(clap::Args)]
pub struct ModelChoice {
    /// One of the language models in your settings [default: the one named by `model`]
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// Use no language model
    #[arg(long, conflicts_with = "model")]
    no_model: bool,
}

impl ModelChoice {
    pub fn open(&self) -> Result<Option<LanguageModel>> {
        if self.no_model { Ok(None) } else { LanguageModel::chosen(environment(), self.model.as_deref()) }
    }
}

pub fn run(args: Args, context: &Context) -> Result<Done> {
    let thread = match &args.conversation {
        Some(id) => Thread::Named(id),
        None if args.follow_up => Thread::Latest,
        None => Thread::New,
    };
    let (proposer, model) = (context.proposer()?, args.model.open()?);
    let request =
        Question { text: &args.text.join(" "), thread, model: model.as_ref(), channel: Channel::Cli };
    let answer = ask(&proposer, &request)?;
    context.emit_change(true, &answer, |page| {
        for recommended in &answer.recommendations {
            page.gap();
            let origin = if recommended.in_catalogue { "  in the catalogue" } else { "" };
            page.push(Line::of(BOLD, &recommended.asset).and(DIM, origin));
            page.push(Line::of(PLAIN, format!("  {}", one_line(&recommended.description))));
            page.push(Line::of(DIM, format!("  {}", recommended.reason)));
        }
        if let Some(generated) = &answer.generated_skill {
            page.say("No live skill does this, so here is a draft. Nobody has reviewed it.");
            page.gap();
            page.quote("│ ", &generated.content);
            page.gap();
            render::proposal::submitted(page, context, &generated.submitted);
            let id = short_id(generated.submitted.id);
            page.push(Line::of(
                DIM,
                format!("Decide it with `renga review`, or `renga proposal accept {id}`."),
            ));
        }
        answer.message.into_iter().for_each(|message| page.say(message));
    })?;
    Ok(Done::Wholly)
}
