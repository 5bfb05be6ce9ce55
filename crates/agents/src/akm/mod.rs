//! Migrating from akm 0.8 or 0.9. akm's data is never modified.

mod assets;
mod home;
mod proposals;
mod records;
mod report;
mod settings;

use renga_core::error::Result;
use renga_review::Decider;

pub use self::home::Locations;
pub use self::report::{Migrated, NotCarried};

/// Migrates the settings, assets and proposals that an earlier run has not.
pub fn migrate(decider: &Decider, locations: &Locations) -> Result<Migrated> {
    let home = home::Home::find(decider.env(), locations)?;
    let mut migrated = Migrated { from: home.stash.clone(), ..Migrated::default() };
    // Everything is read first, so that a home which cannot be read changes nothing.
    let records = records::read(&home, locations.queue_of.as_deref(), &mut migrated)?;
    settings::carry(decider, &home, &mut migrated)?;
    assets::carry(decider, &home, &mut migrated)?;
    proposals::carry(decider, &home, &records, &mut migrated)?;
    Ok(migrated)
}
