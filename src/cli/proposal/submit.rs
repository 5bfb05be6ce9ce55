use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use serde_json::json;

use renga_core::error::{Code, Error, Result};
use renga_core::limits;
use renga_core::propose::batch::{Defaults, submit_batch};
use renga_core::propose::fields::check_confidence;
use renga_core::propose::submit::Submitted;
use renga_core::propose::{Content, Draft};
use renga_core::queue::Channel;
use renga_core::text::{self, count};
use renga_review::decide::auto::{apply_profiles, submit_and_apply_profile};

use super::flags::Overrule;
use crate::cli::context::{Done, read_input};
use crate::cli::line::{BOLD, Line};
use crate::cli::output::with_fields;
use crate::cli::{Context, candidates, render};

#[derive(Clone, clap::Args)]
#[command(
    after_help = "Example:\n  renga proposal submit skills/deploy --from draft.md --generator claude \\\n    --confidence 0.8 --reason 'The health check needs a longer wait.'"
)]
pub struct Args {
    /// The asset, such as skills/deploy
    #[arg(value_name = "REF", add = candidates::refs(), required_unless_present = "batch")]
    asset: Option<String>,
    /// A file or - that replaces the main file, or a folder that replaces the whole skill
    #[arg(long, value_name = "PATH", group = "content")]
    from: Option<PathBuf>,
    /// A unified diff, or - for standard input
    #[arg(long, value_name = "FILE", group = "content")]
    patch: Option<PathBuf>,
    /// Propose deleting the asset
    #[arg(long, group = "content")]
    delete: bool,
    /// JSON Lines of {ref, content or files, generator, confidence, reason}, or -
    #[arg(long, value_name = "FILE", group = "content", conflicts_with_all = ["asset", "base", "evidence", "allow"])]
    batch: Option<PathBuf>,
    /// Who or what made it
    #[arg(long, value_name = "NAME", default_value = "cli")]
    generator: String,
    /// How likely it is to be right
    #[arg(long, value_name = "0..1", allow_negative_numbers = true)]
    confidence: Option<f64>,
    /// What supports it; may be repeated
    #[arg(long, value_name = "TEXT")]
    evidence: Vec<String>,
    /// What it was written against: a git revision, or the one from `show` [default: what is live]
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// The profile of renga.toml whose autoAccept applies
    #[arg(long, value_name = "NAME")]
    profile: Option<String>,
    #[command(flatten)]
    overrule: Overrule,
}

pub fn run(args: Args, context: &Context) -> Result<Done> {
    let (allow, reason) = (args.overrule.rules()?, args.overrule.reason);
    let confidence = args.confidence.map(check_confidence).transpose()?;
    if let Some(batch) = &args.batch {
        return run_batch(
            batch,
            &Defaults { generator: args.generator, confidence, reason, profile: args.profile },
            context,
        );
    }
    let stash = context.stash()?;
    let asset = stash.parse_ref(&args.asset.unwrap_or_default())?;
    let content = match (&args.from, &args.patch) {
        (Some(from), _) => content_at(&asset, from)?,
        (_, Some(patch)) => Content::Patch(patch_text(&read_input(patch, limits::FILE_BYTES)?)?),
        _ if args.delete => Content::Delete,
        _ => {
            let pipe = if std::io::stdin().is_terminal() { "" } else { " (- reads standard input)" };
            return Err(Error::new(
                Code::MissingRequiredArgument,
                "the proposal has no content",
                format!("Give --from PATH{pipe}, --patch FILE or --delete."),
            ));
        }
    };
    let draft = Draft {
        base: args.base,
        confidence,
        reason,
        evidence: args.evidence.into_iter().map(Into::into).collect(),
        profile: args.profile,
        allow,
        ..Draft::new(asset, content, &args.generator, Channel::Cli)
    };
    emit(context, &submit_and_apply_profile(&context.open_at(stash)?, &draft)?)
}

pub fn content_at(asset: &renga_core::asset::AssetRef, from: &Path) -> Result<Content> {
    if from == Path::new("-") {
        Ok(Content::main_file(read_input(from, limits::FILE_BYTES)?))
    } else {
        Content::from_path(asset, from)
    }
}

fn patch_text(bytes: &[u8]) -> Result<String> {
    let text = text::decode_exactly(bytes);
    text.map(Into::into)
        .ok_or_else(|| Error::new(Code::InvalidProposal, "the patch is not UTF-8", "Save it as UTF-8."))
}

pub fn emit(context: &Context, submitted: &Submitted) -> Result<Done> {
    context.emit_change(true, submitted, |page| render::proposal::submitted(page, context, submitted))?;
    Ok(Done::Wholly)
}

fn run_batch(file: &Path, defaults: &Defaults, context: &Context) -> Result<Done> {
    let bytes = read_input(file, limits::BATCH_BYTES)?;
    let decider = context.decider()?;
    let mut results = submit_batch(&decider, &bytes, defaults)?;
    apply_profiles(&decider, results.iter_mut().flat_map(|(_, result)| result))?;
    drop(bytes);
    let failed = results.iter().filter(|(_, result)| result.is_err()).count();
    let duplicates = results
        .iter()
        .filter(|(_, result)| result.as_ref().is_ok_and(|submitted| submitted.duplicate))
        .count();
    let submitted = results.len() - failed - duplicates;

    #[derive(serde::Serialize)]
    struct Summary<R> {
        submitted: usize,
        duplicates: usize,
        failed: usize,
        results: R,
    }
    let lines =
        crate::cli::output::Each(&results, |(line, result): &(usize, Result<Submitted>)| match result {
            Ok(submitted) => with_fields(json!({ "line": line, "ok": true }), json!(submitted)),
            Err(error) => with_fields(json!({ "line": line }), error.to_json()),
        });
    context.emit_change(failed == 0, &Summary { submitted, duplicates, failed, results: lines }, |page| {
        for (line, result) in &results {
            match result {
                Ok(submitted) => render::proposal::submitted(page, context, submitted),
                Err(error) => render::refusal(page, Line::of(BOLD, format!("line {line}")), error),
            }
        }
        page.say(format!(
            "{} {}; {duplicates} repeated, {failed} refused.",
            context.verb("Submitted", "submit"),
            count(submitted, "proposal")
        ));
    })?;
    Ok(Done::wholly_if(failed == 0))
}
