//! What waits in the user's other stashes.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use renga_core::clock::Time;
use renga_core::error::{Error, Result};
use renga_core::progress::Silent;
use renga_core::proposal::listing::pending_count;
use renga_core::proposal::lookup::is_id;
use renga_core::queue::{Filter, Queue};
use renga_core::stash::stamp::Stamper;
use renga_core::stash::{Stash, known};
use renga_core::text::one_line;
use renga_core::{Environment, Run};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Waiting {
    pub stash_dir: PathBuf,
    pub pending: usize,
    pub contested: usize,
    pub oldest_pending_at: Option<Time>,
    /// Why the stash cannot be read, if it cannot.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

/// A count, which holds while the files that it was read from stay as they are, and for that day.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Counted {
    waiting: Waiting,
    files: Vec<String>,
    stamp: Option<i64>,
    day: Time,
}

/// What waits in `stash`.
pub fn waiting_in(stash: &Stash, run: Run) -> Waiting {
    let empty = Waiting { stash_dir: stash.root().to_owned(), ..Waiting::default() };
    let count = || {
        let decider = crate::open(stash.clone(), run, &Silent)?;
        Ok(Waiting {
            pending: pending_count(&decider)?,
            contested: decider.queue.count(&Filter { contested: true, ..Filter::default() })?,
            oldest_pending_at: decider.queue.oldest_pending()?,
            ..empty.clone()
        })
    };
    count().unwrap_or_else(|error: Error| Waiting { error: Some(error.message), ..empty.clone() })
}

/// What waits in each remembered stash but `here`. Opening one takes longer than a whole `status`
/// may, so the counts are cached.
pub fn waiting_elsewhere(env: &Arc<Environment>, here: Option<&Stash>, run: Run) -> Result<Vec<Waiting>> {
    let others = known::others(env, here);
    if others.is_empty() {
        return Ok(Vec::new());
    }
    let (file, stamper) = (env.data_home().join("renga/waiting.json"), Stamper::new(Path::new("/"))?);
    let old: BTreeMap<PathBuf, Counted> =
        serde_json::from_slice(&fs::read(&file).unwrap_or_default()).unwrap_or_default();
    let (mut cache, day) = (old.clone(), renga_core::clock::start_of_day(env.now()?));
    let stamp_of = |files: &[String]| stamper.stamp_of_writes(files.iter().map(String::as_str));
    let mut all = Vec::new();
    for other in others {
        let fresh = cache.remove(&other.root).filter(|known| {
            known.day == day && known.stamp.is_some() && known.stamp == stamp_of(&known.files)
        });
        let counted = fresh.or_else(|| {
            let stash = other
                .open(env)
                .filter(|stash| here.is_none_or(|here| here.state_dir() != stash.state_dir()))?;
            let files = Vec::from_iter(
                Queue::files(&stash.state_dir())
                    .into_iter()
                    .chain([stash.policy_file()])
                    .map(|file| file.to_string_lossy().into_owned()),
            );
            Some(Counted { stamp: stamp_of(&files), waiting: waiting_in(&stash, run), files, day })
        });
        if let Some(counted) = counted {
            all.push(counted.waiting.clone());
            cache.insert(other.root, counted);
        }
    }
    if cache != old && run == Run::Real {
        // It is only a cache, and one that is cut short does not parse.
        let _ = fs::write(file, serde_json::to_vec(&cache).unwrap_or_default());
    }
    all.dedup();
    Ok(all)
}

/// The other stash that has the proposal `name`, if that is an id.
pub fn stash_with_proposal(
    env: &Arc<Environment>,
    here: Option<&Stash>,
    name: &str,
) -> Result<Option<Stash>> {
    let has_it = |stash: &Stash| {
        let queue = Queue::exists(&stash.state_dir()).then(|| Queue::open(&stash.state_dir()).ok()).flatten();
        queue.is_some_and(|queue| queue.with_id_prefix(name).is_ok_and(|found| !found.is_empty()))
    };
    if !is_id(name) {
        return Ok(None);
    }
    let mut holders =
        Vec::from_iter(known::others(env, here).iter().filter_map(|known| known.open(env)).filter(has_it));
    if holders.len() < 2 {
        return Ok(holders.pop());
    }
    let listed: String =
        holders.iter().map(|stash| format!("\n  {}", one_line(&stash.root().to_string_lossy()))).collect();
    Err(Error::usage(
        format!("{} stashes have a proposal `{name}`:{listed}", holders.len()),
        "Choose one with --stash DIR.",
    ))
}
