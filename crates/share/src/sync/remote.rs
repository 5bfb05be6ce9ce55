//! The remote that holds the team's queue.

use gix::ObjectId;

use renga_core::Reader;
use renga_core::asset::Digest;
use renga_core::error::{Error, Result};
use renga_core::privacy::secrets;
use renga_core::stash::Stash;
use renga_core::text::one_line;
use renga_review::audit::sync_state::SYNCED_WITH;

use super::QUEUE_REF;
use crate::remote::{RemoteRef, Session};

pub struct Remote {
    /// A remote's name, or a URL.
    name: String,
    /// Its fetch and push URLs. If they change, it counts as a new remote.
    urls: Vec<String>,
}

impl Remote {
    /// Picks the remote: the one named, or else that of the last sync, or else `origin`, or else
    /// the only one.
    pub fn find(reader: &Reader, named: Option<&str>) -> Result<Self> {
        let git = &reader.repo()?.git;
        let known: Vec<String> = git.remote_names().iter().map(ToString::to_string).collect();
        let is_usable =
            |name: &String| !name.starts_with('-') && (known.contains(name) || name.contains(['/', ':']));
        let usual = reader.queue.note::<String>(SYNCED_WITH)?.into_iter().chain(["origin".to_owned()]);
        let mut implied = usual.filter(is_usable).chain(known.first().filter(|_| known.len() == 1).cloned());
        let name = named.map(str::to_owned).or_else(|| implied.next());
        let Some(name) = name.filter(is_usable) else {
            let message = match named {
                Some(name) => format!("this repository has no remote `{}`", one_line(name)),
                None if known.is_empty() => "this repository has no remote".to_owned(),
                None => "this repository has several remotes, and none is `origin`".to_owned(),
            };
            let hint = if known.is_empty() {
                "Add one with `git remote add origin URL`.".to_owned()
            } else {
                format!("Name one of: {}.", known.join(", "))
            };
            return Err(Error::usage(message, hint));
        };
        let config = git.config_snapshot();
        let urls = ["url", "pushurl"]
            .iter()
            .filter_map(|key| config.string(format!("remote.{name}.{key}").as_str()));
        Ok(Self { urls: urls.map(|url| url.to_string()).collect(), name })
    }

    /// The name for display, with any password in a URL redacted.
    pub(crate) fn shown_name(&self) -> String {
        secrets::redact(&self.name)
    }

    /// Where git keeps what it knows of the remote's branches.
    pub(crate) fn tracking_prefix(&self) -> String {
        format!("refs/remotes/{}/", if self.urls.is_empty() { "origin" } else { &self.name })
    }

    pub fn note_name(&self, stash: &Stash) -> String {
        format!("remote {}", Digest::of_parts(self.urls.iter().chain([&self.name, &stash.key()])))
    }

    /// Fetches the remote's queue and returns its tip, if it has one. A dry run fetches objects but
    /// moves no ref.
    pub fn fetch(&self, reader: &Reader) -> Result<Option<ObjectId>> {
        let (repo, queue) = (reader.repo()?, self.queue_ref(reader));
        if reader.is_dry_run() {
            let tip = queue.tip()?;
            if tip.is_some() && tip != repo.tip(QUEUE_REF)? {
                queue.run(queue.fetch_command(&[], &[QUEUE_REF.to_owned()]))?;
            }
            return Ok(tip);
        }
        match queue.run(queue.fetch_command(&[], &[format!("+{QUEUE_REF}:{QUEUE_REF}")])) {
            Err(error) if error.message.contains("couldn't find remote ref") => Ok(None),
            fetched => fetched.and_then(|_| repo.tip(QUEUE_REF)),
        }
    }

    /// Fetches more of the history of `commits`, if the remote has it.
    pub(crate) fn deepen(&self, reader: &Reader, depth: &str, commits: [ObjectId; 2]) {
        let queue = self.queue_ref(reader);
        let _ = queue.run(queue.fetch_command(&[depth], &commits.map(|commit| commit.to_string())));
    }

    fn queue_ref<'a>(&'a self, reader: &'a Reader) -> RemoteRef<'a> {
        RemoteRef { session: Session::User(reader.stash.workdir()), remote: &self.name, name: QUEUE_REF }
    }

    /// Moves the remote's queue to `commit`, unless it has moved from `expected`.
    pub fn push(&self, reader: &Reader, commit: ObjectId, expected: Option<ObjectId>) -> Result<()> {
        self.queue_ref(reader).swap(expected, commit)?;
        reader.repo()?.set_tip(QUEUE_REF, commit)
    }
}
