//! Checks the queue and its agreement with git, and rebuilds whatever is derived.

use std::collections::{BTreeSet, HashSet};

use serde::Serialize;

use renga_core::error::{Code, Result};
use renga_core::git::{Checkout, Repo};
use renga_core::progress::Silent;
use renga_core::queue::{Filter, Status};
use renga_core::stash::{Stash, scan};
use renga_core::text::{count, one_line, shell_word};
use renga_core::validate::NOT_UTF8;
use renga_core::{Reader, Run};
use renga_search::{Query, Searcher};

use super::init;
use crate::audit::inventory::{UNCOVERED_HINT, take_inventory};
use crate::audit::presence::absent_from;
use crate::decider::Decider;

#[derive(Debug, Default, Serialize)]
pub struct Diagnosis {
    pub ok: bool,
    /// What was checked and found sound, or rebuilt.
    pub checked: Vec<String>,
    pub problems: Vec<Remark>,
    /// Differences from git's history, and assets that are not UTF-8. Neither is damage to the queue.
    pub notes: Vec<Remark>,
}

#[derive(Debug, Serialize)]
pub struct Remark {
    pub message: String,
    pub hint: String,
}

pub fn examine(stash: &Stash, run: Run) -> Result<Diagnosis> {
    let mut diagnosis = Diagnosis::default();
    let examined = Decider::open_without_expiry(stash.clone(), run, &Silent)
        .and_then(|decider| examine_queue(&decider, &mut diagnosis));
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
    let unreadable = scan::assets(stash)?
        .into_iter()
        .filter(|asset| !init::files::is_readable_by_agents(&stash.root().join(asset.main_path())));
    diagnosis.notes.extend(unreadable.map(|asset| Remark {
        message: format!("{asset} is {NOT_UTF8}"),
        hint: "Convert it with your editor or with `iconv -f ENCODING -t UTF-8`, and commit it.".to_owned(),
    }));
    let uncovered = take_inventory(&Checkout::read(&Repo::open(stash)?)?)?.uncovered;
    diagnosis.notes.extend(uncovered.iter().map(|file| Remark {
        message: format!("an agent would load {}, and the layout does not cover it", one_line(file)),
        hint: UNCOVERED_HINT.to_owned(),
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

fn examine_queue(decider: &Decider, diagnosis: &mut Diagnosis) -> Result<()> {
    let lock = decider.lock()?;
    if let Some(fault) = decider.recorder.integrity_faults()?.first() {
        diagnosis
            .problems
            .push(beyond_repair(&decider.stash, format!("the queue is damaged: {}", one_line(fault))));
        return Ok(());
    }
    diagnosis.checked.push("the database is sound".to_owned());
    decider.queue.write(|| decider.recorder.rebuild())?;
    drop(lock);
    examine_content(decider, diagnosis)?;
    compare_with_git(decider, diagnosis)?;
    if !decider.is_dry_run() {
        Searcher::of(decider).forget()?;
        let assets = Searcher::of(decider).live(&Query::default())?.len();
        diagnosis.checked.push(format!("the search index was rebuilt ({})", count(assets, "asset")));
    }
    Ok(())
}

fn examine_content(reader: &Reader, diagnosis: &mut Diagnosis) -> Result<()> {
    let purged = reader.queue.proposals(&Filter { purged: true, ..Filter::default() })?;
    let purged: HashSet<String> = purged.iter().map(|proposal| proposal.id.to_string()).collect();
    let mut sound = HashSet::new();
    let mut damaged = BTreeSet::new();
    reader.queue.each_event(0, |proposal, event| {
        if purged.contains(proposal) {
            return Ok(());
        }
        for digest in event.iter().flat_map(|event| event.action.digests()) {
            if sound.contains(&digest) || reader.queue.get(digest)?.is_some() {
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

fn compare_with_git(reader: &Reader, diagnosis: &mut Diagnosis) -> Result<()> {
    let repo = reader.repo()?;
    let history = repo.walk(repo.head()?, None)?;
    let accepted = reader.queue.proposals(&Filter::with_status(Status::Accepted))?;
    let absent = absent_from(reader, &history, &accepted)?;
    diagnosis
        .checked
        .push(format!("{} on this branch", count(accepted.len() - absent.len(), "accepted proposal")));
    diagnosis.notes.extend(absent.iter().map(|proposal| Remark {
        message: format!(
            "proposal {} ({}) was accepted, but is not on this branch",
            proposal.short_id(),
            proposal.asset
        ),
        hint: format!("Pull the branch that has it, or run `renga proposal reopen {}`.", proposal.short_id()),
    }));
    let mut unknown = 0;
    for id in history.proposals.keys() {
        unknown += usize::from(reader.queue.find(*id)?.is_none());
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
