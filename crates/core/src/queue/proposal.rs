//! A proposal as listed: the summary that the queue derives from its events.

use rusqlite::Row;
use serde::de::{DeserializeOwned, IntoDeserializer};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::event::Channel;
use super::provenance::{Generator, RunTag};
use crate::asset::AssetRef;
use crate::change::diff::Size;
use crate::clock::Time;
use crate::git::CommitId;

/// A proposal's status. The order matters: among concurrent decisions that agree, the later variant wins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[derive(strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Status {
    #[default]
    Pending,
    Expired,
    Rejected,
    Superseded,
    Accepted,
    Reverted,
}

/// Whether a pending proposal can land on what is live now.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Applies {
    Clean,
    Merges,
    Conflict,
    AlreadyApplied,
    Invalid,
}

crate::display_as_serialized!(Status, Applies, Channel);

#[derive(Clone, Debug)]
pub struct Proposal {
    pub id: Uuid,
    pub asset: AssetRef,
    pub generator: Generator,
    pub channel: Channel,
    pub confidence: Option<f64>,
    pub reason: Option<String>,
    pub run: Option<RunTag>,
    pub size: Size,
    pub created_at: Time,
    pub status: Status,
    /// When it got its status. While pending, this is when its expiry clock started.
    pub updated_at: Time,
    /// Why it has its status, or why auto-accept left it waiting.
    pub note: Option<String>,
    pub commit: Option<CommitId>,
    /// When a rule, not a person, accepted it.
    pub auto_accepted_at: Option<Time>,
    pub contested: bool,
    pub purged: bool,
    pub erased: bool,

    /// It is pending, and would make a new asset.
    pub creates: bool,
}

pub const COLUMNS: &str = "id, ref, generator, channel, confidence, reason, added, removed, created_at, \
    status, updated_at, note, commit_id, auto_at, flags, run, type";
pub(crate) const COLUMN_COUNT: usize = 17;

pub(crate) const CONTESTED: i64 = 1;
pub(crate) const PURGED: i64 = 2;
pub(crate) const PAUSES_GENERATOR: i64 = 4;
pub(crate) const ERASED: i64 = 8;
pub(crate) const WAS_EDITED: i64 = 16;
/// Set only while the proposal is pending.
pub(crate) const CREATES: i64 = 32;

impl Proposal {
    pub fn short_id(&self) -> String {
        short_id(self.id)
    }

    /// Whether it is accepted, and by auto-accept rather than by a person.
    pub fn is_automatic(&self) -> bool {
        self.status == Status::Accepted && self.auto_accepted_at.is_some()
    }

    /// Reads a row of [`COLUMNS`]. A damaged value becomes a default, so one bad row never breaks a listing.
    pub(crate) fn from_row(row: &Row) -> Self {
        let time = |column| row.get(column).ok().and_then(Time::from_timestamp_millis);
        let flags: i64 = row.get(14).unwrap_or_default();
        Self {
            id: text(row, 0).and_then(|id| id.parse().ok()).unwrap_or_default(),
            asset: text(row, 1)
                .and_then(|asset| AssetRef::from_stored(asset, named(row, 16)).ok())
                .unwrap_or_else(AssetRef::unreadable),
            generator: text(row, 2).unwrap_or_default().into(),
            channel: named(row, 3).unwrap_or_default(),
            confidence: row.get(4).unwrap_or_default(),
            reason: row.get(5).unwrap_or_default(),
            size: Size { added: row.get(6).unwrap_or_default(), removed: row.get(7).unwrap_or_default() },
            created_at: time(8).unwrap_or_default(),
            status: named(row, 9).unwrap_or_default(),
            updated_at: time(10).unwrap_or_default(),
            note: row.get(11).unwrap_or_default(),
            commit: text(row, 12).and_then(|id| id.parse().ok()),
            auto_accepted_at: row
                .get::<_, Option<i64>>(13)
                .ok()
                .flatten()
                .and_then(Time::from_timestamp_millis),
            contested: flags & CONTESTED != 0,
            run: text(row, 15).map(|tag| tag.to_owned().into()),

            creates: flags & CREATES != 0,
            erased: flags & ERASED != 0,
            purged: flags & PURGED != 0,
        }
    }
}

pub fn short_id(id: Uuid) -> String {
    format!("{:08x}", id.as_fields().0)
}

pub fn text<'a>(row: &'a Row, column: usize) -> Option<&'a str> {
    row.get_ref(column).ok()?.as_str().ok()
}

pub fn named<T: DeserializeOwned>(row: &Row, column: usize) -> Option<T> {
    by_name(text(row, column)?)
}

pub(crate) fn by_name<T: DeserializeOwned>(name: &str) -> Option<T> {
    T::deserialize(IntoDeserializer::<serde::de::value::Error>::into_deserializer(name)).ok()
}
