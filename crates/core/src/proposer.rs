//! The handle that adds proposals to the queue.

use std::ops::{Deref, DerefMut};

use uuid::Uuid;

use crate::error::Result;
use crate::queue::{Action, Event, History, Recorder, Submission};
use crate::reader::Reader;

/// A [`Reader`] that can also add proposals. It records no other kind of event, so code that holds one
/// cannot decide a proposal.
pub struct Proposer {
    reader: Reader,
    recorder: Recorder,
}

impl Proposer {
    pub fn new(reader: Reader, recorder: Recorder) -> Self {
        Self { reader, recorder }
    }

    pub fn into_reader(self) -> Reader {
        self.reader
    }

    /// A new event that follows whatever `history` has. It is not stored.
    pub fn event(&self, proposal: Uuid, history: &History, action: Action) -> Event {
        let is_by_person = !matches!(action, Action::Expired | Action::Held { .. } | Action::Fetched);
        Event {
            id: Uuid::new_v4(),
            proposal,
            after: history.heads().iter().map(|event| event.id).collect(),
            at: self.now,
            by: is_by_person.then(|| self.repo().ok()?.user_name()).flatten(),
            action,
        }
    }

    /// Stores a submission that has been validated. Call this inside a write to the queue.
    pub(crate) fn add_proposal(&self, submission: Submission) -> Result<Uuid> {
        let id = Uuid::new_v4();
        self.recorder.append(&self.event(id, &History::default(), Action::Submitted(submission))).map(|_| id)
    }
}

impl Deref for Proposer {
    type Target = Reader;

    fn deref(&self) -> &Reader {
        &self.reader
    }
}

impl DerefMut for Proposer {
    fn deref_mut(&mut self) -> &mut Reader {
        &mut self.reader
    }
}
