use serde_json::{Value, json};

use renga_core::Reader;
use renga_core::error::Result;
use renga_core::proposal::inspect::{Diff, as_patch, proposal_diff};
use renga_core::proposal::listing::{Listed, Sort, list_proposals};
use renga_core::proposal::lookup::find_proposal;
use renga_core::queue::{Applies, Filter, Status};
use renga_core::stash::View;
use renga_core::validate::Level;

use crate::cli::context::Done;
use crate::cli::line::{DIM, Line, PLAIN, WARY};
use crate::cli::page::{self, Page, write_stdout};
use crate::cli::render::diff::Grain;
use crate::cli::render::{self, proposal};
use crate::cli::{Context, candidates};

#[derive(Clone, clap::Args)]
#[command(
    after_help = "Piped, it is a patch:\n  renga proposal diff 3f2a | git apply --check\n\nExample:\n  renga proposal diff skills/deploy --word-diff"
)]
pub struct Args {
    /// [default: every pending proposal]
    #[arg(add = candidates::ids(Some(Status::Pending)))]
    pub(super) id: Option<String>,
    /// Only the files and their sizes
    #[arg(long)]
    stat: bool,
    /// Mark the words that change, not the lines
    #[arg(long)]
    word_diff: bool,
}

pub fn run(args: Args, context: &Context) -> Result<Done> {
    let reader = context.reader()?;
    let view = View::new(&reader.stash);
    let mut diffs = Vec::new();
    if let Some(id) = &args.id {
        diffs.push(proposal_diff(&reader, &view, &find_proposal(&reader, id, &[Status::Pending])?)?);
    } else {
        for listed in list_proposals(&reader, &Filter::pending(), Sort::Confidence, None)?.proposals {
            diffs.extend(
                proposal_diff(&reader, &view, &listed.proposal)
                    .inspect_err(|error| page::notice(&error.message))
                    .ok(),
            );
        }
    }
    if context.format().is_data() {
        let mut all = diffs.iter().map(|diff| to_json(&reader, diff)).collect::<Result<Vec<_>>>()?;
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
            write_stdout((title + &as_patch(&reader, diff)?).as_bytes())?;
        }
    } else {
        context.emit(&(), |page| {
            page.0.extend(diffs.is_empty().then(|| Line::of(PLAIN, "No pending proposals.")));
            diffs.iter().for_each(|diff| describe(page, diff, &args));
        })?;
    }
    Ok(Done::Wholly)
}

fn to_json(reader: &Reader, diff: &Diff) -> Result<Value> {
    let asset = &diff.proposal.asset;
    Ok(json!({
        "id": diff.proposal.id,
        "ref": asset,
        "isNew": diff.change.creates(asset),
        "unified": as_patch(reader, diff)?,
        "applies": diff.applies(),
        "digest": diff.change.digest(),
        "targetPath": reader.stash.root().join(asset.main_path()),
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
