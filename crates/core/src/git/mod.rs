//! Reading the stash's git repository. `renga-review` makes the commits and changes the working tree.

mod checkout;
pub mod command;
mod commit_id;
mod filters;
mod links;
pub mod log;
pub mod objects;
mod refs;
mod sharing;
mod trees;
mod uncommitted;
mod untracked;

use gix::ObjectId;
use gix::actor::Signature;
use gix::objs::Kind;

use crate::clock::{self, Time};
use crate::error::{Code, Error, Result};
use crate::stash::Stash;
use crate::text::one_line;

pub use self::checkout::Checkout;
pub use self::commit_id::CommitId;
pub use self::filters::Filters;
pub use self::sharing::Sharing;
pub use self::trees::{Difference, Entry, Trees};
pub use self::uncommitted::{is_settled, staged};

pub struct Repo {
    pub git: gix::Repository,
    pub stash: Stash,
    /// Whether commits and events are anonymous, whatever git's settings and the environment say.
    pub is_anonymous: bool,
    pub has_reftable: bool,
}

/// The name and email address on anonymous commits.
pub const ANONYMOUS: (&str, &str) = ("renga", "renga@renga.invalid");

/// The anonymous signature. Its time is the start of the day in UTC.
pub fn anonymous_signature(time: Time) -> Signature {
    let time = gix::date::Time::new(clock::start_of_day(time).timestamp(), 0);
    Signature { name: ANONYMOUS.0.into(), email: ANONYMOUS.1.into(), time }
}

fn blob(git: &gix::Repository, id: ObjectId) -> Result<Vec<u8>> {
    Ok(git.find_blob(id).git("read a committed file")?.take_data())
}

/// Names the action in an error from gix, with the causes that gix chains behind it.
pub trait GitContext<T> {
    fn git(self, action: &str) -> Result<T>;
}

impl<T, E: std::error::Error> GitContext<T> for Result<T, E> {
    fn git(self, action: &str) -> Result<T> {
        self.map_err(|error| {
            let causes =
                std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
            let mut causes: Vec<String> = causes.map(|cause| one_line(&cause.to_string())).collect();
            causes.dedup();
            let message = format!("cannot {action}: {}", causes.join(": "));
            Error::new(Code::GitFailed, message, "See whether `git status` and `git fsck` work in the stash.")
        })
    }
}

fn not_ready(message: impl std::fmt::Display, hint: &str) -> Error {
    Error::new(Code::RepositoryNotReady, message, hint)
}

impl Repo {
    pub fn open(stash: &Stash) -> Result<Self> {
        // Inside a git hook, the environment describes some other repository, index or namespace.
        // Whether to trust it was settled when the stash was found.
        let options = gix::open::Options::default().open_path_as_is(true).with_trust(gix::sec::Trust::Full);
        let mut git = gix::open_opts(stash.git_dir(), options).git("open the repository")?;
        git.set_workdir(stash.workdir().to_owned()).git("open the working tree")?;
        git.clear_namespace();
        Ok(Self {
            git,
            stash: stash.clone(),
            is_anonymous: false,
            has_reftable: stash.common_dir().join("reftable").is_dir(),
        })
    }

    pub fn sharing(&self) -> Sharing {
        Sharing::of(&self.git)
    }

    pub fn blob_id(&self, bytes: &[u8]) -> Result<ObjectId> {
        gix::objs::compute_hash(self.git.object_hash(), Kind::Blob, bytes).git("hash a file")
    }

    pub fn blob(&self, id: ObjectId) -> Result<Vec<u8>> {
        blob(&self.git, id)
    }

    /// The name that git knows this user by.
    pub(crate) fn user_name(&self) -> Option<String> {
        self.identity("author", "name").filter(|_| !self.is_anonymous)
    }

    /// The name or email of the author or committer, by git's precedence rules. gix can do this too,
    /// but lists every time zone on disk along the way.
    fn identity(&self, role: &str, part: &str) -> Option<String> {
        let config = self.git.config_snapshot();
        let configured = |section: &str| {
            config.string(format!("{section}.{part}").as_str()).map(|value| value.to_string())
        };
        let variable = |name: &str| Some(self.stash.env.raw(name)?.to_str()?.to_owned());
        let value = variable(&format!("GIT_{role}_{part}").to_uppercase())
            .or_else(|| configured(role))
            .or_else(|| configured("user"));
        let value = value.or_else(|| variable("EMAIL").filter(|_| part == "email"))?;
        Some(value.replace(['<', '>', '\n'], "").trim().to_owned()).filter(|value| !value.is_empty())
    }

    /// The author and the committer of a commit made at `time`.
    pub fn signatures(&self, time: Time) -> Result<(Signature, Signature)> {
        if self.is_anonymous {
            return Ok((anonymous_signature(time), anonymous_signature(time)));
        }
        let time = gix::date::Time::new(
            time.timestamp(),
            time.with_timezone(&chrono::Local).offset().local_minus_utc(),
        );
        let sign = |role| {
            Some(Signature {
                name: self.identity(role, "name")?.into(),
                email: self.identity(role, "email")?.into(),
                time,
            })
        };
        sign("author").zip(sign("committer")).ok_or_else(|| {
            not_ready(
                "git has no identity to commit with",
                "Set one: git config --global user.name NAME && git config --global user.email ADDRESS",
            )
        })
    }

    /// Whether `commit` is `tip` or one of its ancestors.
    pub fn contains(&self, tip: Option<ObjectId>, commit: ObjectId) -> bool {
        tip.is_some_and(|tip| {
            tip == commit || (self.git.has_object(commit) && self.fork_point(tip, commit) == Some(commit))
        })
    }

    /// The merge base of two commits, as far as this clone has their history.
    pub fn fork_point(&self, a: ObjectId, b: ObjectId) -> Option<ObjectId> {
        Some(self.git.merge_base(a, b).ok()??.detach())
    }
}
