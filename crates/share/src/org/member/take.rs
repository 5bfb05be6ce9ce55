//! Taking a catalogue's skill, or its updates, into one's own stash.

use std::collections::HashSet;

use renga_core::asset::AssetRef;
use renga_core::error::{Code, Error, Result};
use renga_core::live::committed::marked_files;
use renga_core::live::names::is_live;
use renga_core::propose::submit::Submitted;
use renga_core::queue::{Channel, Filter, Status};
use renga_core::stash::View;
use renga_core::{Proposer, Reader};

use crate::upstream::{Upstream, queue_upstream};

const GENERATOR: &str = "catalogue";

/// Proposes the catalogue's skill, or what has changed in it since it was taken. `None` if nothing has.
pub fn take_skill(proposer: &Proposer, asset: &AssetRef) -> Result<Option<Submitted>> {
    proposer.env().required_membership()?;
    let theirs = asset.plain();
    let catalogue =
        proposer.catalogue()?.filter(|catalogue| is_live(catalogue, &theirs)).ok_or_else(|| {
            let hint = "Run `renga org pull`, and find what is there with `renga search`.";
            Error::new(Code::AssetNotFound, format!("{asset} is not in the catalogue"), hint)
        })?;
    let reason = if is_live(proposer, asset) {
        "The catalogue's version differs."
    } else {
        "Taken from the catalogue."
    };
    let upstream = Upstream {
        asset,
        files: &theirs.move_files(marked_files(catalogue, &theirs)?, asset),
        generator: GENERATOR,
        channel: Channel::Cli,
        others: Vec::new(),
        reason: reason.to_owned(),
        confidence: None,
        profile: None,
    };
    queue_upstream(proposer, &View::strict(&proposer.stash), upstream)
}

/// The refs of the skills that came from the catalogue.
pub(crate) fn taken_refs(reader: &Reader) -> Result<HashSet<String>> {
    reader
        .queue
        .assets(&Filter { generator: Some(GENERATOR.to_owned()), ..Filter::with_status(Status::Accepted) })
}
