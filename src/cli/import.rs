use std::path::PathBuf;

use serde_json::{Value, json};

use renga_core::asset::AssetType;
use renga_core::error::{Code, Error, Result};
use renga_core::propose::Content;
use renga_core::text::count;
use renga_core::validate::Level;
use renga_core::{Reader, limits};
use renga_review::decide::direct::{Incoming, WriteOptions, Written};
use renga_review::decide::import::{self, Erased, Found, edits_erased_by, write_imported};

use super::context::{Done, read_input};
use super::line::{BOLD, DIM, GOOD, Line};
use super::output::with_fields;
use super::page::Page;
use super::proposal::flags::Overrule;
use super::render::reminders::after_decisions;
use super::{Context, render};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  renga import ~/Downloads/skills")]
pub struct Args {
    /// A file, a skill's folder, a tree of skills, or - for standard input
    path: PathBuf,
    /// The asset's name [default: the file's or the folder's]
    #[arg(long)]
    name: Option<String>,
    /// The type that a file becomes [default: knowledge, or skill for a SKILL.md]
    #[arg(long = "type", value_name = "TYPE")]
    kind: Option<String>,
    #[command(flatten)]
    flags: WriteFlags,
}

#[derive(clap::Args)]
pub struct WriteFlags {
    /// Replace an asset that exists
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    overrule: Overrule,
}

impl WriteFlags {
    pub fn options(self) -> Result<WriteOptions> {
        Ok(WriteOptions {
            force: self.force,
            allow: self.overrule.rules()?,
            reason: self.overrule.reason,
            ..WriteOptions::default()
        })
    }
}

pub fn run(args: Args, context: &Context) -> Result<Done> {
    let (kind, options) = (args.kind.map(|kind| kind.parse()).transpose()?, args.flags.options()?);
    let decider = context.decider()?;
    let source = args.path.to_string_lossy();
    let found = match (&*source, &args.name) {
        ("-", None) => {
            return Err(Error::new(
                Code::MissingRequiredArgument,
                "standard input has no name",
                "Add --name NAME.",
            ));
        }
        ("-", Some(name)) => {
            let content = Content::main_file(read_input(&args.path, limits::FILE_BYTES)?);
            Found::One(Incoming {
                source: "-".to_owned(),
                content: Ok((
                    decider.policy.layout.place(kind.unwrap_or(AssetType::Knowledge), name)?,
                    content,
                )),
            })
        }
        (url, _) if url.starts_with("http://") || url.starts_with("https://") => {
            return Err(Error::usage(
                "renga does not download",
                "Pipe it in: curl -fsSL URL | renga import - --name NAME",
            ));
        }
        (_, name) => import::find(&decider.policy.layout, &args.path, name.as_deref(), kind)?,
    };
    if options.force {
        let incoming = match &found {
            Found::One(incoming) => std::slice::from_ref(incoming),
            Found::Tree(incoming) => incoming,
        };
        confirm_erasing(&edits_erased_by(&decider, incoming)?, context)?;
    }
    let results = match found {
        Found::One(incoming) => {
            let written = write_imported(&decider, vec![incoming], &options)?.remove(0).1?;
            return emit_written(&decider, context, &written, json!({ "source": source, "shape": "import" }));
        }
        Found::Tree(incoming) => write_imported(&decider, incoming, &options)?,
    };
    let imported =
        results.iter().filter(|(_, result)| result.as_ref().is_ok_and(|written| !written.unchanged)).count();
    let skipped = results.iter().filter(|(_, result)| result.is_err()).count();
    let json = |(source, result): &(String, Result<Written>)| match result {
        Ok(written) => with_fields(written, json!({ "ok": true, "source": source })),
        Err(error) => with_fields(json!({ "source": source }), error.to_json()),
    };
    let data = json!({ "imported": imported, "skipped": skipped, "results": results.iter().map(json).collect::<Vec<_>>() });
    context.emit_change(skipped == 0, &data, |page| {
        results
            .iter()
            .filter_map(|(_, result)| result.as_ref().ok())
            .for_each(|written| describe(page, context, written, Level::Caution));
        for (source, error) in
            results.iter().filter_map(|(source, result)| Some((source, result.as_ref().err()?)))
        {
            render::refusal(page, Line::of(BOLD, source), error);
        }
        page.say(format!(
            "{} {}; skipped {skipped}.",
            context.verb("Imported", "import"),
            count(imported, "skill")
        ));
    })?;
    let saved = results.iter().flat_map(|(_, result)| result).filter(|written| !written.unchanged);
    after_decisions(&decider, saved.map(|written| &written.asset)).map(|()| Done::wholly_if(skipped == 0))
}

fn confirm_erasing(erased: &[Erased], context: &Context) -> Result<()> {
    let show = |page: &mut Page| {
        for Erased { asset, commits, change } in erased {
            page.heading(format!("{asset} has been edited here, and the import erases that:"));
            commits.iter().for_each(|entry| page.say(format!("  {:.8} {}", entry.commit, entry.subject)));
            render::diff::change(page, change, render::diff::Grain::Lines);
        }
    };
    if erased.is_empty() {
        return Ok(());
    }
    if !context.must_ask() && !context.format().is_data() {
        let mut page = Page::default();
        show(&mut page);
        page.print_notice();
    }
    let names: Vec<&str> = erased.iter().take(5).map(|erased| erased.asset.as_str()).collect();
    context.confirm(
        &format!("Erase the local edits of {} ({})?", count(erased.len(), "asset"), names.join(", ")),
        show,
    )
}

pub fn emit_written(reader: &Reader, context: &Context, written: &Written, more: Value) -> Result<Done> {
    context.emit_change(true, &with_fields(written, more), |page| {
        describe(page, context, written, Level::Warning)
    })?;
    after_decisions(reader, (!written.unchanged).then_some(&written.asset)).map(|()| Done::Wholly)
}

fn describe(page: &mut Page, context: &Context, written: &Written, least: Level) {
    let verb = if written.unchanged {
        Line::of(DIM, "Unchanged: ")
    } else {
        Line::of(GOOD, context.verb("Saved", "save") + " ")
    };
    let id = written
        .id
        .filter(|_| written.commit.is_some())
        .map(|id| format!(" as proposal {}", renga_core::queue::short_id(id)));
    page.push(verb.and(BOLD, &written.asset).and(DIM, id.unwrap_or_default()));
    render::findings(page, written.findings.iter().filter(|finding| finding.level <= least));
}
