use serde_json::{Value, json};

use crate::base::error::Result;
use crate::cli::completions;
use crate::cli::line::{DIM, Line, PLAIN, WARY};
use crate::cli::output::write_stdout;
use crate::cli::page::{self, Page};
use crate::cli::render::diff::Grain;
use crate::cli::render::{self, proposal};
use crate::cli::{Context, Done};
use crate::queue::{Applies, Filter, Status};
use crate::review::inspect::Diff;
use crate::review::listing::Sort;
use crate::review::{Listed, Workspace};
use crate::source::View;
use crate::validate::Level;

#[derive(clap::Args)]
#[command(
    after_help = "Piped, it is a patch:\n  renga proposal diff 3f2a | git apply --check\n\nExample:\n  renga proposal diff skills/deploy --word-diff"
)]
pub struct Args {
    /// [default: every pending proposal]
    #[arg(add = completions::ids(Some(Status::Pending)))]
    id: Option<String>,
    /// Only the files and their sizes
    #[arg(long)]
    stat: bool,
    /// Mark the words that change, not the lines
    #[arg(long)]
    word_diff: bool,
}

pub fn run(args: Args, context: &Context) -> Result<Done> {
    let workspace = context.open()?;
    let view = View::new(&workspace.stash);
    let mut diffs = Vec::new();
    if let Some(id) = &args.id {
        diffs.push(workspace.diff(&view, &workspace.find(id, &[Status::Pending])?)?);
    } else {
        for listed in workspace.list(&Filter::pending(), Sort::Confidence, None)?.proposals {
            diffs.extend(
                workspace
                    .diff(&view, &listed.proposal)
                    .inspect_err(|error| page::notice(&error.message))
                    .ok(),
            );
        }
    }
    if context.format().is_data() {
        let mut all = diffs.iter().map(|diff| to_json(&workspace, diff)).collect::<Result<Vec<_>>>()?;
        let data =
            if args.id.is_some() { all.remove(0) } else { json!({ "totalCount": all.len(), "diffs": all }) };
        context.emit(&data, |_| {})?;
    } else if page::terminal_size().is_none() && !args.stat && !args.word_diff {
        for diff in &diffs {
            let mut remarks = Page::default();
            remark(&mut remarks, diff);
            remarks.print_notice();
            let title = if args.id.is_some() {
                String::new()
            } else {
                format!("# proposal {} {}\n", diff.proposal.short_id(), diff.proposal.asset)
            };
            write_stdout((title + &workspace.patch(diff)?).as_bytes())?;
        }
    } else {
        context.emit(&(), |page| {
            page.0.extend(diffs.is_empty().then(|| Line::of(PLAIN, "No pending proposals.")));
            diffs.iter().for_each(|diff| describe(page, diff, &args));
        })?;
    }
    Ok(Done::Wholly)
}

fn to_json(workspace: &Workspace, diff: &Diff) -> Result<Value> {
    let asset = &diff.proposal.asset;
    Ok(json!({
        "id": diff.proposal.id,
        "ref": asset,
        "isNew": diff.change.creates(asset),
        "unified": workspace.patch(diff)?,
        "applies": diff.applies(),
        "digest": diff.change.digest(),
        "targetPath": workspace.stash.root().join(asset.main_path()),
        "findings": diff.findings(),
    }))
}

fn describe(page: &mut Page, diff: &Diff, args: &Args) {
    page.gap();
    let state = proposal::state(&Listed::assessed(diff.proposal.clone(), diff.assessment.as_ref()));
    page.push(
        proposal::name(&diff.proposal)
            .and(PLAIN, "  ")
            .then(state)
            .and(DIM, format!("  from {}", diff.proposal.generator)),
    );
    remark(page, diff);
    if args.stat {
        render::diff::stat(page, &diff.change);
    } else {
        render::diff::change(page, &diff.change, if args.word_diff { Grain::Words } else { Grain::Lines });
    }
}

/// What a reader must know before taking the diff at its word.
fn remark(page: &mut Page, diff: &Diff) {
    let id = diff.proposal.short_id();
    let text = match (&diff.assessment, diff.applies()) {
        (None, _) => Some(format!(
            "Proposal {id} is {}; this is the change that it made or proposed.",
            diff.proposal.status
        )),
        (Some(assessment), Some(Applies::Conflict)) => Some(format!(
            "Proposal {id} conflicts: {}. This is the change as proposed; `renga proposal edit {id}` resolves it.",
            assessment.describe_conflicts()
        )),
        (_, Some(Applies::AlreadyApplied)) => {
            Some(format!("Proposal {id} is already applied, so accepting it would only close it."))
        }
        _ => None,
    };
    page.0.extend(text.map(|text| Line::of(WARY, text)));
    let findings = diff.findings().iter();
    findings
        .filter(|finding| finding.level <= Level::Caution)
        .for_each(|finding| page.push(render::finding(finding)));
}
