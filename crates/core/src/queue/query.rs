//! Finding proposals.

use rusqlite::{Params, Row, ToSql, params_from_iter};
use uuid::Uuid;

use super::proposal::{self, COLUMN_COUNT, COLUMNS, CONTESTED, PAUSES_GENERATOR, PURGED};
use super::{Channel, Proposal, Queue, Status, Verdict};
use crate::asset::{AssetRef, AssetType};
use crate::clock::Time;
use crate::error::{Error, Result};

/// Which proposals to list. What is `None` does not narrow the list.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    pub status: Option<Status>,
    pub asset: Option<AssetRef>,
    pub kind: Option<AssetType>,
    pub generator: Option<String>,
    pub channel: Option<Channel>,
    pub min_confidence: Option<f64>,
    pub max_lines: Option<u32>,
    pub created_before: Option<Time>,
    pub updated_before: Option<Time>,
    pub updated_since: Option<Time>,
    pub auto_accepted_since: Option<Time>,
    /// The name of a file that it changes.
    pub touches: Option<&'static str>,
    pub contested: bool,
    pub purged: bool,
    pub pauses_generator: bool,
}

impl Filter {
    pub fn with_status(status: Status) -> Self {
        Self::default().only(status)
    }

    pub fn pending() -> Self {
        Self::with_status(Status::Pending)
    }

    pub fn on(asset: &AssetRef) -> Self {
        Self { asset: Some(asset.clone()), ..Self::default() }
    }

    pub fn only(self, status: Status) -> Self {
        Self { status: Some(status), ..self }
    }

    fn to_sql(&self) -> (String, Vec<Box<dyn ToSql>>) {
        fn value(value: Option<impl ToSql + 'static>) -> Option<Box<dyn ToSql>> {
            value.map(|value| Box::new(value) as _)
        }
        let time = |time: Option<Time>| value(time.map(|time| time.timestamp_millis()));
        // A ref has far fewer proposals than a status has: `+` keeps SQLite off the worse index.
        let status = if self.asset.is_some() { "+status = ?" } else { "status = ?" };
        let conditions = [
            (status, value(self.status.map(|status| status.to_string()))),
            ("ref = ?", value(self.asset.clone().map(String::from))),
            (
                "instr(?, '/' || coalesce(type, substr(ref, 1, instr(ref, '/') - 1)) || '/')",
                value(self.kind.map(|kind| format!("/{}/{}/", kind.singular(), kind.plural()))),
            ),
            ("generator = ?", value(self.generator.clone())),
            ("instr(watched, ?)", value(self.touches.map(|name| format!("/{name}")))),
            ("channel = ?", value(self.channel.map(|channel| channel.to_string()))),
            ("confidence >= ?", value(self.min_confidence)),
            ("added + removed <= ?", value(self.max_lines)),
            ("created_at <= ?", time(self.created_before)),
            ("updated_at < ?", time(self.updated_before)),
            ("updated_at >= ?", time(self.updated_since)),
            ("auto_at > ?", time(self.auto_accepted_since)),
            ("flags != 0 AND flags & ?", value(self.contested.then_some(CONTESTED))),
            ("flags != 0 AND flags & ?", value(self.purged.then_some(PURGED))),
            ("flags != 0 AND flags & ?", value(self.pauses_generator.then_some(PAUSES_GENERATOR))),
        ];
        let (clauses, values): (Vec<_>, _) =
            conditions.into_iter().filter_map(|(sql, value)| Some((sql, value?))).unzip();
        (if clauses.is_empty() { "1".to_owned() } else { clauses.join(" AND ") }, values)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Sort {
    /// Highest first
    #[default]
    Confidence,
    /// Oldest first
    Age,
    /// Newest first
    Newest,
    /// Smallest first
    Size,
}

impl Sort {
    /// The same order, for proposals from several queues.
    pub fn compare(self, a: &Proposal, b: &Proposal) -> std::cmp::Ordering {
        let by_age = a.created_at.cmp(&b.created_at);
        match self {
            Self::Confidence => {
                b.confidence.unwrap_or(-1.0).total_cmp(&a.confidence.unwrap_or(-1.0)).then(by_age)
            }
            Self::Age => by_age,
            Self::Newest => by_age.reverse(),
            Self::Size => a.size.lines().cmp(&b.size.lines()).then(by_age),
        }
    }

    fn to_sql(self) -> &'static str {
        match self {
            Self::Confidence => "confidence DESC, created_at, seq",
            Self::Age => "created_at, seq",
            Self::Newest => "created_at DESC, seq DESC",
            Self::Size => "added + removed, created_at, seq",
        }
    }
}

impl Queue {
    /// The proposals that match `filter`, oldest first.
    pub fn proposals(&self, filter: &Filter) -> Result<Vec<Proposal>> {
        let (condition, values) = filter.to_sql();
        self.select(&format!("{condition} ORDER BY {}", Sort::Age.to_sql()), params_from_iter(values))
    }

    /// The number of proposals that match `filter`, and one page of them, each with its cached verdict.
    pub fn page(
        &self,
        filter: &Filter,
        sort: Sort,
        offset: usize,
        limit: Option<usize>,
    ) -> Result<(usize, Vec<(Proposal, Verdict)>)> {
        let ((condition, values), order) = (filter.to_sql(), sort.to_sql());
        // Sorting only `seq` saves SQLite from copying every row.
        let mut sorted = self
            .db()
            .prepare_cached(&format!("SELECT seq FROM proposals WHERE {condition} ORDER BY {order}"))?;
        let mut select = self.db().prepare_cached(&format!(
            "SELECT {COLUMNS}, watched, applies, stamp, seen FROM proposals WHERE seq = ?"
        ))?;
        self.read(|| {
            let all: Vec<i64> =
                sorted.query_map(params_from_iter(values), |row| row.get(0))?.collect::<Result<_, _>>()?;
            let read = |row: &Row| Ok((Proposal::from_row(row), Verdict::from_row(row, COLUMN_COUNT)));
            let rows = all
                .iter()
                .skip(offset)
                .take(limit.unwrap_or(usize::MAX))
                .map(|seq| select.query_row([seq], read));
            Ok((all.len(), rows.collect::<Result<_, _>>()?))
        })
    }

    pub(crate) fn following(&self, id: Uuid, filter: &Filter, sort: Sort) -> Result<Option<Uuid>> {
        let (condition, values) = filter.to_sql();
        let mut sorted = self.db().prepare_cached(&format!(
            "SELECT id FROM proposals WHERE {condition} ORDER BY {}",
            sort.to_sql()
        ))?;
        let ids = sorted.query_map(params_from_iter(values), |row| {
            Ok(proposal::text(row, 0).and_then(|id| id.parse().ok()))
        })?;
        Ok(ids.flatten().flatten().skip_while(|other| *other != id).nth(1))
    }

    /// The refs of the proposals that match `filter`.
    pub fn assets(&self, filter: &Filter) -> Result<std::collections::HashSet<String>> {
        let (condition, values) = filter.to_sql();
        let mut select = self.db().prepare(&format!("SELECT ref FROM proposals WHERE {condition}"))?;
        Ok(select.query_map(params_from_iter(values), |row| row.get(0))?.collect::<Result<_, _>>()?)
    }

    pub fn count(&self, filter: &Filter) -> Result<usize> {
        let (condition, values) = filter.to_sql();
        let mut select =
            self.db().prepare_cached(&format!("SELECT count(*) FROM proposals WHERE {condition}"))?;
        Ok(select.query_row(params_from_iter(values), |row| row.get(0))?)
    }

    /// When the oldest pending proposal was made.
    pub fn oldest_pending(&self) -> Result<Option<Time>> {
        // The index may be missing from an existing queue.
        self.db().execute_batch(
            "CREATE INDEX IF NOT EXISTS proposals_by_age ON proposals (created_at) WHERE status = 'pending'",
        )?;
        let oldest = "SELECT CAST(min(created_at) AS INTEGER) FROM proposals INDEXED BY proposals_by_age WHERE status = 'pending'";
        Ok(self
            .db()
            .query_row(oldest, [], |row| row.get::<_, Option<i64>>(0))?
            .and_then(Time::from_timestamp_millis))
    }

    pub fn find(&self, id: Uuid) -> Result<Option<Proposal>> {
        Ok(self.select("id = ?", [id.to_string()])?.pop())
    }

    /// A proposal that the caller knows to be there.
    pub fn proposal(&self, id: Uuid) -> Result<Proposal> {
        self.find(id)?.ok_or_else(|| Error::bug(format!("proposal {id} has no row")))
    }

    pub fn with_id_prefix(&self, prefix: &str) -> Result<Vec<Proposal>> {
        self.select("id >= ?1 AND id < ?1 || 'z'", [prefix.to_ascii_lowercase()])
    }

    pub(crate) fn with_ref_ending(&self, ending: &str) -> Result<Vec<Proposal>> {
        self.select("substr('/' || ref, -length(?1)) = ?1", [format!("/{ending}")])
    }

    /// The proposals on `asset` with the same edit key or content key, newest first. Keys can collide,
    /// so the caller must compare the changes.
    pub(crate) fn look_alikes(
        &self,
        asset: &AssetRef,
        edit_key: i64,
        content_key: i64,
    ) -> Result<Vec<Proposal>> {
        self.select(
            "seq IN (SELECT seq FROM proposals WHERE ref = ?1 AND edit_key = ?2
               UNION SELECT seq FROM proposals WHERE ref = ?1 AND content_key = ?3) ORDER BY seq DESC",
            (asset.as_str(), edit_key, content_key),
        )
    }

    fn select(&self, condition: &str, values: impl Params) -> Result<Vec<Proposal>> {
        let mut select =
            self.db().prepare_cached(&format!("SELECT {COLUMNS} FROM proposals WHERE {condition}"))?;
        let rows = select.query_map(values, |row| Ok(proposal::Proposal::from_row(row)))?;
        Ok(rows.collect::<Result<_, _>>()?)
    }
}
