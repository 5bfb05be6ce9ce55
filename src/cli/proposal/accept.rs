use renga_core::Reader;
use renga_core::error::Result;
use renga_core::proposal::lookup::find_proposal;
use renga_core::queue::Status;
use renga_core::text::{count, one_line};
use renga_review::decide::accept::{Consent, accept};
use renga_review::decide::bulk::{BulkConsent, Forecast, accept_many, forecast_bulk};

use super::bulk;
use super::flags::{Filters, Overrule};
use crate::cli::context::{Done, can_prompt};
use crate::cli::line::{DIM, Line, WARY};
use crate::cli::render::reminders::after_decisions;
use crate::cli::{Context, candidates, render};

#[derive(Clone, clap::Args)]
#[command(
    after_help = "Examples:\n  renga proposal accept 3f2a\n  renga proposal accept --generator reflect --max-diff-lines 20 --yes"
)]
pub struct Args {
    /// One proposal; or give --generator for many, oldest first
    #[arg(conflicts_with_all = ["Filters", "include_cautions", "limit"], add = candidates::ids(Some(Status::Pending)))]
    pub(super) id: Option<String>,
    /// Refuse unless the result is the one whose digest `diff --json` gave
    #[arg(long, value_name = "DIGEST", requires = "id", conflicts_with = "Filters")]
    expect: Option<String>,
    #[command(flatten)]
    overrule: Overrule,
    /// In bulk, also accept those that have a caution
    #[arg(long)]
    include_cautions: bool,
    /// In bulk, the most to accept
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    #[command(flatten)]
    filters: Filters,
}

pub fn run(args: Args, context: &Context) -> Result<Done> {
    let consent =
        Consent { expect: args.expect, allow: args.overrule.rules()?, reason: args.overrule.reason };
    let decider = context.decider()?;
    let Some(id) = args.id else {
        consent.require_fit_for_bulk()?;
        let (proposals, generator) = bulk::choose(&decider, &args.filters, args.limit, "accept")?;
        let mut consent =
            BulkConsent { include_cautions: args.include_cautions, reason: consent.reason, shown: None };
        if context.must_ask() {
            let forecasts = forecast_bulk(&decider, &proposals, args.include_cautions)?;
            ask(&decider, &forecasts, &generator, context)?;
            let landing = forecasts
                .iter()
                .filter_map(|forecast| Some((forecast.listed.proposal.id, *forecast.result.as_ref().ok()?)));
            consent.shown = Some(landing.collect());
        }
        let outcomes = accept_many(&decider, &proposals, &consent)?;
        return bulk::report(&decider, &outcomes, Status::Accepted, "accept", context);
    };
    let decided = accept(&decider, &find_proposal(&decider, &id, &[Status::Pending])?, &consent)?;
    context.emit_change(true, &decided, |page| {
        page.push(render::proposal::decided(context, &decided));
        render::findings(page, &decided.cautions);
    })?;
    after_decisions(&decider, [&decided.asset]).map(|()| Done::Wholly)
}

/// The question counts what will land, and the rest are named with the reason.
fn ask(reader: &Reader, forecasts: &[Forecast], generator: &str, context: &Context) -> Result<()> {
    let (landing, others): (Vec<_>, Vec<_>) = forecasts.iter().partition(|forecast| forecast.lands());
    if landing.is_empty() && can_prompt() {
        return Ok(());
    }
    context.confirm(
        &format!("Accept {} from {}?", count(landing.len(), "proposal"), one_line(generator)),
        |page| {
            render::proposal::table(
                page,
                &Vec::from_iter(landing.iter().map(|forecast| forecast.listed.clone())),
                reader.now,
                true,
            );
            for Forecast { listed, result } in others {
                let (verb, why) = match result {
                    Ok(_) => ("Will close ", "it is already applied".to_owned()),
                    Err(error) => ("Will skip ", one_line(&error.message)),
                };
                page.push(
                    Line::of(WARY, verb)
                        .then(render::proposal::name(&listed.proposal))
                        .and(DIM, format!(": {why}")),
                );
            }
        },
    )
}
