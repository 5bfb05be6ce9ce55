use renga_core::error::Result;
use renga_share::org::member::gifts::Gift;

use super::Context;
use super::context::Done;
use super::environment::environment;
use super::line::{DIM, Line, PLAIN};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  renga org pull && renga gifts")]
pub struct Args {
    /// Also those that you have seen
    #[arg(long)]
    all: bool,
}

pub fn run(args: Args, context: &Context) -> Result<Done> {
    let membership = renga_share::org::member::join::Member::required(environment())?;
    let mut gifts = membership.gifts()?;
    gifts.retain(|gift| args.all || !gift.seen);
    context.emit(&serde_json::json!({ "gifts": gifts }), |page| match gifts.as_slice() {
        [] => page.say("Nothing new. Gifts come with `renga org pull`."),
        _ => page.0.extend(gifts.iter().map(describe)),
    })?;
    if !context.dry_run {
        membership.mark_seen(gifts.iter().filter(|gift| !gift.seen).count())?;
    }
    Ok(Done::Wholly)
}

pub fn describe(gift: &Gift) -> Line {
    Line::of(DIM, format!("{}  ", gift.date)).and(PLAIN, gift)
}
