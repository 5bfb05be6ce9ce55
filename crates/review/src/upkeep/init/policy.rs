//! Writing a layout into `renga.toml`.

use std::path::Path;

use toml_edit::{Array, DocumentMut, Item};

use renga_core::asset::{File, path};
use renga_core::error::Result;
use renga_core::layout::{Layout, Pattern};
use renga_core::settings::{NEEDS_THIS_RELEASE, POLICY_FILE, POLICY_TEMPLATE, SettingsFile, toml_table};
use renga_core::validate::as_is::ValidPolicy;

use crate::write::PolicyEdit;

/// The edits that give the stash at `root` this layout, and end the stashes that it takes over. The
/// first of those hands on its settings.
pub fn policy_edits(root: &Path, layout: &Layout, taken_over: &[String]) -> Result<Vec<PolicyEdit>> {
    let as_file = |text: &Option<String>| text.as_ref().map(|text| File::new(text.as_bytes(), false));
    let mut policy = SettingsFile::read(&root.join(POLICY_FILE))?;
    let mut edits = Vec::new();
    for stash in taken_over {
        let path = path::join(stash, POLICY_FILE);
        let inner = SettingsFile::read(&root.join(&path))?.before;
        edits.push(PolicyEdit { path, before: as_file(&inner), after: None });
        policy.after = policy.after.or(inner);
    }
    policy.after.get_or_insert_with(|| POLICY_TEMPLATE.to_owned());
    policy.edit_toml(|document| {
        taken_over.iter().take(1).for_each(|stash| confine_profiles(document, stash));
        document[NEEDS_THIS_RELEASE] = toml_edit::value(true);
        if !taken_over.is_empty() {
            document.remove("layout");
        }
        let table = toml_table(document, &["layout"])?;
        for (key, patterns) in layout.entries() {
            let list = table
                .entry(key)
                .or_insert(Array::new().into())
                .as_array_mut()
                .ok_or("a layout's patterns are a list")?;
            add_missing(list, patterns);
        }
        Ok(())
    })?;
    let after = Some(ValidPolicy::check(policy.after.as_deref().unwrap_or_default())?);
    edits.push(PolicyEdit { path: POLICY_FILE.to_owned(), before: as_file(&policy.before), after });
    Ok(edits)
}

/// Keeps what the list has, with its comments.
fn add_missing(list: &mut Array, patterns: &[Pattern]) {
    const MOST_ON_A_LINE: usize = 2;
    let known =
        Vec::from_iter(list.iter().filter_map(|item| Pattern::try_from(item.as_str()?.to_owned()).ok()));
    for pattern in patterns.iter().filter(|pattern| !known.contains(pattern)) {
        list.push(pattern.as_str());
    }
    if list.len() > known.len().max(MOST_ON_A_LINE) {
        let is_inline = |item: &&mut toml_edit::Value| {
            item.decor().prefix().and_then(|space| space.as_str()).is_none_or(|space| !space.contains('\n'))
        };
        list.iter_mut().filter(is_inline).for_each(|item| item.decor_mut().set_prefix("\n  "));
        list.set_trailing_comma(true);
        if list.trailing().as_str().is_none_or(|space| !space.contains('\n')) {
            list.set_trailing("\n");
        }
    }
}

/// Makes each rule name the assets that it did, so that widening a stash lets nothing more land unreviewed.
fn confine_profiles(document: &mut DocumentMut, stash: &str) {
    let moved = |pattern: &str| {
        let pattern = pattern
            .parse()
            .map_or_else(|_| pattern.to_owned(), |asset: renga_core::asset::AssetRef| asset.home());
        path::join(stash, &pattern)
    };
    let profiles = document
        .get_mut("improve")
        .and_then(|improve| improve.as_table_like_mut()?.get_mut("profiles")?.as_table_like_mut());
    for profile in profiles
        .into_iter()
        .flat_map(|profiles| profiles.iter_mut())
        .filter_map(|(_, profile)| profile.as_table_like_mut())
    {
        let refs =
            profile.get("refs").and_then(Item::as_array).cloned().unwrap_or_else(|| Array::from_iter(["*"]));
        profile
            .insert("refs", Array::from_iter(refs.iter().filter_map(|item| item.as_str()).map(moved)).into());
    }
}
