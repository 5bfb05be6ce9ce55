use renga_core::error::Result;
use renga_core::text::count;
use renga_learn::usage::report::{SkillUsage, WEEKS, usage_report};

use super::context::{Done, Verbosity};
use super::line::{ACCENT, BOLD, DIM, Line, PLAIN};
use super::{Context, candidates, render};

const MOST_OTHERS: usize = 10;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  renga ingest && renga usage")]
pub struct Args {
    /// One skill or command [default: all]
    #[arg(value_name = "REF", add = candidates::refs())]
    asset: Option<String>,
}

pub fn run(args: Args, context: &Context) -> Result<Done> {
    let reader = context.assets()?;
    let only = args.asset.map(|asset| reader.stash.parse_ref(&asset)).transpose()?;
    let usage = usage_report(&reader, only.as_ref())?;
    context.emit(&usage, |page| {
        if !usage.has_ingested {
            return page.say("No logs have been read yet. Run `renga ingest`.");
        }
        let lists_all = only.is_some() || context.detail == Verbosity::Full;
        let listed: Vec<_> = usage.skills.iter().chain(&usage.commands).filter(|skill| lists_all || skill.counts.uses > 0).collect();
        let row = |SkillUsage { asset, counts }: &SkillUsage| {
            let last = counts.last_used.map_or("never".to_owned(), |time| time.date_naive().to_string());
            vec![Line::of(BOLD, asset), Line::of(PLAIN, format!("{:>4}", counts.uses)), Line::of(PLAIN, format!("{:>5}", counts.typed)), Line::of(ACCENT, render::sparkline(&counts.weekly)), Line::of(PLAIN, last)]
        };
        if listed.is_empty() {
            page.say("No skill of this stash has been used. `renga install` adds the line that asks agents to say so.");
        } else {
            let titles = ["REF", "USES", "TYPED", &format!("{WEEKS} WEEKS"), "LAST USED"].map(|title| Line::of(DIM, title));
            page.table("", [titles.to_vec()].into_iter().chain(listed.iter().copied().map(row)).collect());
        }
        if only.is_none() && !usage.never_used.is_empty() {
            page.heading(format!("Accepted, and never used ({})", usage.never_used.len()));
            usage.never_used.iter().for_each(|asset| page.say(format!("  {asset}")));
        }
        if !usage.elsewhere.is_empty() {
            let mut others = Vec::from_iter(&usage.elsewhere);
            others.sort_by_key(|(_, uses)| std::cmp::Reverse(**uses));
            page.heading(format!("From outside this stash ({})", others.len()));
            let row = |(name, uses): &(&String, &usize)| vec![Line::of(PLAIN, name), Line::of(PLAIN, format!("{uses:>4}"))];
            page.table("  ", others.iter().take(if lists_all { usize::MAX } else { MOST_OTHERS }).map(row).collect());
        }
        page.gap();
        let unlisted = usage.skills.len() + usage.commands.len() - listed.len() - if lists_all { 0 } else { usage.never_used.len() };
        let notes = [
            (unlisted, format!("No use was seen of {}; --detail full lists all.", count(unlisted, "other asset"))),
            (1, usage.note.to_owned()),
        ];
        page.0.extend(notes.into_iter().filter(|(amount, _)| *amount > 0).map(|(_, note)| Line::of(DIM, note)));
    })?;
    Ok(Done::Wholly)
}
