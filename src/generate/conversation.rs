//! What `ask` remembers so that a follow-up has its context. It stays in this clone, for a day.

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::ask::Recommendation;
use crate::base::clock::{self, Time};
use crate::base::error::{Error, Result};
use crate::base::text::one_line;
use crate::queue::short_id;
use crate::review::Workspace;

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

impl Workspace {
    pub fn conversation(&self, thread: Thread) -> Result<Conversation> {
        let mut recent = self.conversations()?;
        let (found, name) = match thread {
            Thread::New => {
                return Ok(Conversation { id: short_id(Uuid::new_v4()), at: self.now, turns: Vec::new() });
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

    pub(super) fn keep_turn(&self, mut conversation: Conversation, turn: Turn) -> Result<()> {
        conversation.turns.push(turn);
        conversation.turns.drain(..conversation.turns.len().saturating_sub(MOST_TURNS));
        self.queue.write(|| {
            let mut recent = self.conversations()?;
            recent.retain(|other| other.id != conversation.id);
            recent.push(Conversation { at: self.now, ..conversation });
            self.queue.set_note(NOTE, &&recent[recent.len().saturating_sub(MOST_CONVERSATIONS)..])
        })
    }

    fn conversations(&self) -> Result<Vec<Conversation>> {
        let mut all: Vec<Conversation> = self.queue.note(NOTE)?.unwrap_or_default();
        all.retain(|conversation| conversation.at > clock::days_before(self.now, 1));
        Ok(all)
    }
}
