use serde_json::{Value, json};

use renga_core::Reader;
use renga_core::asset::File;
use renga_core::change::FileChange;
use renga_core::error::Result;
use renga_core::proposal::inspect::{Detail, proposal_detail};
use renga_core::proposal::lookup::find_proposal;
use renga_core::queue::{Event, Proposal, Status};
use renga_core::validate::Level::Error;
use renga_learn::improve::evidence::{ReadableEvidence, open_evidence};
use renga_review::decide::round::near_duplicates;
use renga_review::upkeep::expire::expiry_of;

use crate::cli::context::{Done, Verbosity};
use crate::cli::line::{DIM, Line, PLAIN};
use crate::cli::output::{SCHEMA_VERSION, with_fields};
use crate::cli::page::Page;
use crate::cli::render::{self, proposal};
use crate::cli::{Context, candidates};

#[derive(Clone, clap::Args)]
#[command(after_help = "Example:\n  renga proposal show 15c41cbf")]
pub struct Args {
    #[arg(add = candidates::ids(None))]
    pub(super) id: String,
}

pub fn run(args: Args, context: &Context) -> Result<Done> {
    let reader = context.reader()?;
    let detail = proposal_detail(&reader, &find_proposal(&reader, &args.id, &[Status::Pending])?)?;
    let alike = near_duplicates(&reader, &detail.listed.proposal)?;
    let findings = detail.findings();
    let evidence = open_evidence(&reader, &detail.evidence);
    let data = json!({
        "schemaVersion": SCHEMA_VERSION,
        "proposal": record(&reader, &detail),
        "validation": { "ok": findings.iter().all(|finding| finding.level != Error), "findings": findings },
        "evidence": evidence,
        "context": detail.reach(&reader),
        "nearDuplicates": alike.iter().map(|proposal| proposal.id).collect::<Vec<_>>(),
    });
    context.emit(&data, |page| {
        summary(page, &reader, &detail, &evidence, &alike);
        if !findings.is_empty() {
            page.heading("Findings");
            render::findings(page, findings);
        }
        page.heading("History");
        page.table("  ", detail.history.iter().map(history_row).collect());
        if let Some(change) = &detail.proposed {
            page.heading("Files");
            render::diff::stat(page, change);
            for file in change.files().iter().filter(|_| context.detail != Verbosity::Brief) {
                if let Some(text) = file.after.as_ref().and_then(File::text) {
                    page.heading(&file.path);
                    page.quote("│ ", text.trim_start_matches('\u{FEFF}'));
                }
            }
        }
        if context.detail != Verbosity::Brief {
            render::excerpts(page, &evidence);
        }
    })?;
    Ok(Done::Wholly)
}

/// The whole record. Its field names are akm's where akm has the same thing.
pub fn record(reader: &Reader, detail: &Detail) -> Value {
    let (asset, root) = (&detail.listed.proposal.asset, reader.stash.root());
    let file = |file: &FileChange| {
        let operation = match (&file.before, &file.after) {
            (None, _) => "create",
            (_, None) => "delete",
            _ => "update",
        };
        let after = file.after.as_ref();
        json!({
            "path": file.path,
            "op": operation,
            "after": after.and_then(File::text),
            "size": after.map(|file| file.bytes.len()),
            "sha256": after.map(File::digest),
            "executable": after.is_some_and(|file| file.executable),
        })
    };
    let main = detail.proposed.as_ref().and_then(|change| change.main_file(asset));
    let mut fields = json!({
        "evidence": detail.evidence,
        "lineage": detail.lineage(),
        "payload": { "content": main.and_then(|file| file.after.as_ref()?.text()) },
        "changes": detail.proposed.iter().flat_map(|change| change.files()).map(file).collect::<Vec<_>>(),
        "beforeHash": main.and_then(|file| Some(file.before.as_ref()?.digest())),
        "proposedTarget": { "source": "stash", "root": root },
        "history": detail.history,
    });
    if let Some(landed) = detail.accepted.as_ref().and_then(|change| change.main_file(asset)) {
        let hash = landed.after.as_ref().map(File::digest);
        fields["backupContent"] = json!(landed.before.as_ref().and_then(File::text));
        fields["acceptedTarget"] =
            json!({ "source": "stash", "root": root, "path": root.join(&landed.path), "contentHash": hash });
    }
    with_fields(&detail.listed, fields)
}

fn summary(
    page: &mut Page,
    reader: &Reader,
    detail: &Detail,
    evidence: &[ReadableEvidence],
    alike: &[Proposal],
) {
    let shown = &detail.listed.proposal;
    let mut field = |label: &str, line: Line| page.push(Line::of(DIM, format!("{label:<12}")).then(line));
    field("Proposal", Line::of(PLAIN, shown.id));
    field("Asset", Line::of(crate::cli::line::BOLD, &shown.asset));
    let state = proposal::state(&detail.listed);
    field(
        "Status",
        if shown.status == Status::Pending { Line::of(PLAIN, "pending, ").then(state) } else { state },
    );
    if let Some(assessment) = detail.assessment.as_ref().filter(|assessment| !assessment.conflicts.is_empty())
    {
        field(
            "Conflict",
            Line::of(
                PLAIN,
                format!(
                    "{}; `renga proposal edit {}` resolves it",
                    assessment.describe_conflicts(),
                    shown.short_id()
                ),
            ),
        );
    }
    if let Some(expiry) = expiry_of(reader, shown) {
        field("Expires", Line::of(PLAIN, render::moment(expiry)));
    }
    field("Generator", Line::of(PLAIN, &shown.generator));
    field("Confidence", Line::of(PLAIN, render::confidence(shown.confidence)));
    detail.reach(reader).into_iter().for_each(|reach| field("Context", Line::of(PLAIN, reach)));
    let texts = shown
        .reason
        .iter()
        .map(|reason| ("Reason", reason))
        .chain(evidence.iter().map(|item| ("Evidence", &item.title)));
    for (label, text) in texts {
        text.lines()
            .enumerate()
            .for_each(|(index, line)| field(if index == 0 { label } else { "" }, Line::of(PLAIN, line)));
    }
    render::lineage(&detail.lineage()).into_iter().for_each(|(label, line)| field(label, line));
    alike.iter().for_each(|other| field("Much like", proposal::name(other)));
}

fn history_row(event: &Event) -> Vec<Line> {
    vec![
        Line::of(DIM, render::moment(event.at)),
        Line::of(PLAIN, event.action.kind()),
        Line::of(DIM, event.by.as_deref().unwrap_or_default()),
        Line::of(PLAIN, event.action.remarks().join(", ")),
    ]
}
