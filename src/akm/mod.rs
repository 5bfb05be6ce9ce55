//! Moving in from akm 0.8 or 0.9. Its data is only ever read.

mod assets;
mod home;
mod proposals;
mod records;
mod settings;

use std::path::PathBuf;

use serde::Serialize;

pub use home::Locations;

use crate::base::error::Result;
use crate::base::text::one_line;
use crate::privacy::secrets;
use crate::review::Workspace;

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Migrated {
    pub from: PathBuf,
    /// How many were new in this run.
    pub assets: usize,
    pub proposals: usize,
    /// Those of the proposals whose base akm did not keep.
    pub unknown_base: usize,
    pub settings: Vec<String>,
    pub not_carried: Vec<NotCarried>,
}

#[derive(Debug, Serialize)]
pub struct NotCarried {
    pub what: String,
    pub why: String,
}

impl Migrated {
    fn leave(&mut self, what: impl AsRef<str>, why: impl AsRef<str>) {
        let [what, why] = [what.as_ref(), why.as_ref()].map(|text| secrets::redact(&one_line(text)));
        self.not_carried.push(NotCarried { what, why });
    }
}

/// Brings over whatever an earlier run has not.
pub fn migrate(workspace: &Workspace, locations: &Locations) -> Result<Migrated> {
    let home = home::Home::find(locations)?;
    let mut migrated = Migrated { from: home.stash.clone(), ..Migrated::default() };
    // Everything is read first, so that a home which cannot be read changes nothing.
    let records = records::read(&home, locations.queue_of.as_deref(), &mut migrated)?;
    settings::carry(workspace, &home, &mut migrated)?;
    assets::carry(workspace, &home, &mut migrated)?;
    proposals::carry(workspace, &home, &records, &mut migrated)?;
    Ok(migrated)
}
