use std::path::Path;

use renga_core::error::{IoContext, Result};
use renga_core::stash::Stash;
use renga_core::text::{count, one_line};
use renga_review::audit::check::{Checked, any_stash_of_repository};
use renga_review::audit::inventory::UNCOVERED_HINT;
use renga_share::sync::check::{Gate, Judgement, check};

use crate::cli::context::Done;
use crate::cli::environment::environment;
use crate::cli::line::{BAD, DIM, GOOD, Line, PLAIN, WARY};
use crate::cli::output::Format;
use crate::cli::page::Page;
use crate::cli::{Context, sync};

#[derive(Clone, clap::Args)]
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

const NOT_COVERED: &str = "an agent would load it, and the layout does not cover it";
const POLICY_CHANGED: &str =
    "renga.toml has changed. It says what lands with no review, so read that change yourself.";

pub fn run(args: Args, context: &Context) -> Result<Done> {
    let gate = match &args.since {
        Some(since) => Gate::Review { since, staged: args.staged },
        None => Gate::Backlog { max_pending: args.max_pending, max_age_days: args.max_age },
    };
    // A repository's check is about that repository, and never about the stash at home.
    let here = Stash::nearest(&std::env::current_dir().cannot("find", "the current folder")?);
    let in_repository = if context.named_stash().is_none() {
        any_stash_of_repository(environment(), Path::new("."))?
    } else {
        None
    };
    let in_repository =
        in_repository.filter(|stash| !here.is_some_and(|root| root.starts_with(stash.workdir())));
    let stash = in_repository.map_or_else(|| context.stash(), Ok)?;
    let judgement =
        check(stash, &gate, args.remote.as_deref(), args.require_review || context.named_stash().is_none())?;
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
            Format::Github => checked.problems.iter().for_each(|problem| {
                page.say(annotation(
                    "error",
                    problem.kind,
                    problem.file.as_deref(),
                    &format!("{}. {}", problem.message, problem.hint),
                ))
            }),
            Format::Markdown => return markdown(page, checked, &summary),
            _ => checked.problems.iter().for_each(|problem| {
                page.push(Line::of(BAD, format!("{}: ", problem.kind)).and(PLAIN, &problem.message));
                page.push(Line::of(DIM, format!("  {}", problem.hint)));
            }),
        }
        for file in named_only(checked) {
            page.push(match context.format() {
                Format::Github => Line::of(
                    PLAIN,
                    annotation(
                        "warning",
                        "uncovered",
                        Some(file),
                        &format!("{NOT_COVERED}. {UNCOVERED_HINT}"),
                    ),
                ),
                _ => Line::of(WARY, "uncovered: ").and(PLAIN, format!("{file}: {NOT_COVERED}")),
            });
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

/// The uncovered files that are no problem, since they have not changed.
fn named_only(checked: &Checked) -> impl Iterator<Item = &String> {
    checked
        .uncovered
        .iter()
        .filter(|file| checked.problems.iter().all(|problem| problem.file.as_ref() != Some(file)))
}

/// A GitHub Actions workflow command. Escaping keeps untrusted text from starting another.
fn annotation(level: &str, kind: &str, file: Option<&str>, message: &str) -> String {
    let data = |text: &str| one_line(text).replace('%', "%25");
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    let file = file.map(|file| format!("file={},", property(file))).unwrap_or_default();
    format!("::{level} {file}title=renga {kind}::{}", data(message))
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
    named_only(checked).for_each(|file| page.say(format!("- {}: {NOT_COVERED}", plain(file))));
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
