//! A person's own writes, `remember` and `import`: validated, committed and revertible, with no wait.

use std::path::PathBuf;

use serde::Serialize;
use uuid::Uuid;

use renga_core::Proposer;
use renga_core::asset::AssetRef;
use renga_core::change::Change;
use renga_core::error::{Code, Error, Result};
use renga_core::git::CommitId;
use renga_core::proposal::assess::assess_change;
use renga_core::propose::repeats::accepted_as;
use renga_core::propose::versions::{Versions, versions_of};
use renga_core::propose::{Content, Draft};
use renga_core::queue::{Action, Channel, History, Landing};
use renga_core::stash::View;
use renga_core::validate::{Finding, Rule};

use super::passwords::leave_out_passwords;
use crate::decider::Decider;
use crate::write::{Write, Writer, write_asset_to_source};

#[derive(Clone, Debug, Default)]
pub struct WriteOptions {
    /// Replace an asset that exists.
    pub force: bool,
    /// Replace passwords with a placeholder, instead of refusing the asset.
    pub leaves_out_passwords: bool,
    pub allow: Vec<Rule>,
    pub reason: Option<String>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Written {
    /// The proposal that records the write. `None` if the asset already had this content without one.
    pub id: Option<Uuid>,
    #[serde(rename = "ref")]
    pub asset: AssetRef,
    pub path: PathBuf,
    pub stash_dir: PathBuf,
    pub commit: Option<CommitId>,
    pub unchanged: bool,
    pub findings: Vec<Finding>,
}

/// An asset to write, with where it comes from. One that cannot be read is still reported by name.
pub struct Incoming {
    pub source: String,
    pub content: Result<(AssetRef, Content)>,
}

/// Writes every asset that passes, as one commit. Returns each one's source and result.
pub fn write_directly(
    decider: &Decider,
    incoming: Vec<Incoming>,
    generator: &str,
    options: &WriteOptions,
) -> Result<Vec<(String, Result<Written>)>> {
    let lock = decider.lock()?;
    let writer = decider.writer(&lock)?;
    let mut view = View::strict(&decider.stash);
    let mut writes = Vec::new();
    let mut results = Vec::new();
    for Incoming { source, content } in incoming {
        let result = content.and_then(|(asset, content)| {
            let draft = Draft {
                reason: options.reason.clone(),
                allow: options.allow.clone(),
                ..Draft::new(asset, content, generator, Channel::Direct)
            };
            plan_direct(decider, &writer, &mut view, &draft, options, &mut writes)
        });
        results.push((source, result));
    }
    if !writes.is_empty() {
        let commit = write_asset_to_source(writer, &decider.recorder, writes, Vec::new())?;
        let written = results
            .iter_mut()
            .filter_map(|(_, result)| result.as_mut().ok())
            .filter(|written| !written.unchanged);
        written.for_each(|written| written.commit.clone_from(&commit));
    }
    Ok(results)
}

fn plan_direct(
    proposer: &Proposer,
    writer: &Writer,
    view: &mut View,
    draft: &Draft,
    options: &WriteOptions,
    writes: &mut Vec<Write>,
) -> Result<Written> {
    let asset = &draft.asset;
    let Versions { before, mut after, .. } = versions_of(proposer, view, draft)?;
    let leaves_out_passwords = options.leaves_out_passwords && !draft.allow.contains(&Rule::Secret);
    let left_out = if leaves_out_passwords { leave_out_passwords(&mut after, &before) } else { Vec::new() };
    let change = Change::between(&before, &after);
    let written = |id, findings| Written {
        id,
        asset: asset.clone(),
        path: proposer
            .stash
            .root()
            .join(after.keys().find(|path| asset.is_main_path(path)).unwrap_or(&asset.main_path())),
        stash_dir: proposer.stash.root().to_owned(),
        commit: None,
        unchanged: change.is_empty(),
        findings,
    };
    if change.is_empty() {
        writer.checkout().require_committed(asset, &change)?;
        return Ok(written(accepted_as(proposer, asset, &after)?, Vec::new()));
    }
    if !before.is_empty() && !options.force {
        let hint = "Replace it with --force, or give another --name.";
        return Err(Error::new(Code::ResourceAlreadyExists, format!("{asset} exists already"), hint));
    }
    let report = assess_change(proposer, view, asset, &change, None)?.report;
    let findings = [&left_out, report.findings()].concat();
    let allowed = report.broken_rules();
    let validated = report.approve(&draft.allow)?;
    if *validated.change() != change {
        return Err(Error::new(
            Code::UncommittedChanges,
            format!("{asset} was edited while renga was reading it"),
            "Run the command again.",
        ));
    }
    let submission = draft.submission(&change)?;
    let (id, subject) = (Uuid::new_v4(), (&submission).into());
    let submitted = proposer.event(id, &History::default(), Action::Submitted(submission));
    let accepted = proposer.event(
        id,
        &History::new(vec![submitted.clone()]),
        Action::Accepted(Landing { allowed, ..Landing::default() }),
    );
    writes.push(writer.prepare(validated, subject, vec![submitted, accepted])?);
    view.plan(asset, &change);
    Ok(written(Some(id), findings))
}
