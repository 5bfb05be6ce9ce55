//! A proposal's state, derived from the causal order of its events and never from their timestamps.

use std::collections::{HashMap, HashSet};

use uuid::Uuid;

use super::event::{Action, Event, Landing, Submission};
use super::proposal::Status;
use crate::clock::Time;

/// All the events of one proposal, each after those that it follows.
#[derive(Clone, Debug, Default)]
pub struct History(Vec<Event>);

/// The outcome that a decision asks for. Decisions that ask for the same outcome never contest.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Wish {
    Live,
    Out,
    Waiting,
}

impl Action {
    /// The status that this action leads to, or `None` if it leaves the status alone.
    pub fn status(&self) -> Option<Status> {
        match self {
            Self::Submitted(_) | Self::Reopened => Some(Status::Pending),
            Self::Accepted(_) => Some(Status::Accepted),
            Self::Reverted(_) => Some(Status::Reverted),
            Self::Rejected { .. } => Some(Status::Rejected),
            Self::Superseded { .. } | Self::AlreadyApplied => Some(Status::Superseded),
            Self::Expired => Some(Status::Expired),
            Self::Held { .. } | Self::Resumed | Self::Fetched | Self::Purged | Self::Erased => None,
        }
    }

    /// The outcome that this action asks for. `None` if it is not a decision, so any decision overrides it.
    fn wish(&self) -> Option<Wish> {
        match self {
            Self::Accepted(_) => Some(Wish::Live),
            Self::Reverted(_) | Self::Rejected { .. } | Self::Superseded { .. } => Some(Wish::Out),
            Self::Reopened => Some(Wish::Waiting),
            _ => None,
        }
    }
}

/// Each event's depth: the length of the longest path to it from the first. Events in a cycle are left out.
fn depths(events: &[Event]) -> HashMap<Uuid, usize> {
    let known: HashSet<Uuid> = events.iter().map(|event| event.id).collect();
    let (mut followers, mut unmet) = (HashMap::<Uuid, Vec<usize>>::new(), vec![0; events.len()]);
    for (place, event) in events.iter().enumerate() {
        for earlier in event.after.iter().filter(|id| known.contains(id)) {
            followers.entry(*earlier).or_default().push(place);
            unmet[place] += 1;
        }
    }
    let mut level: Vec<usize> = (0..events.len()).filter(|place| unmet[*place] == 0).collect();
    let mut depths = HashMap::new();
    for depth in 0..events.len() {
        for id in std::mem::take(&mut level).into_iter().map(|place| events[place].id) {
            depths.insert(id, depth);
            for follower in followers.remove(&id).unwrap_or_default() {
                unmet[follower] -= 1;
                level.extend((unmet[follower] == 0).then_some(follower));
            }
        }
    }
    depths
}

impl History {
    /// Sorts `events` causally. The order depends only on the set of events, so every clone shows the same.
    pub fn new(mut events: Vec<Event>) -> Self {
        let depths = depths(&events);
        events.sort_by_key(|event| {
            (depths.get(&event.id).copied(), event.action.status().is_some(), event.at, event.id)
        });
        Self(events)
    }

    pub fn events(&self) -> &[Event] {
        &self.0
    }

    pub fn submitted(&self) -> Option<(&Event, &Submission)> {
        self.0.iter().find_map(|event| match &event.action {
            Action::Submitted(submission) => Some((event, submission)),
            _ => None,
        })
    }

    pub fn has(&self, remark: &Action) -> bool {
        self.0.iter().any(|event| event.action == *remark)
    }

    fn steps(&self) -> impl DoubleEndedIterator<Item = &Event> + Clone {
        self.0.iter().filter(|event| event.action.status().is_some())
    }

    /// The status-changing events that no other one follows yet. The next event follows them all.
    pub fn heads(&self) -> Vec<&Event> {
        let followed: HashSet<&Uuid> = self.steps().flat_map(|event| &event.after).collect();
        self.steps().filter(|event| !followed.contains(&event.id)).collect()
    }

    /// The heads that decide the status. If two people made the same decision concurrently, an event
    /// that follows one of them supersedes both.
    fn standing(&self) -> Vec<&Event> {
        let heads = self.heads();
        let head_ids: HashSet<Uuid> = heads.iter().map(|head| head.id).collect();
        let followed = self.steps().filter(|event| !head_ids.contains(&event.id));
        let followed: HashSet<_> = followed.map(|event| (&event.after, event.action.status())).collect();
        let is_overtaken = |head: &Event| followed.contains(&(&head.after, head.action.status()));
        let standing: Vec<&Event> = heads.iter().copied().filter(|head| !is_overtaken(head)).collect();
        if standing.is_empty() { heads } else { standing }
    }

    /// Whether concurrent decisions disagree, and no later one has settled it.
    pub(crate) fn is_contested(&self) -> bool {
        let wishes: Vec<Wish> = self.standing().iter().filter_map(|event| event.action.wish()).collect();
        wishes.iter().any(|wish| *wish != wishes[0])
    }

    /// The event that gives the status.
    pub fn latest(&self) -> Option<&Event> {
        self.standing()
            .into_iter()
            .max_by_key(|event| (event.action.wish().is_some(), event.action.status(), event.id))
    }

    pub fn status(&self) -> Status {
        let decided = self.latest().filter(|_| !self.is_contested());
        decided.and_then(|event| event.action.status()).unwrap_or(Status::Pending)
    }

    /// The accepts that a revert would undo: more than one if several clones accepted.
    pub fn standing_accepts(&self) -> Vec<&Landing> {
        let accepts = self.standing().into_iter().filter(|event| matches!(event.action, Action::Accepted(_)));
        accepts.filter_map(|event| event.action.landing()).collect()
    }

    /// Why it has its status, or why auto-accept left it waiting.
    pub fn note(&self) -> Option<String> {
        let latest = self.latest().filter(|_| !self.is_contested())?;
        let is_hold =
            |event: &&Event| matches!(event.action, Action::Held { .. }) && event.after.contains(&latest.id);
        self.0.iter().rfind(is_hold).unwrap_or(latest).action.note()
    }

    pub fn last_accept(&self) -> Option<&Event> {
        self.0.iter().rfind(|event| matches!(event.action, Action::Accepted(_)))
    }

    /// The time of the last accept, if that was automatic.
    pub(crate) fn last_automatic_accept(&self) -> Option<Time> {
        let last = self.last_accept()?;
        last.action.landing().is_some_and(|landing| landing.automatic).then_some(last.at)
    }

    /// Whether an automatic accept was reverted, and nobody has resumed auto-accept for its generator.
    pub fn pauses_generator(&self) -> bool {
        let is_reverted = |accept: &Event| {
            self.0
                .iter()
                .any(|event| matches!(event.action, Action::Reverted(_)) && event.after.contains(&accept.id))
        };
        let mut automatic =
            self.0.iter().filter(|event| event.action.landing().is_some_and(|landing| landing.automatic));
        automatic.any(is_reverted) && !self.has(&Action::Resumed)
    }
}
