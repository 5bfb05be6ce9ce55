use super::line::{DIM, Line, PLAIN};
use super::{Context, Done};
use crate::base::error::Result;
use crate::config::Membership;
use crate::org::gifts::Gift;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  renga org pull && renga gifts")]
pub struct Args {
    /// Also those that you have seen
    #[arg(long)]
    all: bool,
}

pub fn run(args: Args, context: &Context) -> Result<Done> {
    let membership = Membership::required()?;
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
