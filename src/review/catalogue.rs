//! The organisation's skills, beside one's own. A live asset hides the catalogue's of the same ref.

use std::collections::HashSet;

use super::kin::Family;
use super::show::Shown;
use super::submit::Submitted;
use super::upstream::Upstream;
use super::{Run, Workspace};
use crate::asset::AssetRef;
use crate::base::error::{Code, Error, Result};
use crate::config::Membership;
use crate::org::records::Records;
use crate::queue::{Channel, Filter, Status};
use crate::search::{Hit, Query};
use crate::source::{Stash, View};

const GENERATOR: &str = "catalogue";

/// This machine's copy, as of the last `org pull`.
pub struct Catalogue {
    pub workspace: Workspace,
    membership: Membership,
    records: std::cell::OnceCell<Records>,
}

impl Catalogue {
    pub fn records(&self) -> &Records {
        self.records.get_or_init(|| self.membership.records())
    }

    pub fn uses(&self, asset: &AssetRef) -> usize {
        self.records().of(asset).map_or(0, |record| record.uses)
    }

    /// What its text says of its descent, and what the hub found.
    pub fn family(&self, shown: &Shown) -> Result<Family> {
        let mut family = self.workspace.family(shown)?;
        for record in self.records().mentioning(&serde_json::json!(shown.asset).to_string()) {
            if record.asset == shown.asset {
                family.lineage.parents.extend(record.parents);
            } else if record.parents.contains(&shown.asset) {
                family.derived.push(record.asset);
            }
        }
        for kin in [&mut family.lineage.parents, &mut family.derived] {
            kin.sort();
            kin.dedup();
        }
        Ok(family)
    }
}

impl Workspace {
    /// `None` in personal mode, and before the first fetch.
    pub fn catalogue(&self) -> Result<Option<&Catalogue>> {
        let open = || {
            let Some(membership) = Membership::current()?.filter(|member| member.catalogue_dir().exists())
            else {
                return Ok(None);
            };
            let workspace =
                Workspace::open_without_expiry(Stash::open(&membership.catalogue_dir())?, Run::Real)?;
            let _ = workspace.catalogue.set(Ok(None));
            Ok(Some(
                Catalogue {
                    workspace: workspace.reporting_to(self.progress),
                    membership,
                    records: Default::default(),
                }
                .into(),
            ))
        };
        self.catalogue.get_or_init(open).as_ref().map(Option::as_deref).map_err(Error::clone)
    }

    /// The catalogue, if `asset` is there and not here.
    pub fn catalogue_with(&self, asset: &AssetRef) -> Result<Option<&Catalogue>> {
        let catalogue = if self.is_live(asset) { None } else { self.catalogue()? };
        Ok(catalogue.filter(|catalogue| catalogue.workspace.is_live(asset)))
    }

    /// Where `asset` is to be read.
    pub fn holder(&self, asset: &AssetRef) -> Result<&Self> {
        Ok(self.catalogue_with(asset)?.map_or(self, |catalogue| &catalogue.workspace))
    }

    /// As `show`, from here or from the catalogue.
    pub fn read(&self, asset: &AssetRef, file: Option<&str>) -> Result<Shown> {
        match self.catalogue_with(asset)? {
            Some(catalogue) => Ok(Shown { editable: false, ..catalogue.workspace.show(asset, file)? }),
            None => self.show(asset, file),
        }
    }

    pub(super) fn search_catalogue(&self, query: &Query) -> Result<Vec<Hit>> {
        let Some(catalogue) = self.catalogue()? else {
            return Ok(Vec::new());
        };
        let mut hits = catalogue.workspace.searcher().live(query)?;
        hits.retain(|hit| !self.is_live(&hit.asset));
        let records = catalogue.records();
        // Looking for each of many would read the records as many times.
        let all: Option<std::collections::HashMap<_, _>> =
            (hits.len() > 100).then(|| records.all().map(|record| (record.asset, record.uses)).collect());
        for hit in &mut hits {
            hit.in_catalogue = true;
            hit.uses = Some(match &all {
                Some(all) => all.get(&hit.asset).copied().unwrap_or(0),
                None => catalogue.uses(&hit.asset),
            });
        }
        Ok(hits)
    }

    /// Proposes the catalogue's skill, or what has changed in it since it was taken. `None` if nothing has.
    pub fn take(&self, asset: &AssetRef) -> Result<Option<Submitted>> {
        Membership::required()?;
        let catalogue =
            self.catalogue()?.filter(|catalogue| catalogue.workspace.is_live(asset)).ok_or_else(|| {
                let hint = "Run `renga org pull`, and find what is there with `renga search`.";
                Error::new(Code::AssetNotFound, format!("{asset} is not in the catalogue"), hint)
            })?;
        let reason = if self.is_live(asset) {
            "The catalogue's version differs."
        } else {
            "Taken from the catalogue."
        };
        let upstream = Upstream {
            asset,
            files: &catalogue.workspace.marked_files(asset)?,
            generator: GENERATOR,
            channel: Channel::Cli,
            others: Vec::new(),
            reason: reason.to_owned(),
            confidence: None,
            profile: None,
        };
        self.queue_upstream(&View::strict(&self.stash), upstream)
    }

    /// The refs of the skills that came from the catalogue.
    pub(crate) fn taken(&self) -> Result<HashSet<String>> {
        self.queue.assets(&Filter {
            generator: Some(GENERATOR.to_owned()),
            ..Filter::with_status(Status::Accepted)
        })
    }
}
