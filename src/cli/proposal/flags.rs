//! The flags that several commands share.

use renga_core::error::Result;
use renga_core::propose::fields::check_confidence;
use renga_core::queue::Filter;
use renga_core::validate::Rule;
use renga_core::{Reader, clock};

use crate::cli::candidates;

#[derive(Clone, Default, PartialEq, clap::Args)]
#[command(next_help_heading = "Filters")]
pub struct Filters {
    /// Only those from this generator
    #[arg(long, value_name = "NAME")]
    generator: Option<String>,
    /// Only those on this asset
    #[arg(long = "ref", value_name = "REF", add = candidates::refs())]
    asset: Option<String>,
    /// Only those on this type of asset
    #[arg(long = "type", value_name = "TYPE")]
    kind: Option<String>,
    /// Only those with at least this confidence
    #[arg(long, value_name = "0..1", allow_negative_numbers = true)]
    min_confidence: Option<f64>,
    /// Only those at least this old
    #[arg(long, value_name = "DAYS")]
    older_than: Option<u32>,
    /// Only those that add and remove at most this many lines
    #[arg(long, value_name = "N")]
    max_diff_lines: Option<u32>,
}

impl Filters {
    /// The pending proposals that these take.
    pub fn pending(&self, reader: &Reader) -> Result<Filter> {
        Ok(Filter {
            generator: self.generator.clone(),
            asset: self.asset.as_deref().map(|asset| reader.stash.parse_ref(asset)).transpose()?,
            kind: self.kind.as_deref().map(str::parse).transpose()?,
            min_confidence: self.min_confidence.map(check_confidence).transpose()?,
            created_before: self.older_than.map(|days| clock::days_before(reader.now, days)),
            max_lines: self.max_diff_lines,
            ..Filter::pending()
        })
    }
}

#[derive(Clone, clap::Args)]
pub struct Overrule {
    /// Overrule the errors of this rule; needs --reason
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    allow: Vec<String>,
    /// Why; it goes on the record
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub reason: Option<String>,
}

impl Overrule {
    pub fn rules(&self) -> Result<Vec<Rule>> {
        self.allow.iter().map(|name| name.parse()).collect()
    }
}
