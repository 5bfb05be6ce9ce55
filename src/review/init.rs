//! Making a folder a stash.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::{Run, Workspace};
use crate::asset::{AssetType, path};
use crate::base::error::{Code, Error, IoContext, Result};
use crate::base::text::{self, LineIndex, secrets};
use crate::base::{limits, parallel};
use crate::config::{POLICY_FILE, Policy};
use crate::source::git::{Checkout, Repo, command};
use crate::source::write::{Writer, adopt};
use crate::source::{Stash, folder, scan};

/// The queue's note that this stash began here, and is not a clone of another.
pub const STARTED_HERE: &str = "started-here";

const EXCLUDE_FILE: &str = ".git/info/exclude";
const EXCLUDE_HEADER: &str = "# Written by `renga init`: only assets are tracked here.";
const AGENT_HOMES: [&str; 8] =
    [".claude", ".agents", ".codex", ".copilot", ".gemini", ".cursor", ".opencode", "opencode"];

/// What `init` is about to do.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Plan {
    pub stash_dir: PathBuf,
    /// The repository that already covers the folder. Without one, the stash gets its own.
    pub repository: Option<PathBuf>,
    pub assets: usize,
    /// What will be committed, from the stash's root.
    pub files: Vec<String>,
    pub left_out: Vec<LeftOut>,
}

#[derive(Debug, Serialize)]
pub struct LeftOut {
    pub path: String,
    pub reason: String,
}

pub fn plan(dir: &Path) -> Result<Plan> {
    let root = dir.canonicalize().or_else(|_| std::path::absolute(dir)).cannot("find", dir)?;
    if root.exists() && !root.is_dir() {
        return Err(Error::usage(
            format!("{} is not a folder", root.display()),
            "Name a folder, new or not.",
        ));
    }
    Policy::load(&root)?;
    let (mut files, mut left_out) = if root.exists() { asset_files(&root)? } else { Default::default() };
    files.push(POLICY_FILE.to_owned());
    let covering = covering_repository(&root)?;
    if let Some(stash) = &covering {
        let repo = Repo::open(stash)?;
        let checkout = Checkout::read(&repo)?;
        // What the repository has already is the user's to commit, changed or not.
        let is_new =
            |path: &str| checkout.trees.entry(&stash.in_repository(path)).is_ok_and(|entry| entry.is_none());
        left_out.retain(|file| is_new(&file.path));
        let mut new: Vec<(String, String)> = files
            .into_iter()
            .filter(|path| is_new(path))
            .map(|path| (stash.in_repository(&path), path))
            .collect();
        // What an earlier `init` left out, and is now in order, is taken.
        let rules = own_rules(&root).unwrap_or_default();
        let mut mended: Vec<_> =
            new.extract_if(.., |(_, path)| rules.lines().any(|rule| rule == exclusion(path))).collect();
        checkout.drop_ignored(&mut new, |(path, _)| path)?;
        new.append(&mut mended);
        files = new.into_iter().map(|(_, path)| path).collect();
    }
    let assets = if root.exists() { scan::main_files(&root)?.len() } else { 0 };
    Ok(Plan {
        repository: covering.map(|stash| stash.workdir().to_owned()),
        stash_dir: root,
        assets,
        files,
        left_out,
    })
}

/// A repository that ignores the folder does not cover it.
fn covering_repository(root: &Path) -> Result<Option<Stash>> {
    let Some(existing) = root.ancestors().find(|dir| dir.exists()) else {
        return Ok(None);
    };
    let Some(above) = Stash::in_repository_at(existing)? else {
        return Ok(None);
    };
    let rest = root.strip_prefix(existing).unwrap_or(root).to_string_lossy();
    let stash = if rest.is_empty() { above } else { above.sibling(&above.in_repository(&rest)) };
    let mut probes = vec![stash.in_repository(POLICY_FILE)];
    let repo = Repo::open(&stash)?;
    Checkout::read(&repo)?.drop_ignored(&mut probes, |path| path)?;
    Ok((!probes.is_empty() || stash.prefix().is_empty()).then_some(stash))
}

fn asset_files(root: &Path) -> Result<(Vec<String>, Vec<LeftOut>)> {
    let mut paths = BTreeSet::new();
    let mut left_out = Vec::new();
    for main in scan::main_files(root)? {
        // A link is committed as a link; what it leads to is not this stash's to take.
        if let Some(link) = path::folders(&main.path).find(|folder| root.join(folder).is_symlink()) {
            paths.insert(link.to_owned());
        } else if let Some(clone) =
            path::folders(&main.path).find(|folder| root.join(folder).join(".git").exists())
        {
            left_out
                .push(LeftOut { path: clone.to_owned(), reason: "it is a repository of its own".to_owned() });
        } else if main.path.starts_with("skills/") {
            let (dir, mut leaves) = (path::split(&main.path).0, Vec::new());
            folder::walk(&root.join(dir), dir, &mut leaves)?;
            paths.extend(leaves.into_iter().map(|leaf| leaf.path));
        } else {
            paths.insert(main.path);
        }
    }
    let paths = Vec::from_iter(paths);
    let mut files = Vec::new();
    for (reason, path) in parallel::map(&paths, |path| reason_to_leave_out(root, path)).into_iter().zip(paths)
    {
        match reason {
            Some(reason) => left_out.push(LeftOut { path, reason }),
            None => files.push(path),
        }
    }
    left_out.sort_by(|a, b| a.path.cmp(&b.path));
    left_out.dedup_by(|a, b| a.path == b.path);
    Ok((files, left_out))
}

fn reason_to_leave_out(root: &Path, path: &str) -> Option<String> {
    let (place, name) = (root.join(path), path::split(path).1);
    if path::is_env_file(path) {
        return Some("such files hold secrets".to_owned());
    }
    if name != ".gitattributes"
        && let Some(danger) = path::danger(path)
    {
        return Some(danger.to_owned());
    }
    match folder::read_if_file(&place) {
        Ok(None) => (!place.is_symlink()).then(|| "it is not a plain file".to_owned()),
        Err(error) if error.code == Code::LimitExceeded => {
            Some(format!("it is over {}", limits::size(limits::FILE_BYTES)))
        }
        Err(_) => Some("it cannot be read".to_owned()),
        Ok(Some(file)) => {
            let text = text::decode(&file.bytes);
            let secret = secrets::find(&text).into_iter().next()?;
            Some(format!(
                "secret: line {} looks like {}",
                LineIndex::new(&text).line_of(secret.range.start),
                secret.what
            ))
        }
    }
}

impl Plan {
    /// Returns the commit, unless there was nothing to commit.
    pub fn carry_out(&self) -> Result<Option<String>> {
        let root = &self.stash_dir;
        let (had_folder, had_git) = (root.exists(), root.join(".git").exists());
        let result = fs::create_dir_all(root).cannot("create", root).and_then(|()| self.commit());
        if result.as_ref().is_err_and(|error| error.code == Code::RepositoryNotReady) {
            // Leave things as they were found.
            if self.repository.is_none() && !had_git {
                let _ = fs::remove_dir_all(root.join(".git"));
            }
            if !had_folder {
                let _ = fs::remove_dir(root);
            }
        }
        result
    }

    fn commit(&self) -> Result<Option<String>> {
        let root = &self.stash_dir;
        if self.repository.is_none() {
            let is_set = command::run(root, &["config", "init.defaultBranch"]).is_ok();
            command::run(
                root,
                if is_set { &["init", "--quiet"] } else { &["init", "--quiet", "--initial-branch=main"] },
            )?;
            self.exclude_the_rest()?;
        } else if let Some(rules) = own_rules(root) {
            let taken: BTreeSet<String> = self.files.iter().map(|path| exclusion(path)).collect();
            let kept: String =
                rules.lines().filter(|rule| !taken.contains(*rule)).flat_map(|rule| [rule, "\n"]).collect();
            fs::write(root.join(EXCLUDE_FILE), kept).cannot("write", root.join(EXCLUDE_FILE))?;
        } else if root.join(".git").is_dir()
            && command::run(root, &["rev-parse", "--verify", "HEAD"]).is_err()
        {
            // Nothing has been committed here yet, so nobody has chosen what to track.
            self.exclude_the_rest()?;
        }
        let stash = Stash::in_repository_at(root)?.ok_or_else(|| {
            Error::new(
                Code::GitFailed,
                format!("cannot use the repository of {}", root.display()),
                "See whether `git status` works there.",
            )
        })?;
        let stash = if root.join(POLICY_FILE).exists() { Stash::open(root)? } else { stash };
        if !self.files.is_empty() {
            let repo = Repo::open(&stash)?;
            repo.ready_branch().and_then(|_| repo.signatures(Default::default()))?;
        }
        let workspace = Workspace::open(stash, Run::Real)?;
        if self.files.is_empty() {
            return Ok(None);
        }
        if self.files.iter().any(|path| path == POLICY_FILE) {
            workspace.queue.write(|| workspace.queue.set_note(STARTED_HERE, &true))?;
        }
        let lock = workspace.lock()?;
        let paths: Vec<String> = self.files.iter().map(|path| workspace.stash.in_repository(path)).collect();
        adopt(Writer::begin(&lock, workspace.repo()?, workspace.now)?, &workspace.queue, &paths)
    }

    /// An agent's home holds credentials and logs, now or later. The rules go where git keeps them
    /// for this repository alone, so that `git add -A` takes only assets.
    fn exclude_the_rest(&self) -> Result<()> {
        let root = &self.stash_dir;
        let is_ours =
            |name: &str| AssetType::of_folder(name).is_some() || [POLICY_FILE, ".git"].contains(&name);
        let is_agent_home = root.file_name().is_some_and(|name| AGENT_HOMES.iter().any(|home| name == *home));
        let mut rules = Vec::new();
        if is_agent_home || folder::entries(root)?.iter().any(|(name, _)| !is_ours(name)) {
            rules.extend(["/*".to_owned(), format!("!/{POLICY_FILE}")]);
            rules.extend(AssetType::ALL.map(|kind| format!("!/{}", kind.folder())));
        }
        rules.extend(path::LITTER.map(str::to_owned));
        rules.extend(self.left_out.iter().map(|file| exclusion(&file.path)));
        let earlier = fs::read_to_string(root.join(EXCLUDE_FILE)).unwrap_or_default();
        let (file, text) =
            (root.join(EXCLUDE_FILE), format!("{earlier}\n{EXCLUDE_HEADER}\n{}\n", rules.join("\n")));
        fs::create_dir_all(root.join(".git/info"))
            .and_then(|()| fs::write(&file, text))
            .cannot("write", &file)
    }
}

fn own_rules(root: &Path) -> Option<String> {
    fs::read_to_string(root.join(EXCLUDE_FILE)).ok().filter(|rules| rules.contains(EXCLUDE_HEADER))
}

/// The ignore rule for exactly this path.
fn exclusion(path: &str) -> String {
    let escape =
        |c: char| "\\*?[ ".contains(c).then_some('\\').into_iter().chain([if c == '\n' { '?' } else { c }]);
    format!("/{}", path.chars().flat_map(escape).collect::<String>())
}
