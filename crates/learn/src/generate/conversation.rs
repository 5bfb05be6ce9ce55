//! What `ask` remembers so that a follow-up has its context. It stays in this clone, for a day.

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use renga_core::Reader;
use renga_core::asset::AssetRef;
use renga_core::clock::{self, Time};
use renga_core::error::{Error, Result};
use renga_core::queue::short_id;
use renga_core::text::one_line;
use renga_search::Hit;

const NOTE: &str = "conversations";
const MOST_CONVERSATIONS: usize = 20;
const MOST_TURNS: usize = 6;

/// Which conversation a request belongs to.
#[derive(Clone, Copy)]
pub enum Thread<'a> {
    New,
    Latest,
    Named(&'a str),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Conversation {
    pub id: String,
    at: Time,
    pub turns: Vec<Turn>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Turn {
    pub request: String,
    pub recommended: Vec<Recommendation>,
    /// The proposal that it made.
    pub drafted: Option<Uuid>,
}

pub fn load_conversation(reader: &Reader, thread: Thread) -> Result<Conversation> {
    let mut recent = conversations(reader)?;
    let (found, name) = match thread {
        Thread::New => {
            return Ok(Conversation { id: short_id(Uuid::new_v4()), at: reader.now, turns: Vec::new() });
        }
        Thread::Latest => (recent.pop(), String::new()),
        Thread::Named(id) => {
            (recent.into_iter().find(|known| known.id == id), format!(" `{}`", one_line(id)))
        }
    };
    found.ok_or_else(|| {
        Error::usage(
            format!("there is no conversation{name} to continue"),
            "One is kept for a day. Ask afresh.",
        )
    })
}

pub(crate) fn keep_turn(reader: &Reader, mut conversation: Conversation, turn: Turn) -> Result<()> {
    conversation.turns.push(turn);
    conversation.turns.drain(..conversation.turns.len().saturating_sub(MOST_TURNS));
    reader.queue.write(|| {
        let mut recent = conversations(reader)?;
        recent.retain(|other| other.id != conversation.id);
        recent.push(Conversation { at: reader.now, ..conversation });
        reader.queue.set_note(NOTE, &&recent[recent.len().saturating_sub(MOST_CONVERSATIONS)..])
    })
}

fn conversations(reader: &Reader) -> Result<Vec<Conversation>> {
    let mut all: Vec<Conversation> = reader.queue.note(NOTE)?.unwrap_or_default();
    all.retain(|conversation| conversation.at > clock::days_before(reader.now, 1));
    Ok(all)
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Recommendation {
    #[serde(rename = "ref")]
    pub asset: AssetRef,
    pub description: String,
    pub reason: String,
    #[serde(default, rename = "inCatalogue", skip_serializing_if = "std::ops::Not::not")]
    pub in_catalogue: bool,
}

impl Recommendation {
    pub(crate) fn of(hit: &Hit, reason: String) -> Self {
        Self {
            asset: hit.asset.clone(),
            description: hit.description.clone(),
            reason,
            in_catalogue: hit.in_catalogue,
        }
    }
}
