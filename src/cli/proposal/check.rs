use renga_core::error::Result;
use renga_core::text::{count, one_line};
use renga_review::audit::check::{Checked, Problem};
use renga_share::sync::check::{Gate, Judgement, check};

use crate::cli::context::Done;
use crate::cli::line::{BAD, DIM, GOOD, Line, PLAIN, WARY};
use crate::cli::output::Format;
use crate::cli::page::Page;
use crate::cli::{Context, sync};

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  renga proposal check --max-pending 30\n  renga proposal check --require-review --since origin/main --format github"
)]
pub struct Args {
    /// Fail if more than this many wait [default: check.maxPending]
    #[arg(long, value_name = "N", conflicts_with = "require_review")]
    max_pending: Option<usize>,
    /// Fail if one has waited longer [default: check.maxAgeDays]
    #[arg(long, value_name = "DAYS", conflicts_with = "require_review")]
    max_age: Option<u32>,
    /// Instead, fail on any change to an asset that nobody accepted
    #[arg(long, requires = "since")]
    require_review: bool,
    /// Where the changes start, such as origin/main
    #[arg(long, value_name = "REV", requires = "require_review")]
    since: Option<String>,
    /// With --require-review, also judge what is staged, for a pre-commit hook
    #[arg(long, requires = "require_review")]
    staged: bool,
    /// Fetch the team's queue from here [default: origin, unless the stash is only local]
    #[arg(long, value_name = "NAME")]
    remote: Option<String>,
}

const POLICY_CHANGED: &str =
    "renga.toml has changed. It says what lands with no review, so read that change yourself.";

pub fn run(args: Args, context: &Context) -> Result<Done> {
    let gate = match &args.since {
        Some(since) => Gate::Review { since, staged: args.staged },
        None => Gate::Backlog { max_pending: args.max_pending, max_age_days: args.max_age },
    };
    let judgement = check(context.stash()?, &gate, args.remote.as_deref())?;
    let Judgement { checked, remote, expired, set_aside } = &judgement;
    let scope = remote
        .as_ref()
        .map_or_else(|| "the local queue".to_owned(), |remote| format!("the queue of {remote}"));
    let summary = match (checked.ok, &args.since) {
        (true, Some(revision)) => {
            format!("Every change to an asset since {revision} is accounted for in {scope}.")
        }
        (true, None) if *expired > 0 => format!(
            "{} waiting in {scope}; {expired} more waited so long that they have expired.",
            count(checked.pending, "proposal")
        ),
        (true, None) => format!("No problems: {} waiting in {scope}.", count(checked.pending, "proposal")),
        (false, Some(_)) => format!("{}, checked against {scope}.", count(checked.problems.len(), "problem")),
        (false, None) => format!("{} in {scope}.", count(checked.problems.len(), "problem")),
    };
    context.emit(&judgement, |page| {
        match context.format() {
            Format::Github => checked.problems.iter().for_each(|problem| page.say(annotation(problem))),
            Format::Markdown => return markdown(page, checked, &summary),
            _ => checked.problems.iter().for_each(|problem| {
                page.push(Line::of(BAD, format!("{}: ", problem.kind)).and(PLAIN, &problem.message));
                page.push(Line::of(DIM, format!("  {}", problem.hint)));
            }),
        }
        if checked.policy_changed {
            let lead = if context.format() == Format::Github { "::warning title=renga policy::" } else { "" };
            page.push(Line::of(WARY, format!("{lead}{POLICY_CHANGED}")));
        }
        page.push(Line::of(if checked.ok { GOOD } else { BAD }, &summary));
    })?;
    if !context.format().is_data() {
        let mut notices = Page::default();
        sync::set_aside(&mut notices, set_aside);
        notices.print_notice();
    }
    Ok(Done::wholly_if(checked.ok))
}

/// A GitHub Actions workflow command. Escaping keeps untrusted text from starting another.
fn annotation(problem: &Problem) -> String {
    let data = |text: &str| one_line(text).replace('%', "%25");
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    let file = problem.file.as_deref().map(|file| format!("file={},", property(file))).unwrap_or_default();
    format!("::error {file}title=renga {}::{}. {}", problem.kind, data(&problem.message), data(&problem.hint))
}

fn markdown(page: &mut Page, checked: &Checked, summary: &str) {
    let plain = |text: &str| -> String {
        let escape = |c: char| "\\`*_[]<>|&#~@!".contains(c).then_some('\\').into_iter().chain([c]);
        one_line(text).chars().flat_map(escape).collect()
    };
    page.say(format!("### renga: {}", if checked.ok { "passed" } else { "failed" }));
    page.gap();
    page.say(plain(summary));
    page.0.extend(checked.policy_changed.then(|| Line::of(PLAIN, POLICY_CHANGED)));
    if !checked.ok {
        page.gap();
        page.say("| Problem | What | Next step |");
        page.say("|---|---|---|");
        // Hints are renga's own words, with nothing but an id filled in.
        checked.problems.iter().for_each(|problem| {
            page.say(format!("| {} | {} | {} |", problem.kind, plain(&problem.message), problem.hint))
        });
    }
}
