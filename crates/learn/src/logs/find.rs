//! Finding the logs under some folders, and noticing which have changed.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use renga_core::error::{Error, IoContext, Result};
use renga_core::system::parallel;
use renga_core::{Agent, Environment, limits};

use super::{key_of, opencode_store};

#[derive(Clone, Debug)]
pub struct Log {
    pub path: PathBuf,
    pub form: Form,
    pub id: i64,
    /// Changes whenever its content does.
    pub stamp: i64,
    pub bytes: u64,
    /// In milliseconds.
    pub modified: i64,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Form {
    File,
    OpencodeFolder,
    OpencodeSession(String),
}

/// Where the agents keep their logs, whether or not they are installed.
pub(crate) fn usual_places(env: &Environment) -> Vec<PathBuf> {
    let (codex, data) = (Agent::Codex.home(env), env.data_home());
    let mut places = vec![
        Agent::Claude.home(env).join("projects"),
        codex.join("sessions"),
        codex.join("archived_sessions"),
        Agent::Copilot.home(env).join("session-state"),
        data.join("opencode/opencode.db"),
        data.join("opencode/storage"),
    ];
    let below = |dir: PathBuf, names: &'static [&str]| {
        opencode_store::files_in(&dir)
            .into_iter()
            .flat_map(move |entry| names.iter().map(move |name| entry.join(name)))
    };
    places.extend(below(Agent::Gemini.home(env).join("tmp"), &["chats"]));
    for settings in [env.config_home(), env.home.join("Library/Application Support")] {
        for user in ["Code/User", "Code - Insiders/User"].map(|edition| settings.join(edition)) {
            places.extend(below(
                user.join("workspaceStorage"),
                &["chatSessions", "GitHub.copilot-chat/transcripts"],
            ));
            places.push(user.join("globalStorage/emptyWindowChatSessions"));
        }
    }
    places.retain(|place| place.exists());
    places
}

/// The logs at `place`, and the errors of what could not be listed. A file named itself may have any ending.
pub fn logs_at(place: &Path) -> Result<(Vec<Log>, Vec<Error>)> {
    let place = place.canonicalize().cannot("read", place)?;
    let found =
        if place.is_dir() { in_folder(&place, 0) } else { in_file(place.clone(), fs::metadata(&place)) };
    let (logs, errors): (Vec<_>, Vec<_>) = found.into_iter().partition(Result::is_ok);
    Ok((logs.into_iter().flatten().collect(), errors.into_iter().filter_map(Result::err).collect()))
}

fn in_folder(dir: &Path, depth: usize) -> Vec<Result<Log>> {
    let entries: Vec<fs::DirEntry> = match fs::read_dir(dir).cannot("read", dir) {
        Ok(entries) => entries.flatten().collect(),
        Err(error) => return vec![Err(error)],
    };
    let has = |name: &str| entries.iter().any(|entry| entry.file_name() == name);
    if entries.len() < 32 && has("message") && has("part") {
        return opencode_store::files_in(&dir.join("message"))
            .into_iter()
            .map(|session| Ok(opencode_folder(session)))
            .collect();
    }
    let look = |entry: &fs::DirEntry| {
        let name = entry.file_name();
        let ends_in = |end: &str| name.as_bytes().to_ascii_lowercase().ends_with(end.as_bytes());
        let is_log = [".jsonl", ".ndjson", ".jsonl.zst", "opencode.db"].into_iter().any(ends_in)
            || (ends_in(".json") && !ends_in(".meta.json"));
        match entry.file_type() {
            Ok(kind)
                if kind.is_dir()
                    && depth < limits::PATH_DEPTH
                    && name != ".git"
                    && name != "node_modules" =>
            {
                in_folder(&entry.path(), depth + 1)
            }
            Ok(kind) if is_log && kind.is_symlink() => in_file(entry.path(), fs::metadata(entry.path())),
            Ok(_) if is_log && !is_also_a_chat_session(dir, &name) => in_file(entry.path(), entry.metadata()),
            _ => Vec::new(),
        }
    };
    let found = if depth == 0 { parallel::map_uneven(&entries, look) } else { parallel::map(&entries, look) };
    found.into_iter().flatten().collect()
}

/// Newer builds of VS Code write each chat twice.
fn is_also_a_chat_session(dir: &Path, name: &OsStr) -> bool {
    let twin = |workspace: &Path| workspace.join("chatSessions").join(name);
    let mut twins = dir.ancestors().skip(1).take(2).map(twin);
    dir.ends_with("transcripts") && twins.any(|twin| twin.exists() || twin.with_extension("json").exists())
}

fn in_file(path: PathBuf, metadata: std::io::Result<fs::Metadata>) -> Vec<Result<Log>> {
    let Some(metadata) = metadata.ok().filter(fs::Metadata::is_file) else {
        return Vec::new();
    };
    let whole = Log {
        id: key_of([path.as_os_str().as_bytes()]),
        stamp: stamp_of(&metadata),
        bytes: metadata.len(),
        modified: metadata.mtime().saturating_mul(1000),
        form: Form::File,
        path,
    };
    if whole.path.extension().is_none_or(|end| end != "db") {
        return vec![Ok(whole)];
    }
    let session = |(session, state): (String, String)| Log {
        id: key_of([whole.path.as_os_str().as_bytes(), session.as_bytes()]),
        stamp: key_of([state.as_bytes()]),
        bytes: 0,
        form: Form::OpencodeSession(session),
        ..whole.clone()
    };
    opencode_store::sessions(&whole.path)
        .map_or_else(|error| vec![Err(error)], |all| all.into_iter().map(session).map(Ok).collect())
}

/// A message's file is written again when its last part is.
fn opencode_folder(path: PathBuf) -> Log {
    let files: Vec<_> = opencode_store::files_in(&path).iter().flat_map(fs::metadata).collect();
    Log {
        id: key_of([path.as_os_str().as_bytes()]),
        stamp: files.iter().map(stamp_of).fold(0, i64::wrapping_add),
        bytes: 0,
        modified: files.iter().map(|file| file.mtime().saturating_mul(1000)).max().unwrap_or_default(),
        form: Form::OpencodeFolder,
        path,
    }
}

fn stamp_of(file: &fs::Metadata) -> i64 {
    let parts = [file.len() as i64, file.ino() as i64, file.ctime(), file.ctime_nsec()];
    parts.iter().fold(0, |stamp: i64, part| stamp.wrapping_mul(0x0100_0000_01B3).wrapping_add(*part))
}
