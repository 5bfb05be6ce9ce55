//! Checks the queue and its agreement with git, and rebuilds whatever is derived.

use std::collections::{BTreeSet, HashSet};

use serde::Serialize;

use super::{Run, Workspace, init};
use crate::base::error::{Code, Result};
use crate::base::text::{count, one_line, shell_word};
use crate::queue::{Filter, Status};
use crate::search::Query;
use crate::source::{Stash, scan};
use crate::validate::NOT_UTF8;

#[derive(Debug, Default, Serialize)]
pub struct Diagnosis {
    pub ok: bool,
    /// What was checked and found sound, or rebuilt.
    pub checked: Vec<String>,
    pub problems: Vec<Remark>,
    /// Differences from git. They are no damage: history is the user's to rewrite.
    pub notes: Vec<Remark>,
}

#[derive(Debug, Serialize)]
pub struct Remark {
    pub message: String,
    pub hint: String,
}

pub fn examine(stash: &Stash, run: Run) -> Result<Diagnosis> {
    let mut diagnosis = Diagnosis::default();
    let examined = Workspace::open_without_expiry(stash.clone(), run)
        .and_then(|workspace| workspace.examine(&mut diagnosis));
    match examined {
        Err(error) if error.code == Code::QueueDamaged => {
            diagnosis.problems.push(beyond_repair(stash, error.message))
        }
        other => other?,
    }
    diagnosis.problems.extend(init::hides_a_project(stash).then(|| Remark {
        message: "git ignores every file here but the assets, so `git clean -X` would delete them".to_owned(),
        hint: "Run `renga init` here again, which takes that rule out of .git/info/exclude.".to_owned(),
    }));
    let unreadable = scan::assets(stash.root())?
        .into_iter()
        .filter(|asset| !init::files::is_utf8(&stash.root().join(asset.main_path())));
    diagnosis.notes.extend(unreadable.map(|asset| Remark {
        message: format!("{asset} is {NOT_UTF8}"),
        hint: "Convert it with your editor or with `iconv -f ENCODING -t UTF-8`, and commit it.".to_owned(),
    }));
    diagnosis.ok = diagnosis.problems.is_empty();
    Ok(diagnosis)
}

fn beyond_repair(stash: &Stash, message: String) -> Remark {
    let dir = shell_word(&stash.state_dir().to_string_lossy());
    let hint = format!(
        "The database was kept as it is, and the assets are safe in git. Save what can be read with \
         `renga proposal export NEW-FILE`; if that fails too, `sqlite3 queue.db .recover` may. Then move {dir} \
         out of the git folder, and fill a new queue with `renga proposal restore FILE` or `renga sync`."
    );
    Remark { message, hint }
}

impl Workspace {
    fn examine(&self, diagnosis: &mut Diagnosis) -> Result<()> {
        let lock = self.lock()?;
        if let Some(fault) = self.queue.integrity_faults()?.first() {
            diagnosis
                .problems
                .push(beyond_repair(&self.stash, format!("the queue is damaged: {}", one_line(fault))));
            return Ok(());
        }
        diagnosis.checked.push("the database is sound".to_owned());
        self.queue.write(|| self.queue.rebuild())?;
        drop(lock);
        self.examine_content(diagnosis)?;
        self.compare_with_git(diagnosis)?;
        if !self.is_dry_run() {
            self.searcher().forget()?;
            let assets = self.searcher().live(&Query::default())?.len();
            diagnosis.checked.push(format!("the search index was rebuilt ({})", count(assets, "asset")));
        }
        Ok(())
    }

    fn examine_content(&self, diagnosis: &mut Diagnosis) -> Result<()> {
        let purged = self.queue.proposals(&Filter { purged: true, ..Filter::default() })?;
        let purged: HashSet<String> = purged.iter().map(|proposal| proposal.id.to_string()).collect();
        let mut sound = HashSet::new();
        let mut damaged = BTreeSet::new();
        self.queue.each_event(0, |proposal, event| {
            if purged.contains(proposal) {
                return Ok(());
            }
            for digest in event.iter().flat_map(|event| event.action.digests()) {
                if sound.contains(&digest) || self.queue.get(digest)?.is_some() {
                    sound.insert(digest);
                } else {
                    damaged.insert((one_line(proposal), "content"));
                }
            }
            damaged.extend(event.is_none().then(|| (one_line(proposal), "history")));
            Ok(())
        })?;
        diagnosis.checked.push(format!("{} matched their hashes", count(sound.len(), "stored file")));
        diagnosis.problems.extend(damaged.into_iter().map(|(id, part)| Remark {
            message: format!("the {part} of proposal {id:.8} is damaged"),
            hint: format!("Mend it from an export with `renga proposal restore FILE`, or let it go with `renga proposal purge {id:.8}`."),
        }));
        Ok(())
    }

    fn compare_with_git(&self, diagnosis: &mut Diagnosis) -> Result<()> {
        let repo = self.repo()?;
        let history = repo.walk(repo.head()?, None)?;
        let accepted = self.queue.proposals(&Filter::with_status(Status::Accepted))?;
        let absent = self.absent_from(&history, &accepted)?;
        diagnosis
            .checked
            .push(format!("{} on this branch", count(accepted.len() - absent.len(), "accepted proposal")));
        diagnosis.notes.extend(absent.iter().map(|proposal| Remark {
            message: format!(
                "proposal {} ({}) was accepted, but is not on this branch",
                proposal.short_id(),
                proposal.asset
            ),
            hint: format!(
                "Pull the branch that has it, or run `renga proposal reopen {}`.",
                proposal.short_id()
            ),
        }));
        let mut unknown = 0;
        for id in history.proposals.keys() {
            unknown += usize::from(self.queue.find(*id)?.is_none());
        }
        diagnosis.notes.extend((unknown > 0).then(|| Remark {
            message: format!(
                "commits on this branch name {} that this queue does not have",
                count(unknown, "proposal")
            ),
            hint: "If they are a teammate's, run `renga sync`.".to_owned(),
        }));
        Ok(())
    }
}
