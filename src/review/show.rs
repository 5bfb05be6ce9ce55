//! Showing a live asset.

use super::Workspace;
use super::versions::path_in;
use crate::asset::front_matter::Document;
use crate::asset::{AssetRef, AssetType, Digest, File, Files};
use crate::base::error::{Code, Error, Result};
use crate::base::text;
use crate::queue::{Filter, Status};
use crate::source::{View, Want, folder, scan};
use serde::Serialize;
use std::collections::BTreeSet;
use std::path::PathBuf;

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
    /// Its content is left empty then.
    pub is_binary: bool,
    /// It is text in another encoding, so `content` has lost some of it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub not_utf8: bool,
    pub content: String,
    #[serde(skip)]
    pub file: File,
}

impl Workspace {
    /// The main file of a live asset, or another of its files.
    pub fn show(&self, asset: &AssetRef, file: Option<&str>) -> Result<Shown> {
        let live = View::new(&self.stash).list(asset)?;
        let path = file.map_or_else(|| live.main_path(asset), |name| path_in(asset, name));
        let is_listed = live.paths.contains(&path) && live.paths.contains(&live.main_path(asset));
        let found = is_listed
            .then(|| folder::read_if_file(&self.stash.real_path(asset, &path)))
            .transpose()?
            .flatten();
        let Some(found) = found else {
            return Err(self.not_live(asset, file.map(|_| path.as_str()))?);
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
            editable: self.stash.repository_path(asset, &path).is_ok(),
            path: self.stash.root().join(path),
            files: live.paths.into_iter().collect(),
            is_binary,
            not_utf8: !is_binary && text::decode_exactly(&found.bytes).is_none(),
            content,
            file: found,
        })
    }

    /// Every file of a live asset.
    pub fn files_of(&self, asset: &AssetRef) -> Result<Files> {
        self.show(asset, None)?;
        Ok(self.live(&View::new(&self.stash), asset, Want::Everything)?.files)
    }

    /// The other live assets whose refs a file mentions.
    pub fn mentioned_in(&self, shown: &Shown) -> BTreeSet<AssetRef> {
        let words = shown
            .content
            .split(|c: char| !c.is_alphanumeric() && !"/-_.".contains(c))
            .filter(|word| word.contains('/'));
        let refs = words
            .filter(|word| word.split('/').next().and_then(AssetType::of_folder).is_some())
            .filter_map(|word| word.trim_end_matches('.').parse().ok());
        refs.filter(|asset: &AssetRef| *asset != shown.asset && self.is_live(asset)).collect()
    }

    fn not_live(&self, asset: &AssetRef, file: Option<&str>) -> Result<Error> {
        let waiting = self.queue.proposals(&Filter::on(asset).only(Status::Pending))?;
        let distance = |other: &AssetRef| {
            strsim::levenshtein(&other.as_str().to_lowercase(), &asset.as_str().to_lowercase())
        };
        let near = scan::assets(self.stash.root())?
            .into_iter()
            .filter(|other| other != asset && distance(other) <= 2)
            .min_by_key(distance);
        let hint = match (waiting.first(), near) {
            _ if file.is_some() => "Show the asset itself to list its files.".to_owned(),
            (Some(proposal), _) => {
                format!("A proposal for it is waiting: `renga proposal show {}`.", proposal.short_id())
            }
            (None, Some(near)) => format!("Did you mean {near}?"),
            (None, None) => "Find what is there with `renga search`.".to_owned(),
        };
        Ok(Error::new(
            Code::AssetNotFound,
            format!("{} is not in the stash", text::one_line(file.unwrap_or(asset.as_str()))),
            hint,
        ))
    }
}
