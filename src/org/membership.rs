//! Belonging to an organisation, which is a person's and not a stash's.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use super::outbox::Outbox;
use super::privacy::{Vouch, address, require_private};
use super::records::{self, Records};
use crate::asset::Digest;
use crate::base::error::{Code, Error, IoContext, Result};
use crate::base::{clock, disk, text};
use crate::config::{Membership, Mode, POLICY_FILE, Personal, SettingsFile, toml_table, xdg_dir};

use crate::source::git::{RemoteBranch, command};

impl Membership {
    /// `None` in personal mode, and before joining.
    pub fn current() -> Result<Option<Self>> {
        let personal = Personal::load()?;
        let is_on = personal.mode()? == Mode::Org;
        Ok(personal.org.filter(|_| is_on))
    }

    pub fn required() -> Result<Self> {
        Self::current()?.ok_or_else(|| {
            Error::usage(
                "this needs an organisation, and renga is in personal use",
                "Run `renga org join CATALOGUE --outbox URL`. If you have, set mode = \"org\" or RENGA_MODE=org.",
            )
        })
    }

    pub fn join(catalogue: &str, outbox: &str, is_dry_run: bool, vouch: Vouch) -> Result<Self> {
        let mut joined =
            Self { catalogue: address(catalogue)?, outbox: address(outbox)?, confirmed_private: None };
        if joined.catalogue == joined.outbox {
            return Err(Error::usage(
                "the outbox is the catalogue",
                "Make an empty private repository for the outbox.",
            ));
        }
        let mut is_vouched_for = false;
        require_private("outbox", &joined.outbox, &mut |doubt| vouch(doubt).map(|()| is_vouched_for = true))?;
        joined.confirmed_private = is_vouched_for.then(|| joined.outbox.clone());
        let mut outbox = joined.fetch_outbox()?;
        let mut settings = SettingsFile::read(&Personal::path())?;
        settings.edit_toml(|document| {
            document["mode"] = toml_edit::value("org");
            let table = toml_table(document, &["org"])?;
            table.insert("catalogue", toml_edit::value(&joined.catalogue));
            table.insert("outbox", toml_edit::value(&joined.outbox));
            joined
                .confirmed_private
                .as_ref()
                .map(|outbox| table.insert("confirmedPrivate", toml_edit::value(outbox)));
            Ok(())
        })?;
        if !is_dry_run {
            joined.fetch_catalogue()?;
            outbox.save("Start the outbox", clock::now()?)?;
            settings.save()?;
        }
        Ok(joined)
    }

    /// It may have been made public since it was last used, so that is checked each time.
    pub fn open_outbox(&self) -> Result<Outbox> {
        let hint =
            "Try again when its host answers. If it is private, `renga org join` lets you confirm that.";
        let is_confirmed = self.confirmed_private.as_ref() == Some(&self.outbox);
        require_private("outbox", &self.outbox, &mut |doubt| {
            if is_confirmed { Ok(()) } else { Err(Error::new(Code::GitFailed, doubt, hint)) }
        })?;
        self.fetch_outbox()
    }

    fn fetch_outbox(&self) -> Result<Outbox> {
        Outbox::fetch(&self.outbox).map_err(|error| error.at("the outbox"))
    }

    /// What this machine keeps of the organisation.
    pub fn dir(&self) -> PathBuf {
        let name = format!("renga/org/{:.12}", Digest::of(self.catalogue.as_bytes()).to_string());
        xdg_dir("XDG_DATA_HOME", ".local/share").join(name)
    }

    pub fn catalogue_dir(&self) -> PathBuf {
        self.dir().join("catalogue")
    }

    pub fn records(&self) -> Records {
        Records(fs::read_to_string(self.dir().join(records::FILE)).unwrap_or_default())
    }

    /// Held while the copy or the gifts are being written.
    pub(super) fn lock(&self) -> Result<File> {
        let dir = self.dir();
        disk::create_private_dir(&dir).and_then(|()| disk::lock(&dir))
    }

    /// The copy is renga's own and is only read, so it is made to match whatever is in it.
    pub fn fetch_catalogue(&self) -> Result<()> {
        let (_lock, copy) = (self.lock()?, self.catalogue_dir());
        if copy.exists() {
            command::run(&copy, &["fetch", "--quiet", "--depth=1", "--no-tags", "origin", "HEAD"])?;
            command::run(&copy, &["reset", "--quiet", "--hard", "FETCH_HEAD"])?;
        } else {
            let draft = tempfile::tempdir_in(self.dir()).cannot("write in", self.dir())?;
            clone(&self.catalogue, draft.path(), &["--depth=1", "--no-local"])?;
            if !draft.path().join(POLICY_FILE).exists() {
                let message = format!("{} is not a catalogue: it has no {POLICY_FILE}", self.catalogue);
                return Err(Error::new(
                    Code::StashNotFound,
                    message,
                    "Its admin sets it up with `renga hub init`.",
                ));
            }
            fs::rename(draft.keep(), &copy).cannot("create", &copy)?;
        }
        let files = RemoteBranch::fetch(&self.catalogue, records::BRANCH, records::QUOTA)?.files()?;
        let records = text::decode(files.get(records::FILE).map_or(&[], |file| &file.bytes));
        disk::replace(&self.dir().join(records::FILE), records.as_bytes(), 0o600)
    }
}

/// The files are exactly those committed, whatever the user's git would make of them, and no link
/// among them leads anywhere.
pub fn clone(url: &str, dir: &Path, options: &[&str]) -> Result<()> {
    let mut git = command::git(Path::new("/"), &["clone", "--quiet", "--origin=origin"]);
    git.args(["--config=core.symlinks=false", "--config=core.autocrlf=false"])
        .args(options)
        .args(["--", url])
        .arg(dir);
    command::finish(git).map(drop)
}
