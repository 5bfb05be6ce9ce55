use std::path::PathBuf;

use renga_agents::akm::{self, Locations};
use renga_core::error::Result;
use renga_core::text::count;

use super::Context;
use super::context::Done;
use super::line::{Line, PLAIN, WARY};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  renga init ~/skills && renga migrate akm --stash ~/skills")]
pub struct Args {
    #[arg(value_parser = ["akm"])]
    tool: String,
    /// akm's stash [default: by akm's own rules, as are the next two]
    #[arg(long, value_name = "STASH")]
    from: Option<PathBuf>,
    /// akm 0.9's state.db
    #[arg(long, value_name = "DB")]
    state: Option<PathBuf>,
    /// akm's config.json
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Take the proposals that the database files under this path, if the stash has moved
    #[arg(long, value_name = "PATH")]
    queue_of: Option<String>,
}

pub fn run(args: Args, context: &Context) -> Result<Done> {
    let locations =
        Locations { stash: args.from, state: args.state, config: args.config, queue_of: args.queue_of };
    let migrated = akm::migrate(&context.decider()?, &locations)?;
    context.emit_change(true, &migrated, |page| {
        let (assets, proposals) = (count(migrated.assets, "asset"), count(migrated.proposals, "proposal"));
        page.say(format!(
            "{} {assets} and {proposals} from {}.",
            context.verb("Took", "take"),
            migrated.from.display()
        ));
        migrated.settings.iter().for_each(|setting| page.say(format!("  and {setting}")));
        if migrated.unknown_base > 0 {
            page.say(format!(
                "{} need a careful look: akm kept no base, and the file may have changed since. `renga review` marks each with `unknown-base`.",
                count(migrated.unknown_base, "pending proposal")
            ));
        }
        for item in &migrated.not_carried {
            page.push(
                Line::of(WARY, "Not carried over: ").and(PLAIN, format!("{}: {}", item.what, item.why)),
            );
        }
    })?;
    Ok(Done::Wholly)
}
