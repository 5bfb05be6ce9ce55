use serde_json::json;

use renga_core::error::Result;
use renga_core::privacy::{Kind, Replaced};
use renga_core::text::clip;
use renga_share::org::member::publish::{Publication, prepare_publication, publish, unpublish};

use super::context::{Done, ask_or, can_prompt};
use super::line::{BOLD, DIM, GOOD, Line, PLAIN, WARY};
use super::output::with_fields;
use super::page::Page;
use super::{Context, candidates};

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  renga publish skills/deploy\n  renga publish skills/deploy --withdraw")]
pub struct Args {
    /// A live skill
    #[arg(value_name = "REF", add = candidates::refs())]
    asset: String,
    /// Leave this detail as it is, though it looks private; may be repeated
    #[arg(long, value_name = "TEXT", conflicts_with = "withdraw")]
    keep: Vec<String>,
    /// Take it back
    #[arg(long)]
    withdraw: bool,
}

pub fn run(args: Args, context: &Context) -> Result<Done> {
    let reader = context.reader()?;
    let asset = reader.stash.parse_ref(&args.asset)?;
    if args.withdraw {
        let shared = unpublish(&reader, &asset)?;
        context.emit_change(true, &json!({ "ref": shared }), |page| {
            page.push(
                Line::of(GOOD, context.verb("Withdrew", "withdraw"))
                    .and(PLAIN, format!(" {shared}. The hub acts on that at its next run.")),
            );
        })?;
        return Ok(Done::Wholly);
    }
    let mut is_private = |doubt: &Replaced| {
        let question =
            format!("Replace `{}`, which looks like {}?", clip(&doubt.text, 100), doubt.kind.meaning());
        Ok(!context.must_ask() || !can_prompt() || ask_or(&question, true))
    };
    let publication = prepare_publication(&reader, &asset, &args.keep, &mut is_private)?;
    context
        .confirm("Send exactly this to everyone in the organisation?", |page| preview(page, &publication))?;
    let changed = publish(&reader, &asset, &publication)?;
    context.emit_change(true, &with_fields(&publication, json!({ "changed": changed })), |page| {
        if !context.must_ask() {
            preview(page, &publication);
        }
        match changed {
            true => page.push(
                Line::of(GOOD, context.verb("Published", "publish"))
                    .and(PLAIN, format!(" {}. The hub reads it at its next run.", publication.asset)),
            ),
            false => page.say(format!("Your outbox has this version of {} already.", publication.asset)),
        }
    })?;
    Ok(Done::Wholly)
}

fn preview(page: &mut Page, publication: &Publication) {
    for (path, file) in &publication.content.files {
        page.push(Line::of(BOLD, path));
        page.quote("│ ", file.text().unwrap_or_default());
        page.gap();
    }
    if let details @ [_, ..] = publication.content.replaced.as_slice() {
        page.say(format!("Replaced by {{{{variables}}}}: {}", details.join(", ")));
        page.push(Line::of(
            DIM,
            "--keep TEXT leaves one as it is, such as an everyday word whose gap would be guessed.",
        ));
    }
    let secrets = publication.content.variables.iter().filter(|variable| variable.kind == Kind::Secret);
    if let names @ [_, ..] =
        &secrets.map(|secret| format!("{{{{{}}}}}", secret.variable)).collect::<Vec<_>>()[..]
    {
        page.say(format!("Taken for secrets: {}", names.join(", ")));
    }
    if publication.uncommitted {
        page.push(Line::of(
            WARY,
            "This is what is committed. An uncommitted edit is left out; `renga status` names it.",
        ));
    }
    if publication.is_update {
        page.say(format!("This takes the place of the {} that you published.", publication.asset));
    }
    for path in &publication.content.left_out {
        page.push(Line::of(
            WARY,
            format!("{path} is left out: it is not text, so it cannot be checked for names."),
        ));
    }
}
