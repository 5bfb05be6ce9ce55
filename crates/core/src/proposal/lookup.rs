//! Finding the proposal that a user means, and saying why it cannot be used.

use crate::Reader;
use crate::error::{Code, Error, Result};
use crate::queue::{Channel, Filter, Proposal, Status};
use crate::remedy::Remedy;
use crate::text::one_line;

/// Whether `name` could be a proposal's id, or the start of one.
pub fn is_id(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|c| c.is_ascii_hexdigit() || c == '-')
}

/// The proposals on the asset that `name` means, or else on those whose ref ends with it. Those may not be live.
fn proposals_on(reader: &Reader, name: &str) -> Result<Vec<Proposal>> {
    let asset = reader.stash.parse_ref(name);
    let mut found = asset
        .iter()
        .map(|asset| reader.queue.proposals(&Filter::on(asset)))
        .next()
        .transpose()?
        .unwrap_or_default();
    if found.is_empty() && !asset.as_ref().is_ok_and(|asset| asset.as_str() == name) {
        found = reader.queue.with_ref_ending(name)?;
    }
    match asset {
        Err(error) if found.is_empty() && name.contains(['/', ':']) => Err(error),
        _ => Ok(found),
    }
}

/// Finds a proposal by its id, a unique prefix of its id, or a ref that exactly one proposal matches.
///
/// For a ref, proposals whose status is in `fitting` are preferred over the rest.
pub fn find_proposal(reader: &Reader, name: &str, fitting: &[Status]) -> Result<Proposal> {
    let is_id = is_id(name);
    let mut candidates = if is_id { reader.queue.with_id_prefix(name)? } else { proposals_on(reader, name)? };
    if !is_id && candidates.iter().any(|proposal| fitting.contains(&proposal.status)) {
        candidates.retain(|proposal| fitting.contains(&proposal.status));
    }
    // Prefer a proposal imported from akm to the direct write that migrated its asset.
    if !is_id && candidates.iter().any(|proposal| proposal.channel == Channel::Akm) {
        candidates.retain(|proposal| proposal.channel != Channel::Direct);
    }
    let name = one_line(name);
    match candidates.len() {
        1 => Ok(candidates.remove(0)),
        0 => Err(Error::new(
            Code::ProposalNotFound,
            format!("no proposal matches `{name}`"),
            Remedy::ListProposals,
        )),
        count => {
            let describe = |p: &Proposal| {
                format!("\n  {}  {}  {}  {}", p.short_id(), p.status, p.asset, one_line(&p.generator))
            };
            let listed: String = candidates.iter().rev().take(10).map(describe).collect();
            let ids: Vec<_> = candidates.iter().map(|proposal| proposal.id).collect();
            Err(Error::usage(format!("{count} proposals match `{name}`:{listed}"), "Name one by its id.")
                .with("candidates", ids))
        }
    }
}

/// `proposal` as it is now, if it is still pending. Call this with the lock held.
pub fn still_pending(reader: &Reader, proposal: &Proposal, verb: &str) -> Result<Proposal> {
    let proposal = reader.queue.proposal(proposal.id)?;
    if proposal.status == Status::Pending { Ok(proposal) } else { Err(wrong_status(&proposal, verb)) }
}

/// The error for an action that the proposal's status rules out. `verb` is a participle, such as "accepted".
pub fn wrong_status(proposal: &Proposal, verb: &str) -> Error {
    let id = proposal.short_id();
    let hint = match proposal.status {
        _ if proposal.purged => "Its content was purged. Submit it again if it is wanted.".into(),
        Status::Pending => Remedy::Decide(id.clone()),
        Status::Accepted => Remedy::Revert(id.clone()),
        Status::Superseded => Remedy::Inspect(id.clone()),
        Status::Expired | Status::Rejected | Status::Reverted => Remedy::Reopen(id.clone()),
    };
    let status = proposal.status.to_string();
    let message = if status == verb {
        format!("proposal {id} is already {status}")
    } else {
        format!("proposal {id} is {status}, so it cannot be {verb}")
    };
    Error::usage(message, hint).with("status", proposal.status)
}
