//! Belonging to an organisation, which is a person's and not a stash's.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use renga_core::catalogue::records::{self, Records};
use renga_core::error::{Code, Error, IoContext, Result};
use renga_core::git::command;
use renga_core::settings::{Membership, POLICY_FILE, SettingsFile, toml_table};
use renga_core::system::disk;
use renga_core::{Environment, text};

use crate::org::outbox::Outbox;
use crate::org::privacy::{Vouch, address, require_private};
use crate::remote::file_store::{FileStore, RECORDS_QUOTA};

/// This person as a member of their organisation.
pub struct Member<'a> {
    pub(super) env: &'a Environment,
    pub(super) settings: &'a Membership,
}

/// Fetches the catalogue, starts the outbox, and then writes both addresses in the personal settings.
pub fn join(
    env: &Environment,
    catalogue: &str,
    outbox: &str,
    is_dry_run: bool,
    vouch: Vouch,
) -> Result<Membership> {
    let mut joined =
        Membership { catalogue: address(catalogue)?, outbox: address(outbox)?, confirmed_private: None };
    if joined.catalogue == joined.outbox {
        return Err(Error::usage(
            "the outbox is the catalogue",
            "Make an empty private repository for the outbox.",
        ));
    }
    let mut is_vouched_for = false;
    require_private("outbox", &joined.outbox, &mut |doubt| vouch(doubt).map(|()| is_vouched_for = true))?;
    joined.confirmed_private = is_vouched_for.then(|| joined.outbox.clone());
    let member = Member { env, settings: &joined };
    let mut outbox = member.fetch_outbox()?;
    let mut settings = SettingsFile::read(&env.personal_file())?;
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
        member.fetch_catalogue()?;
        outbox.save("Start the outbox", env.now()?)?;
        settings.save()?;
    }
    Ok(joined)
}

impl<'a> Member<'a> {
    /// `None` in personal mode, and before joining.
    pub fn current(env: &'a Environment) -> Result<Option<Self>> {
        Ok(env.membership()?.map(|settings| Self { env, settings }))
    }

    pub fn required(env: &'a Environment) -> Result<Self> {
        Ok(Self { env, settings: env.required_membership()? })
    }

    /// It may have been made public since it was last used, so that is checked each time.
    pub(crate) fn open_outbox(&self) -> Result<Outbox> {
        let hint =
            "Try again when its host answers. If it is private, `renga org join` lets you confirm that.";
        let is_confirmed = self.settings.confirmed_private.as_ref() == Some(&self.settings.outbox);
        require_private("outbox", &self.settings.outbox, &mut |doubt| {
            if is_confirmed { Ok(()) } else { Err(Error::new(Code::GitFailed, doubt, hint)) }
        })?;
        self.fetch_outbox()
    }

    fn fetch_outbox(&self) -> Result<Outbox> {
        Outbox::fetch(&self.settings.outbox).map_err(|error| error.at("the outbox"))
    }

    /// What this machine keeps of the organisation.
    pub fn dir(&self) -> PathBuf {
        self.env.org_dir(self.settings)
    }

    pub fn records(&self) -> Records {
        Records(fs::read_to_string(self.dir().join(records::FILE)).unwrap_or_default())
    }

    /// Held while the copy or the gifts are being written.
    pub fn lock(&self) -> Result<File> {
        let dir = self.dir();
        disk::create_private_dir(&dir).and_then(|()| disk::lock(&dir))
    }

    /// The copy is renga's own and is only read, so it is made to match whatever is in it.
    pub(crate) fn fetch_catalogue(&self) -> Result<()> {
        let (_lock, copy) = (self.lock()?, self.env.catalogue_dir(self.settings));
        if copy.exists() {
            command::run(&copy, &["fetch", "--quiet", "--depth=1", "--no-tags", "origin", "HEAD"])?;
            command::run(&copy, &["reset", "--quiet", "--hard", "FETCH_HEAD"])?;
        } else {
            let draft = tempfile::tempdir_in(self.dir()).cannot("write in", self.dir())?;
            clone(&self.settings.catalogue, draft.path(), &["--depth=1", "--no-local"])?;
            if !draft.path().join(POLICY_FILE).exists() {
                let message =
                    format!("{} is not a catalogue: it has no {POLICY_FILE}", self.settings.catalogue);
                return Err(Error::new(
                    Code::StashNotFound,
                    message,
                    "Its admin sets it up with `renga hub init`.",
                ));
            }
            fs::rename(draft.keep(), &copy).cannot("create", &copy)?;
        }
        let files = FileStore::fetch(&self.settings.catalogue, records::BRANCH, RECORDS_QUOTA)?.files()?;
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
