//! Reading one log, from where the last reading stopped, in bounded memory.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::Mutex;

use serde::{Deserialize, Serialize};

use renga_core::error::{IoContext, Result};
use renga_core::settings::Origin;
use renga_core::{limits, text};

use super::find::{Form, Log};
use super::json::Json;
use super::readers::{self, gemini, vscode};
use super::transcript::{State, Transcript};
use super::{LogFormat, opencode_store};

pub use super::transcript::Harvest;

/// What is read is handed over this often, so that an interrupted run keeps it.
const BYTES_PER_PART: u64 = 8 << 20;
/// A file that no reader knows by this line is not a log.
const MOST_UNKNOWN_LINES: u64 = 200;

/// How far a log has been read.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Cursor {
    /// Zero for a log that is read whole each time.
    pub offset: u64,
    /// Of the bytes at both ends of what was read, to tell a longer log from another one.
    check: u32,
    state: State,
}

impl Cursor {
    pub fn kind(&self) -> Option<LogFormat> {
        self.state.kind
    }
}

pub struct Part {
    pub harvest: Harvest,
    pub cursor: Cursor,
    /// It starts the log, and so replaces whatever was kept of it.
    pub is_first: bool,
    pub is_last: bool,
    pub bytes: u64,
}

pub struct Reading<'a> {
    pub log: &'a Log,
    pub origin: Origin,
    /// Whether a conversation in this folder is wanted.
    pub is_in_scope: &'a (dyn Fn(&str) -> bool + Sync),
    /// Returns false to stop the reading.
    pub deliver: &'a dyn Fn(Part) -> bool,
}

impl Reading<'_> {
    pub fn read_on_from(&self, cursor: Option<Cursor>) -> Result<()> {
        let path = &self.log.path;
        let mut log = self.transcript(None);
        match &self.log.form {
            Form::OpencodeFolder => opencode_store::read_from_folder(path, &mut log),
            Form::OpencodeSession(session) => opencode_store::read_from_database(path, session, &mut log)?,
            Form::File => match self.read_lines(cursor).cannot("read", path)? {
                Lines::Done => return Ok(()),
                Lines::NeedWhole => self.read_whole(&mut log)?,
            },
        }
        let cursor = Cursor { state: log.state, ..Cursor::default() };
        (self.deliver)(Part {
            harvest: log.harvest,
            cursor,
            is_first: true,
            is_last: true,
            bytes: self.log.bytes,
        });
        Ok(())
    }

    fn transcript(&self, state: Option<State>) -> Transcript<'_> {
        let (path, is_new) = (&self.log.path, state.is_none());
        let mut log =
            Transcript::new(state.unwrap_or_default(), self.origin, self.log.modified, self.is_in_scope);
        if is_new {
            log.set_session(&path.file_stem().unwrap_or_default().to_string_lossy());
            log.set_project(&vscode_workspace(path).unwrap_or_default());
        }
        log
    }

    fn read_lines(&self, cursor: Option<Cursor>) -> io::Result<Lines> {
        let mut file = File::open(&self.log.path)?;
        let is_packed = self.log.path.extension().is_some_and(|end| end == "zst");
        let cursor =
            cursor.filter(|cursor| cursor.offset > 0 && check(&file, cursor.offset) == Some(cursor.check));
        let start = file.seek(SeekFrom::Start(cursor.as_ref().map_or(0, |cursor| cursor.offset)))?;
        let mut log = self.transcript(cursor.map(|cursor| cursor.state));
        let source: Box<dyn Read> = match is_packed {
            true => Box::new(
                ruzstd::decoding::StreamingDecoder::new(BufReader::new(&file)).map_err(io::Error::other)?,
            ),
            false => Box::new(&file),
        };
        let mut reader = BufReader::with_capacity(128 << 10, source);
        let (mut offset, mut delivered, mut line) = (start, start, Vec::new());
        loop {
            let length = next_line(&mut reader, &mut line)?;
            let text = text::decode(&line);
            let record = Json(text.trim());
            // A last line that is not yet whole is read again next time.
            let is_last = length == 0
                || (length == line.len() && !line.ends_with(b"\n") && record.try_fields([]).is_none());
            if !is_last {
                log.state.kind = log.state.kind.or_else(|| readers::recognise(record));
                if matches!(log.state.kind, Some(LogFormat::Gemini | LogFormat::Vscode))
                    || (offset == 0 && record.0 == "{")
                {
                    return Ok(Lines::NeedWhole);
                }
                log.state.line += 1;
                offset += length as u64;
                let is_bad = length > line.len()
                    || (!record.0.is_empty() && readers::read_record(record, &mut log).is_none());
                log.harvest.skipped_lines += usize::from(is_bad);
            }
            let is_last = is_last || (log.state.kind.is_none() && log.state.line >= MOST_UNKNOWN_LINES);
            if is_last || offset - delivered >= BYTES_PER_PART {
                let resumable = if is_packed || log.state.kind.is_none() { 0 } else { offset };
                let part = Part {
                    harvest: std::mem::take(&mut log.harvest),
                    cursor: Cursor {
                        offset: resumable,
                        check: check(&file, resumable).unwrap_or_default(),
                        state: log.state.clone(),
                    },
                    is_first: delivered == 0,
                    is_last,
                    bytes: offset.min(self.log.bytes).saturating_sub(delivered),
                };
                delivered = offset;
                if !(self.deliver)(part) || is_last {
                    return Ok(Lines::Done);
                }
            }
        }
    }

    fn read_whole(&self, log: &mut Transcript) -> Result<()> {
        static ONE_LARGE_AT_A_TIME: Mutex<()> = Mutex::new(());
        let _turn = (self.log.bytes > BYTES_PER_PART).then(|| ONE_LARGE_AT_A_TIME.lock());
        let (bytes, _) = limits::read_file(&self.log.path, limits::LOG_DOCUMENT_BYTES)?;
        let text = text::decode(&bytes);
        let is_object = |record: &Json| record.try_fields([]).is_some();
        let document = Some(Json(text.trim())).filter(is_object);
        let lines = text
            .lines()
            .map(|line| Json(line.trim()))
            .filter(|line| document.is_none() && !line.0.is_empty());
        let records = document.into_iter().chain(lines.clone().filter(is_object));
        log.harvest.skipped_lines = lines.filter(|line| !is_object(line)).count();
        log.state.kind = records.clone().find_map(readers::recognise);
        match log.state.kind {
            Some(LogFormat::Gemini) => gemini::read(records, log),
            Some(LogFormat::Vscode) => vscode::read(records, log),
            _ => log.state.kind = None,
        }
        Ok(())
    }
}

enum Lines {
    Done,
    /// This kind of log cannot be understood line by line.
    NeedWhole,
}

/// Returns the line's length in the file. One over the limit is passed over, and leaves `line` empty.
fn next_line(reader: &mut impl BufRead, line: &mut Vec<u8>) -> io::Result<usize> {
    line.clear();
    let length = reader.take(limits::LOG_LINE_BYTES as u64).read_until(b'\n', line)?;
    if length < limits::LOG_LINE_BYTES || line.ends_with(b"\n") {
        return Ok(length);
    }
    line.clear();
    Ok(length + reader.skip_until(b'\n')?)
}

fn check(file: &File, offset: u64) -> Option<u32> {
    const SAMPLE: u64 = 4096;
    let length = offset.min(SAMPLE);
    let mut bytes = vec![0; 2 * length as usize];
    let (first, last) = bytes.split_at_mut(length as usize);
    file.read_exact_at(first, 0).and_then(|()| file.read_exact_at(last, offset - length)).ok()?;
    Some(crc32fast::hash(&bytes))
}

/// VS Code names a chat's project only in a file beside its folder.
fn vscode_workspace(log: &Path) -> Option<String> {
    let is_chats = |dir: &&Path| dir.ends_with("chatSessions") || dir.ends_with("GitHub.copilot-chat");
    let about =
        std::fs::read_to_string(log.ancestors().take(3).find(is_chats)?.with_file_name("workspace.json"))
            .ok()?;
    let address = Json(about.trim()).get("folder").text();
    Some(
        percent_encoding::percent_decode_str(address.strip_prefix("file://")?)
            .decode_utf8_lossy()
            .into_owned(),
    )
}
