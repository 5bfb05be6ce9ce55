//! Environment variables, the home folder, the clock and the personal settings. A front end reads them
//! once and passes them down; `clippy.toml` keeps other code from reading the variables directly.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use chrono::{DateTime, SubsecRound, Utc};

use super::personal::{Membership, Mode, Personal};
use crate::clock::Time;
use crate::error::{Error, Result};
use crate::text::one_line;

pub struct Environment {
    pub home: PathBuf,
    variables: Arc<HashMap<OsString, OsString>>,
    /// Read on first use, so that an invalid file stops only the commands that need it.
    personal: OnceLock<Result<Personal>>,
}

impl Environment {
    #[expect(clippy::disallowed_methods)]
    pub fn of_process() -> Arc<Self> {
        Self::new(std::env::home_dir().unwrap_or_default(), std::env::vars_os())
    }

    pub fn new(home: PathBuf, variables: impl IntoIterator<Item = (OsString, OsString)>) -> Arc<Self> {
        Arc::new(Self {
            home,
            variables: Arc::new(variables.into_iter().collect()),
            personal: OnceLock::new(),
        })
    }

    /// A copy that reads the personal settings again. A server makes one for each request.
    pub fn reloaded(&self) -> Arc<Self> {
        Arc::new(Self {
            home: self.home.clone(),
            variables: self.variables.clone(),
            personal: OnceLock::new(),
        })
    }

    /// A variable's value, even if it is empty.
    pub fn raw(&self, name: &str) -> Option<&OsStr> {
        self.variables.get(OsStr::new(name)).map(OsString::as_os_str)
    }

    /// A variable's value, unless it is empty.
    pub fn var(&self, name: &str) -> Option<&str> {
        self.raw(name)?.to_str().filter(|value| !value.is_empty())
    }

    /// The folder that `variable` names, or else `default` in the home folder.
    pub fn dir(&self, variable: &str, default: &str) -> PathBuf {
        self.raw(variable)
            .filter(|value| !value.is_empty())
            .map_or_else(|| self.home.join(default), PathBuf::from)
    }

    /// `path` for display, with `~` for the home folder.
    pub fn abbreviated(&self, path: &std::path::Path) -> String {
        let inside = path.strip_prefix(&self.home).ok().filter(|_| self.home.parent().is_some());
        inside.map_or_else(
            || path.display().to_string(),
            |rest| PathBuf::from("~").iter().chain(rest).collect::<PathBuf>().display().to_string(),
        )
    }

    pub fn config_home(&self) -> PathBuf {
        self.dir("XDG_CONFIG_HOME", ".config")
    }

    pub fn data_home(&self) -> PathBuf {
        self.dir("XDG_DATA_HOME", ".local/share")
    }

    /// The time, or `RENGA_NOW`, in the whole milliseconds that the queue stores.
    pub fn now(&self) -> Result<Time> {
        let stated =
            self.var("RENGA_NOW").map(DateTime::parse_from_rfc3339).transpose().map_err(|error| {
                Error::usage(
                    format!("RENGA_NOW is not an RFC 3339 time: {error}"),
                    "Write it like 2027-01-31T09:00:00Z, or unset it.",
                )
            })?;
        Ok(stated.map_or_else(Utc::now, |time| time.to_utc()).trunc_subsecs(3))
    }

    pub fn personal_file(&self) -> PathBuf {
        self.config_home().join("renga/config.toml")
    }

    pub fn personal(&self) -> Result<&Personal> {
        let load = || Personal::load(&self.personal_file(), &self.home);
        self.personal.get_or_init(load).as_ref().map_err(Error::clone)
    }

    /// The organisation that the user has joined. `None` if there is none, or in personal mode.
    pub fn membership(&self) -> Result<Option<&Membership>> {
        let personal = self.personal()?;
        let mode = self.var("RENGA_MODE").map_or(Ok(personal.mode), |named| {
            named.parse().map_err(|_| {
                Error::usage(format!("RENGA_MODE is `{}`", one_line(named)), "Set it to personal or org.")
            })
        })?;
        Ok(personal.org.as_ref().filter(|_| mode == Mode::Org))
    }

    pub fn required_membership(&self) -> Result<&Membership> {
        self.membership()?.ok_or_else(|| {
            Error::usage(
                "this needs an organisation, and renga is in personal use",
                "Run `renga org join CATALOGUE --outbox URL`. If you have, set mode = \"org\" or RENGA_MODE=org.",
            )
        })
    }

    /// Where this machine keeps an organisation's catalogue, records and gifts.
    pub fn org_dir(&self, membership: &Membership) -> PathBuf {
        let digest = crate::asset::Digest::of(membership.catalogue.as_bytes());
        self.data_home().join(format!("renga/org/{:.12}", digest.to_string()))
    }

    pub fn catalogue_dir(&self, membership: &Membership) -> PathBuf {
        self.org_dir(membership).join("catalogue")
    }
}

/// The variables are left out, since they hold keys.
impl std::fmt::Debug for Environment {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Environment").field("home", &self.home).finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with(name: &str, value: &str) -> Arc<Environment> {
        Environment::new("/home/a".into(), [(name.into(), value.into())])
    }

    #[test]
    fn an_empty_variable_names_no_folder() {
        assert_eq!(with("XDG_DATA_HOME", "").data_home(), PathBuf::from("/home/a/.local/share"));
        assert_eq!(with("XDG_DATA_HOME", "/data").data_home(), PathBuf::from("/data"));
    }

    #[test]
    fn a_stated_time_is_taken_in_utc_and_a_bad_one_is_refused() {
        assert_eq!(
            with("RENGA_NOW", "2027-01-31T09:00:00+09:00").now().unwrap().to_string(),
            "2027-01-31 00:00:00 UTC"
        );
        assert!(with("RENGA_NOW", "tomorrow").now().is_err());
    }
}
