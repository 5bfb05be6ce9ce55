//! The hub's working copy of the catalogue, and keeping it in sync with the remote.

use std::fs::File;
use std::path::Path;
use std::process::Command;

use uuid::Uuid;

use renga_core::clock::Time;
use renga_core::error::{Code, Error, IoContext, Result};
use renga_core::git::{ANONYMOUS, anonymous_signature, command};
use renga_core::stash::Stash;

/// The git config key for the ledger's address. It is kept in the copy, since everyone reads the catalogue.
pub(crate) const LEDGER_KEY: &str = "renga.ledger";
pub(crate) const ID_KEY: &str = "renga.hubCopy";

pub struct Copy {
    pub stash: Stash,
    pub catalogue: String,
    pub ledger: String,
    pub id: Uuid,
    _one_at_a_time: File,
}

impl Copy {
    pub fn open(stash: Stash) -> Result<Self> {
        let not_a_hub = || {
            let message = format!("{} is not a hub's copy of a catalogue", stash.root().display());
            Error::usage(message, "Make one with `renga hub init --catalogue URL --ledger URL --stash DIR`.")
        };
        let setting = |key| setting(stash.root(), key).ok_or_else(not_a_hub);
        let (ledger, id) = (setting(LEDGER_KEY)?, setting(ID_KEY)?.parse().map_err(|_| not_a_hub())?);
        let catalogue = setting("remote.origin.url")?;
        let lock = File::open(stash.root()).cannot("open", stash.root())?;
        lock.try_lock()
            .map_err(|_| busy("another hub command is running here", "Let it end; it will do this work."))?;
        Ok(Self { stash, catalogue, ledger, id, _one_at_a_time: lock })
    }

    /// Merges what the curators have pushed. A rebase would change the commit ids that the queue refers to.
    pub fn pull(&self, now: Time) -> Result<()> {
        let git = |arguments: &[&str]| command::finish(git_anonymously(self.stash.root(), arguments, now));
        git(&["fetch", "--quiet", "--no-tags", "origin"])?;
        let merge = [
            "merge",
            "--quiet",
            "--ff",
            "--no-verify",
            "--no-gpg-sign",
            "-m",
            "Merge the curators' work",
            "@{upstream}",
        ];
        git(&merge).map(drop).inspect_err(|_| drop(git(&["merge", "--abort"])))
    }

    pub fn push(&self, now: Time) -> Result<()> {
        let push = || {
            command::run(
                self.stash.root(),
                &["push", "--quiet", "--no-follow-tags", "--no-signed", "origin", "HEAD"],
            )
        };
        push().or_else(|_| self.pull(now).and_then(|()| push())).map(drop)
    }
}

pub fn setting(dir: &Path, key: &str) -> Option<String> {
    command::run(dir, &["config", "--local", key]).ok().map(|value| value.trim_end().to_owned())
}

/// A git command with an anonymous author and committer, since whoever runs the hub may be a member too.
pub(crate) fn git_anonymously(dir: &Path, arguments: &[&str], now: Time) -> Command {
    let mut git = command::git(dir, arguments);
    let date = format!("@{} +0000", anonymous_signature(now).time.seconds);
    for role in ["AUTHOR", "COMMITTER"] {
        for (part, value) in [("NAME", ANONYMOUS.0), ("EMAIL", ANONYMOUS.1), ("DATE", &date)] {
            git.env(format!("GIT_{role}_{part}"), value);
        }
    }
    git
}

pub fn busy(message: impl std::fmt::Display, hint: &str) -> Error {
    Error::new(Code::Locked, message, hint)
}
