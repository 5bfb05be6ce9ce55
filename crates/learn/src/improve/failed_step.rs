//! What went wrong in a task after a skill was used.

use renga_core::queue::LogPointer;

use super::speech;
use super::steps::Step;
use super::tasks::Task;

#[derive(Clone, Copy)]
pub enum FailedStep<'a> {
    /// A step failed, and one much like it worked.
    Replaced {
        failed: &'a Step,
        worked: &'a Step,
    },
    /// A step failed, and worked once another had been run.
    Needed {
        failed: &'a Step,
        first: &'a Step,
    },
    Failed(&'a Step),
    Corrected(&'a str),
}

impl FailedStep<'_> {
    /// The same for the same failed_step on another day.
    pub fn features(&self) -> Vec<String> {
        match self {
            Self::Replaced { failed, worked } => {
                let new = worked.words.iter().filter(|word| !failed.words.contains(word));
                vec![format!("{} to {}", failed.head, new.cloned().collect::<Vec<_>>().join(" "))]
            }
            Self::Needed { failed, first } => vec![format!("{} after {}", failed.head, first.head)],
            Self::Failed(step) => vec![step.head.clone()],
            Self::Corrected(said) => speech::topic(said)
                .iter()
                .flat_map(|word| speech::stems(word))
                .collect::<std::collections::BTreeSet<_>>()
                .into_iter()
                .collect(),
        }
    }

    pub fn failed(&self) -> Option<&Step> {
        match self {
            Self::Replaced { failed, .. } | Self::Needed { failed, .. } | Self::Failed(failed) => {
                Some(failed)
            }
            Self::Corrected(_) => None,
        }
    }
}

/// What went wrong from the step `from` on.
pub(crate) fn failed_steps(task: &Task, from: usize) -> Vec<(LogPointer, FailedStep<'_>)> {
    let steps = &task.steps[from..];
    let judge = |at: usize| {
        let (failed, later) = (&steps[at], &steps[at + 1..]);
        let is_alike = |step: &Step| {
            step.head == failed.head
                || 2 * step.words.iter().filter(|word| failed.words.contains(word)).count()
                    >= failed.words.len().max(step.words.len())
        };
        let Some(place) = later.iter().position(|step| step.has_worked && is_alike(step)) else {
            return Some(FailedStep::Failed(failed));
        };
        let worked = &later[place];
        match later[..place].iter().rfind(|step| step.has_worked && !step.is_read_only) {
            // The agent mended its own work, which is no fault of the skill's.
            _ if worked.edits_before > failed.edits_before => None,
            _ if worked.words != failed.words => Some(FailedStep::Replaced { failed, worked })
                .filter(|_| !worked.is_suspect() && !worked.follows_fetch),
            first => first
                .filter(|first| !first.is_suspect() && !first.follows_fetch)
                .map(|first| FailedStep::Needed { failed, first }),
        }
    };
    let failures = (0..steps.len())
        .filter(|&at| !steps[at].has_worked)
        .filter_map(judge)
        .map(|failed_step| (task.pointer, failed_step));
    let corrections = task
        .corrections
        .iter()
        .filter(|(at, _)| *at >= from)
        .map(|(_, said)| (said.pointer, FailedStep::Corrected(&said.text)));
    failures.chain(corrections).collect()
}
