//! Committing a change to the policy.

use renga_core::asset::File;
use renga_core::error::Result;
use renga_core::settings::{POLICY_FILE, SettingsFile};
use renga_core::validate::as_is::ValidPolicy;

use crate::decider::Decider;
use crate::write::{PolicyEdit, adopt};

/// Validates and commits `edited`, the stash's policy file. Does nothing if it is unchanged.
pub fn commit_policy(decider: &Decider, edited: &SettingsFile, message: &str) -> Result<()> {
    if !edited.is_changed() {
        return Ok(());
    }
    let policy = ValidPolicy::check(edited.after.as_deref().unwrap_or_default())?;
    let (lock, before) =
        (decider.lock()?, edited.before.as_ref().map(|text| File::new(text.as_bytes(), false)));
    let edit = PolicyEdit { path: POLICY_FILE.to_owned(), before, after: Some(policy) };
    adopt(decider.writer(&lock)?, &decider.recorder, &[], &[edit], message).map(drop)
}
