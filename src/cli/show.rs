use serde_json::json;

use renga_core::asset::front_matter::Document;
use renga_core::catalogue::lookup::{holder_of, read_here_or_in_catalogue};
use renga_core::error::Result;
use renga_core::limits;
use renga_core::live::show::mentioned_in;
use renga_core::text::count;
use renga_core::validate::NOT_UTF8;
use renga_learn::usage::about::{About, about_asset};

use super::context::Done;
use super::line::{BOLD, DIM, Line, PLAIN, WARY};
use super::output::with_fields;
use super::page::write_stdout;
use super::{Context, candidates, recipe, render};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  renga show skills/deploy --raw > draft.md")]
pub struct Args {
    /// The asset, such as skills/deploy
    #[arg(value_name = "REF", add = candidates::refs())]
    asset: String,
    /// Another file of a skill
    #[arg(long, value_name = "PATH")]
    file: Option<String>,
    /// Print the file's exact bytes, and nothing else
    #[arg(long)]
    raw: bool,
}

pub fn run(args: Args, context: &Context) -> Result<Done> {
    let reader = context.assets()?;
    let asset = reader.stash.parse_ref(&args.asset)?;

    let shown = read_here_or_in_catalogue(&reader, &asset, args.file.as_deref())?;
    if args.raw {
        return write_stdout(&shown.file.bytes).map(|()| Done::Wholly);
    }
    let related = mentioned_in(holder_of(&reader, &asset)?.0, &shown);
    let hits: Vec<_> = related.iter().map(|asset| json!({ "ref": asset, "type": asset.kind() })).collect();
    let About { family, recipe, counts, shared_uses } = about_asset(&reader, &shown)?;
    let more = json!({
        "recipe": recipe,
        "uses": counts.as_ref().map(|counts| counts.uses).or(shared_uses),
        "lastUsed": counts.as_ref().and_then(|counts| counts.last_used),
        "lineage": family,
        "body": Document::parse(&shown.content).body,
        "origin": if shared_uses.is_some() { "catalogue" } else { "stash" },
        "action": "Read and follow the instructions below",
        "related": { "total": hits.len(), "hits": hits },
    });
    context.emit(&with_fields(&shown, more), |page| {
        page.push(Line::of(BOLD, &shown.asset).and(DIM, format!("  revision {}", shown.revision)));
        if shown.files.len() > 1 {
            shown.files.iter().for_each(|file| page.push(Line::of(DIM, format!("  {file}"))));
        }
        let derived = family.derived.iter().map(|asset| ("Derived", Line::of(PLAIN, asset)));
        let used = counts.iter().map(|counts| ("Used", render::uses(counts)));
        let standing = recipe.iter().map(|known| ("Recipe", recipe::list::summary(known)));
        let shared = shared_uses.map(|uses| {
            (
                "Catalogue",
                Line::of(
                    PLAIN,
                    format!("{}. `renga org take` proposes it to your stash.", count(uses, "use")),
                ),
            )
        });
        let facts = standing.chain(shared).chain(used).chain(render::lineage(&family.lineage)).chain(derived);
        page.table("", facts.map(|(label, line)| vec![Line::of(DIM, label), line]).collect());
        recipe.iter().for_each(|known| recipe::list::trials(page, known));
        page.gap();
        if shown.is_binary {
            page.say(format!("Binary, {}. --raw prints its bytes.", limits::size(shown.file.bytes.len())));
        }
        page.0.extend(shown.not_utf8.then(|| Line::of(WARY, format!("This file is {NOT_UTF8}."))));
        page.quote("", &shown.content);
    })?;
    Ok(Done::Wholly)
}
