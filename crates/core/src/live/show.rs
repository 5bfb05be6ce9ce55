//! Showing a live asset.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde::Serialize;

use super::files::read_live;
use super::names::is_live;
use crate::asset::front_matter::Document;
use crate::asset::{AssetRef, AssetType, Digest, File, Files};
use crate::error::{Code, Error, Result};
use crate::propose::versions::path_in;
use crate::queue::{Filter, Status};
use crate::remedy::Remedy;
use crate::stash::{View, Want, folder, scan};
use crate::{Reader, text};

/// One file of a live asset.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Shown {
    #[serde(rename = "ref")]
    pub asset: AssetRef,
    #[serde(rename = "type")]
    pub kind: AssetType,
    pub name: String,
    pub description: String,
    /// The SHA-256 of the file, which a proposal can name as its base.
    pub revision: Digest,
    pub path: PathBuf,
    /// Every file of the asset, from the stash's root.
    pub files: Vec<String>,
    pub editable: bool,
    /// If set, `content` is empty.
    pub is_binary: bool,
    /// The file is not valid UTF-8, so `content` is a lossy decoding.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub not_utf8: bool,
    pub content: String,
    #[serde(skip)]
    pub file: File,
}

/// The main file of a live asset, or another of its files.
pub fn show_asset(reader: &Reader, asset: &AssetRef, file: Option<&str>) -> Result<Shown> {
    let live = View::new(&reader.stash).list(asset)?;
    let path = file.map_or_else(|| live.main_path(asset), |name| path_in(asset, name));
    let is_listed = live.paths.contains(&path) && live.paths.contains(&live.main_path(asset));
    let found =
        is_listed.then(|| folder::read_if_file(&reader.stash.real_path(asset, &path))).transpose()?.flatten();
    let Some(found) = found else {
        return Err(not_live(reader, asset, file.map(|_| path.as_str()))?);
    };
    let content = found.text().map_or_else(|| text::decode(&found.bytes).into_owned(), str::to_owned);
    let is_binary = content.contains('\0');
    let content = if is_binary { String::new() } else { content };
    Ok(Shown {
        asset: asset.clone(),
        kind: asset.kind(),
        name: asset.name().to_owned(),
        description: Document::parse(&content).summary(),
        revision: found.digest(),
        editable: reader.stash.repository_path(asset, &path).is_ok(),
        path: reader.stash.root().join(path),
        files: live.paths.into_iter().collect(),
        is_binary,
        not_utf8: !is_binary && text::decode_exactly(&found.bytes).is_none(),
        content,
        file: found,
    })
}

/// Every file of a live asset.
pub fn files_of(reader: &Reader, asset: &AssetRef) -> Result<Files> {
    show_asset(reader, asset, None)?;
    Ok(read_live(reader, &View::new(&reader.stash), asset, Want::Everything)?.files)
}

/// The other live assets whose refs a file mentions.
pub fn mentioned_in(reader: &Reader, shown: &Shown) -> BTreeSet<AssetRef> {
    let words = shown
        .content
        .split(|c: char| !c.is_alphanumeric() && !"/-_.".contains(c))
        .filter(|word| word.contains('/'));
    let layout = &reader.policy.layout;
    let refs = words.map(|word| word.trim_end_matches(['.', '/'])).filter_map(|word| {
        let plain = word.split('/').next().and_then(AssetType::of_folder).and_then(|_| word.parse().ok());
        layout.of_main_path(word).or(plain).or_else(|| layout.skill_at(word))
    });
    refs.filter(|asset: &AssetRef| *asset != shown.asset && is_live(reader, asset)).collect()
}

fn not_live(reader: &Reader, asset: &AssetRef, file: Option<&str>) -> Result<Error> {
    let waiting = reader.queue.proposals(&Filter::on(asset).only(Status::Pending))?;
    let distance = |other: &AssetRef| {
        strsim::levenshtein(&other.as_str().to_lowercase(), &asset.as_str().to_lowercase())
    };
    let near = scan::assets(&reader.stash)?
        .into_iter()
        .filter(|other| other != asset && distance(other) <= 2)
        .min_by_key(distance);
    let hint: Remedy = match (waiting.first(), near) {
        _ if file.is_some() => "Show the asset itself to list its files.".into(),
        (Some(proposal), _) => {
            format!("A proposal for it is waiting, with the id {}.", proposal.short_id()).into()
        }
        (None, Some(near)) => format!("Did you mean {near}?").into(),
        (None, None) => Remedy::SearchAssets,
    };
    Ok(Error::new(
        Code::AssetNotFound,
        format!("{} is not in the stash", text::one_line(file.unwrap_or(asset.as_str()))),
        hint,
    ))
}
