use renga_core::error::Result;
use renga_core::text::{count, one_line};
use renga_share::org::member::join;
use renga_share::org::member::pull::pull_from_org;
use renga_share::org::member::take::take_skill;

use super::context::Done;
use super::environment::environment;
use super::line::{BOLD, DIM, GOOD, Line, PLAIN};
use super::{Context, candidates, render};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Join an organisation, and fetch its catalogue
    #[command(
        after_help = "Example:\n  renga org join git@example.com:org/skills --outbox git@example.com:me/outbox"
    )]
    Join {
        /// The catalogue's repository
        catalogue: String,
        /// An empty private repository of your own, which the hub may read
        #[arg(long, value_name = "URL")]
        outbox: String,
    },
    /// Fetch the catalogue, and send your counts of its skills' use
    #[command(after_help = "Example:\n  renga ingest && renga org pull")]
    Pull,
    /// Propose a skill of the catalogue, or its update, to your own stash
    #[command(after_help = "Example:\n  renga org take skills/deploy")]
    Take {
        #[arg(value_name = "REF", add = candidates::refs())]
        asset: String,
    },
}

pub fn run(args: Args, context: &Context) -> Result<Done> {
    match args.command {
        Command::Join { catalogue, outbox } => join(&catalogue, &outbox, context),
        Command::Pull => pull(context),
        Command::Take { asset } => take(&asset, context),
    }
    .map(|()| Done::Wholly)
}

pub fn vouch(context: &Context) -> impl FnMut(&str) -> Result<()> {
    |doubt| context.confirm(&format!("renga {doubt}. Is it private?"), |_| {})
}

fn join(catalogue: &str, outbox: &str, context: &Context) -> Result<()> {
    let joined = join::join(environment(), catalogue, outbox, context.dry_run, &mut vouch(context))?;
    context.emit_change(true, &joined, |page| {
        page.push(
            Line::of(GOOD, context.verb("Joined", "join"))
                .and(PLAIN, ". `search` and `ask` now cover the catalogue too."),
        );
        page.say("Let the hub read your outbox, and have its admin run:");
        page.push(Line::of(DIM, format!("  renga hub add NAME {}", joined.outbox)));
    })
}

fn pull(context: &Context) -> Result<()> {
    let pulled = pull_from_org(&context.proposer()?)?;
    context.emit_change(true, &pulled, |page| {
        let (skills, uses) = (count(pulled.skills, "skill"), count(pulled.sent_uses as usize, "new use"));
        page.say(format!("The catalogue has {skills}. {} {uses}.", context.verb("Sent", "send")));
        for own in &pulled.published {
            let standing = match &own.listed_as {
                None => own.unlisted.as_deref().map_or("not proposed yet".to_owned(), |why| {
                    one_line(why).trim_end_matches('.').to_owned()
                }),
                Some(listed) if *listed == own.asset => "in the catalogue".to_owned(),
                Some(listed) => format!("in the catalogue as {listed}"),
            };
            page.push(Line::of(PLAIN, "Your ").and(BOLD, &own.asset).and(PLAIN, format!(" is {standing}.")));
        }
        pulled.updates.iter().for_each(|update| render::proposal::submitted(page, context, update));
        if pulled.new_gifts > 0 {
            page.push(
                Line::of(GOOD, format!("You have {}.", count(pulled.new_gifts, "gift")))
                    .and(PLAIN, " Run `renga gifts`."),
            );
        }
    })
}

fn take(asset: &str, context: &Context) -> Result<()> {
    let proposer = context.proposer()?;
    let asset = proposer.stash.parse_ref(asset)?;
    match take_skill(&proposer, &asset)? {
        Some(taken) => {
            context.emit_change(true, &taken, |page| render::proposal::submitted(page, context, &taken))
        }
        None => context.emit_change(true, &serde_json::json!({ "ref": asset, "id": null }), |page| {
            page.say(format!("You have all that the catalogue has of {asset}."));
        }),
    }
}
