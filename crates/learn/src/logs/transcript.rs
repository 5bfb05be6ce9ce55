//! What a reader reports to. The rules that hold for every agent are here: what is kept of each
//! message, and what counts as one use.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use sha1::{Digest, Sha1};

use renga_core::asset::marker;
use renga_core::privacy::secrets;
use renga_core::settings::Origin;
use renga_core::text;
use renga_core::uses::{Called, Report, Use};

use super::json::Json;
use super::readers::tools;
use super::{Conversation, Entry, LogFormat, Tool, Turn, key_of, time};
use crate::language_model::SIGNATURE;

const PROMPT_CHARS: usize = 1000;
const REPLY_CHARS: usize = 200;
const COMMAND_CHARS: usize = 1000;
const ERROR_CHARS: usize = 200;

/// Who picked a skill.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Chooser {
    Person,
    Agent,
}

/// What must be remembered to read on from the middle of a log.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    pub kind: Option<LogFormat>,
    pub session: String,
    pub project: String,
    pub is_automated: bool,
    pub line: u64,
    /// For a log whose records have no ids: its current turn, and how often each text has been in it.
    pub turn: String,
    pub repeats: BTreeMap<u32, u32>,
    /// A slash command that may prove to be a skill: the id of its record, and its name.
    pub typed: Option<(String, String)>,
    /// The skills used since the person last spoke.
    runs: BTreeMap<String, Run>,
    /// The key of the last native call of a skill.
    last_invoked: Option<i64>,
    is_rengas_own: bool,
}

/// One run of a skill may leave both a native call and a marker, so only the more numerous count.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Run {
    markers: usize,
    /// The key of each native call, and whether it was counted.
    calls: Vec<(i64, bool)>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Tally {
    pub files: usize,
    pub prompts: usize,
    pub replies: usize,
    pub tool_calls: usize,
}

/// What has been read since it was last stored.
#[derive(Debug, Default)]
pub struct Harvest {
    pub conversations: Vec<Conversation>,
    pub reports: Vec<Report>,
    pub tally: Tally,
    pub skipped_lines: usize,
    /// Something was left out, as another project's.
    pub is_elsewhere: bool,
}

pub struct Transcript<'a> {
    pub state: State,
    pub harvest: Harvest,
    /// The time of the record being read, as its log writes it.
    time: String,
    /// The time for a record that has none, in milliseconds.
    modified: i64,
    origin: Origin,
    is_in_scope: &'a (dyn Fn(&str) -> bool + Sync),
    is_wanted: bool,
}

impl<'a> Transcript<'a> {
    pub fn new(
        state: State,
        origin: Origin,
        modified: i64,
        is_in_scope: &'a (dyn Fn(&str) -> bool + Sync),
    ) -> Self {
        let is_wanted = is_in_scope(&state.project);
        Self {
            state,
            harvest: Harvest::default(),
            time: String::new(),
            modified,
            origin,
            is_in_scope,
            is_wanted,
        }
    }

    pub(crate) fn set_session(&mut self, session: &str) {
        if !matches!(session, "" | "null") && session != self.state.session {
            self.state.session = text::clip(session, 200).into_owned();
        }
    }

    pub(crate) fn set_project(&mut self, project: &str) {
        if !project.is_empty() && project != self.state.project {
            self.state.project = text::clip(project, 1000).into_owned();
            self.is_wanted = (self.is_in_scope)(project);
        }
    }

    /// A log of many conversations has come to another, of which nothing is known yet.
    pub(crate) fn begin_conversation(&mut self, session: &str) {
        self.state = State { kind: self.state.kind, line: self.state.line, ..State::default() };
        self.is_wanted = (self.is_in_scope)("");
        self.set_session(session);
    }

    pub fn set_time(&mut self, time: Json) {
        self.time.clear();
        self.time.push_str(time.word());
    }

    /// The person has spoken, in words or by a command.
    pub(crate) fn begin_turn(&mut self) {
        self.state.runs.clear();
    }

    pub fn prompt(&mut self, id: &str, said: &str) {
        self.state.is_rengas_own |= said.starts_with(SIGNATURE);
        if !said.trim().is_empty() {
            self.begin_turn();
            self.keep(id, "prompt", || Turn::Prompt(excerpt(said, PROMPT_CHARS)));
        }
    }

    /// The assistant's own words, the only place where a marker counts.
    pub fn reply(&mut self, id: &str, said: &str) {
        if said.trim().is_empty() {
            return;
        }
        self.keep(id, "reply", || Turn::Reply(excerpt(said, REPLY_CHARS)));
        for (occurrence, (name, time)) in marker::find(said).enumerate() {
            let run = self.state.runs.entry(marker::id_of(name)).or_default();
            run.markers += 1;
            if run.markers > run.calls.len() {
                self.count(id, &occurrence.to_string(), Called::named(name), Chooser::Agent, time);
            }
        }
    }

    /// The agent's own way of loading a skill. `name` may be the skill's folder.
    pub fn invoke(&mut self, id: &str, name: &str, chooser: Chooser) {
        let key = self.key(id, "skill");
        let run = self.state.runs.entry(marker::id_of(name)).or_default();
        if !name.is_empty() && run.calls.iter().all(|(known, _)| *known != key) {
            let is_counted = run.calls.len() >= run.markers;
            run.calls.push((key, is_counted));
            self.state.last_invoked = Some(key);
            if is_counted {
                let path = if name.contains('/') { self.whole_path(name) } else { String::new() };
                self.count(id, "skill", Called { path, ..Called::named(name) }, chooser, "");
            }
        }
    }

    /// The log gives the folder of the skill that was loaded last.
    pub(crate) fn locate(&mut self, folder: &str) {
        let folder =
            self.whole_path(folder.trim().trim_start_matches("file://").trim_end_matches("/SKILL.md"));
        self.harvest.reports.extend(self.state.last_invoked.take().map(|key| Report::Located(key, folder)));
    }

    fn whole_path(&self, folder: &str) -> String {
        let start = if folder.starts_with(['/', '~', '$']) { "" } else { &self.state.project };
        text::clip(&renga_core::asset::path::join(start, folder.trim_start_matches("./")), 1000).into_owned()
    }

    /// A sign of a skill that may come many times in one run of it.
    pub(crate) fn invoke_once(&mut self, id: &str, name: &str, chooser: Chooser) {
        if self.state.runs.get(&marker::id_of(name)).is_none_or(|run| run.calls.is_empty()) {
            self.invoke(id, name, chooser);
        }
    }

    /// Takes back the native calls in this turn that `is_void` picks, by skill and key.
    fn withdraw(&mut self, is_void: impl Fn(&str, i64) -> bool) {
        for (skill, run) in &mut self.state.runs {
            let void = run.calls.extract_if(.., |(key, _)| is_void(skill, *key));
            let counted = void.filter(|(_, is_counted)| *is_counted && run.markers == 0);
            self.harvest.reports.extend(counted.map(|(key, _)| Report::Void(key)));
        }
    }

    pub fn call(&mut self, id: &str, name: &str, arguments: Json) {
        if let Some(skill) = tools::skill_invoked(name, arguments) {
            self.invoke(id, &skill, Chooser::Agent);
        }
        let (tool, subject) = tools::describe(name, arguments);
        match tool {
            // Codex has no call for a skill: it reads the file. That is no use if it goes on to edit it.
            _ if self.state.kind != Some(LogFormat::Codex) => {}
            Tool::Shell => tools::skills_read(&subject).for_each(|skill| {
                self.invoke_once(
                    &format!("{id}/{}", renga_core::asset::path::split(skill).1),
                    skill,
                    Chooser::Agent,
                )
            }),
            Tool::Edit => self.withdraw(|skill, _| arguments.0.contains(&format!("/{skill}/SKILL.md"))),
            _ => {}
        }
        self.keep(id, "call", || Turn::Call(tool, excerpt(&subject, COMMAND_CHARS)));
    }

    /// `output` is read only if the call failed.
    pub fn result<T: AsRef<str>>(&mut self, id: &str, has_worked: bool, output: impl FnOnce() -> T) {
        if !has_worked {
            let key = self.key(id, "skill");
            self.withdraw(|_, call| call == key);
        }
        let call = self.key(id, "call");
        let error = || {
            let output = output();
            // Removed from the whole, since a private key's last line does not look like one.
            let output = if output.as_ref().contains("PRIVATE KEY") { "" } else { output.as_ref() };
            excerpt(output.trim_end().lines().last().unwrap_or_default(), ERROR_CHARS)
        };
        self.keep(id, "result", || {
            Turn::Result(call, has_worked, if has_worked { String::new() } else { error() })
        });
    }

    /// An id is unique among all of an agent's logs, where forks copy it. Elsewhere it is the session's.
    fn key(&self, id: &str, part: &str) -> i64 {
        let is_own =
            matches!(self.state.kind, Some(LogFormat::Gemini | LogFormat::Opencode | LogFormat::Plain));
        let session = if is_own || id.is_empty() || id.starts_with('#') { &self.state.session } else { "" };
        let line = if id.is_empty() { self.state.line } else { 0 }.to_le_bytes();
        key_of([session.as_bytes(), id.as_bytes(), part.as_bytes(), &line])
    }

    fn count(&mut self, id: &str, occurrence: &str, called: Called, chooser: Chooser, stated_time: &str) {
        if self.keep(id, occurrence, || Turn::Skill(called.to_string())) && self.origin != Origin::Community {
            // A model may not know the time, so the log's own comes first.
            let at = match &*self.time {
                "" | "null" => time::parse(stated_time).or(Some(self.modified)),
                written => time::parse(written),
            };
            let Some(at) = at else {
                self.harvest.skipped_lines += 1;
                return;
            };
            self.harvest.reports.push(Report::Used(Use {
                record: self.key(id, occurrence),
                key: hex::encode(Sha1::digest(format!("{}:{id}:{occurrence}", self.state.session))),
                called,
                is_typed: chooser == Chooser::Person,
                at,
                origin: self.origin,
            }));
        }
    }

    fn keep(&mut self, id: &str, part: &str, said: impl FnOnce() -> Turn) -> bool {
        self.harvest.is_elsewhere |= !self.is_wanted;
        let Some(agent) = self.state.kind.filter(|_| self.is_wanted && !self.state.is_rengas_own) else {
            return false;
        };
        let entry = Entry { key: self.key(id, part), line: self.state.line, said: said() };
        let Harvest { conversations, tally, .. } = &mut self.harvest;
        match entry.said {
            Turn::Prompt(_) => tally.prompts += 1,
            Turn::Reply(_) => tally.replies += 1,
            Turn::Call(..) => tally.tool_calls += 1,
            Turn::Result(..) | Turn::Skill(_) => {}
        }
        let State { session, project, is_automated, .. } = &self.state;
        match conversations.last_mut() {
            Some(last) if (&last.session, last.is_automated) == (session, *is_automated) => {
                last.entries.push(entry)
            }
            _ => conversations.push(Conversation {
                agent,
                session: session.clone(),
                origin: self.origin,
                project: project.clone(),
                is_automated: *is_automated,
                entries: vec![entry],
            }),
        }
        true
    }
}

/// The cut comes between words, and the secrets go after it, so that no half of one is left.
fn excerpt(text: &str, most: usize) -> String {
    let text = text.trim();
    let Some((limit, _)) = (text.len() > most).then(|| text.char_indices().nth(most)).flatten() else {
        return secrets::scrub(text);
    };
    let start = text[..limit].trim_end_matches(|c: char| c.is_ascii_graphic());
    secrets::scrub(start.split("-----BEGIN").next().unwrap_or(start)) + "…"
}
