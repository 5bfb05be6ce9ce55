use renga_agents::install::copies::stale_copies;
use renga_core::error::Result;
use renga_core::proposal::listing::Listed;
use renga_core::queue::Generator;
use renga_core::text::{count, one_line, shell_word};
use renga_review::audit::status::{HISTORY_DAYS, WEEK, stash_overview};
use renga_review::audit::unreviewed::OutsideChange;
use renga_review::upkeep::expire::expiry_of;
use renga_share::org::member::gifts;

use super::Context;
use super::context::{Done, Verbosity};
use super::environment::environment;
use super::line::WARY;
use super::line::{BOLD, DIM, Line, PLAIN};
use super::output::with_fields;
use super::page::Page;
use super::render::age;
use super::render::proposal::name;
use super::render::reminders::{report_elsewhere, suggest_first_sync};
use renga_review::audit::elsewhere::{Waiting, waiting_elsewhere, waiting_in};
use renga_review::audit::inventory::UNCOVERED_HINT;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  renga status --all")]
pub struct Args {
    /// Instead, show what waits in every stash that renga knows
    #[arg(long)]
    all: bool,
}

pub fn run(args: Args, context: &Context) -> Result<Done> {
    if args.all { everywhere(context) } else { here(context) }
}

fn everywhere(context: &Context) -> Result<Done> {
    let (env, here) = (environment(), context.stash_if_any()?);
    let mut stashes = Vec::from_iter(here.iter().map(|stash| waiting_in(stash, context.run())));
    stashes.extend(waiting_elsewhere(env, here.as_ref(), context.run())?);
    let (pending, now) = (stashes.iter().map(|stash| stash.pending).sum::<usize>(), env.now()?);
    context.emit(&serde_json::json!({ "pending": pending, "stashes": stashes }), |page| {
        if stashes.is_empty() {
            return page.say("renga knows no stash yet. Make one with `renga init DIR`.");
        }
        let row = |stash: &Waiting| {
            let contested = (stash.contested > 0).then(|| format!("{} contested", stash.contested));
            vec![
                Line::of(BOLD, env.abbreviated(&stash.stash_dir)),
                Line::of(PLAIN, format!("{:>7}", stash.pending)),
                Line::of(PLAIN, stash.oldest_pending_at.map(|oldest| age(oldest, now)).unwrap_or_default()),
                Line::of(WARY, stash.error.as_deref().map(one_line).or(contested).unwrap_or_default()),
            ]
        };
        let titles = ["STASH", "WAITING", "OLDEST", ""].map(|title| Line::of(DIM, title)).to_vec();
        page.table("", [titles].into_iter().chain(stashes.iter().map(row)).collect());
        page.say(match pending {
            0 => "Nothing is waiting.".to_owned(),
            _ => format!("{} waiting. Run `renga review --all`.", count(pending, "proposal")),
        });
    })?;
    Ok(Done::Wholly)
}

fn here(context: &Context) -> Result<Done> {
    let reader = context.reader()?;
    let others = waiting_elsewhere(environment(), Some(&reader.stash), context.run())?;
    let status = stash_overview(&reader)?;
    let (stale, gifts) = (stale_copies(&reader, |_| true)?, gifts::unseen(environment())?);
    context.emit(
        &with_fields(&status, serde_json::json!({ "staleInstalls": stale, "gifts": gifts, "pendingElsewhere": others.iter().map(|other| other.pending).sum::<usize>() })),
        |page| {
            let branch = status
                .branch
                .as_deref()
                .map_or_else(|| "a detached HEAD".to_owned(), |branch| format!("branch {branch}"));
            page.push(Line::of(DIM, format!("Stash {}, on {branch}", status.stash_dir.display())));
            match status.oldest_pending_at {
                Some(oldest) => {
                    page.push(Line::of(BOLD, format!("{} waiting", count(status.pending, "proposal"))).and(
                        PLAIN,
                        format!(" (oldest: {}). Run `renga review`.", age(oldest, reader.now)),
                    ))
                }
                None => {
                    let is_idle = others.iter().all(|other| other.pending == 0);
                    page.say(if is_idle { "Nothing is waiting." } else { "Nothing is waiting here." });
                    suggest_first_sync(page, &reader);
                }
            }
            report_elsewhere(page, &others);
            if status.unsynced > 0 {
                page.say(format!(
                    "The team and CI have not heard of {}. Run `renga sync`.",
                    count(status.unsynced, "decision")
                ));
            }
            let most = if context.detail == Verbosity::Full { usize::MAX } else { 10 };
            let mut section =
                |title: &str, lines: Vec<Line>, hint: &str| section(page, title, lines, hint, most);
            let proposals = |all: &[Listed]| all.iter().map(|listed| name(&listed.proposal)).collect();
            let files = |all: &[OutsideChange]| {
                all.iter()
                    .map(|change| Line::of(BOLD, &change.asset).and(DIM, format!("  {}", change.path)))
                    .collect()
            };
            let expiring = |listed: &Listed| {
                let left = expiry_of(&reader, &listed.proposal).map(|expiry| age(reader.now, expiry));
                name(&listed.proposal).and(DIM, format!("  in {}", left.unwrap_or_default()))
            };
            let paused = |generator: &Generator| {
                Line::of(BOLD, generator)
                    .and(DIM, format!("  renga proposal drain --resume {}", shell_word(generator)))
            };
            section(
                "Gifts",
                gifts.iter().map(super::gifts::describe).collect(),
                "`renga gifts` marks them as seen.",
            );
            section(
                "Contested",
                proposals(&status.contested),
                "People decided these differently. Accept, reject or revert each to settle it.",
            );
            section(
                "Installed copies that differ from the stash",
                stale.iter().map(super::install::describe).collect(),
                "Agents still read these. Run `renga install --update`; it replaces no edit, so propose or undo those first.",
            );
            section("Expired before anyone decided them", proposals(&status.expired), "`renga proposal reopen ID` brings one back.");
            section(
                "Captured edits whose only copy is in this clone",
                proposals(&status.only_here),
                "Accept them, or send them to the remote with `renga sync`, before you delete the clone.",
            );
            section("Expiring soon", status.expiring_soon.iter().map(expiring).collect(), "");
            section(
                &format!("Accepted automatically in the last {WEEK} days"),
                proposals(&status.auto_accepted),
                "Undo one with `renga proposal revert ID`.",
            );
            section(
                "Paused, since an automatic accept was reverted",
                status.paused_generators.iter().map(paused).collect(),
                "",
            );
            section(
                "Changed outside the queue, not committed",
                files(&status.uncommitted),
                "Commit them, or queue them with `renga proposal capture [REF]`.",
            );
            section("Loaded by agents, and not under review", status.uncovered.iter().map(|file| Line::of(BOLD, file)).collect(), UNCOVERED_HINT);
            section(
                &format!("Committed outside the queue in the last {HISTORY_DAYS} days"),
                files(&status.unreviewed),
                "See who changed them with `renga log REF`. If a teammate accepted them, run `renga sync`.",
            );
            section(
                "Accepted, but not on this branch",
                proposals(&status.not_on_branch),
                "Pull or merge the branch that has them, or run `renga proposal reopen ID`.",
            );
            let turned_down = |Listed { proposal, .. }: &Listed| {
                name(proposal).and(
                    DIM,
                    format!(
                        "  {}: {}",
                        proposal.status,
                        one_line(proposal.note.as_deref().unwrap_or_default())
                    ),
                )
            };
            section(
                "Turned down, but still live on this branch",
                status.still_live.iter().map(turned_down).collect(),
                "Pull or merge the branch that reverts them, or run `renga proposal revert ID`.",
            );
            section(
                "Accepted here, and not yet pushed",
                proposals(&status.unpushed),
                "`renga sync` shares only the decisions. Push the commits with `git push`.",
            );
        },
    )?;
    Ok(Done::Wholly)
}

fn section(page: &mut Page, title: &str, lines: Vec<Line>, hint: &str, most: usize) {
    if lines.is_empty() {
        return;
    }
    page.heading(format!("{title} ({})", lines.len()));
    let more = lines.len().saturating_sub(most);
    lines.into_iter().take(most).for_each(|line| page.push(Line::of(PLAIN, "  ").then(line)));
    page.0.extend((more > 0).then(|| Line::of(DIM, format!("  and {more} more; --detail full lists them"))));
    page.0.extend((!hint.is_empty()).then(|| Line::of(DIM, format!("  {hint}"))));
}
