//! How to fix an error, as data, so that each front end can word it in its own terms.

use std::fmt;

use serde::{Serialize, Serializer};

/// What the user can do about an error. The variants about a proposal hold its short id.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Remedy {
    /// Text that suits any front end.
    Advice(String),
    GiveReason,
    /// Fix the findings, or have a person overrule these rules.
    MendOrOverrule(Vec<&'static str>),
    MendWhatTheHookNames,
    SearchAssets,
    ListProposals,
    Decide(String),
    Inspect(String),
    /// What it would change is no longer what was shown.
    LookAgain(String),
    AcceptAlone(String),
    Resolve(String),
    Reject(String),
    Revert(String),
    RevertOrKeep(String),
    Reopen(String),
}

impl<T: AsRef<str>> From<T> for Remedy {
    fn from(advice: T) -> Self {
        Self::Advice(crate::privacy::secrets::redact(advice.as_ref()))
    }
}

/// The wording for the command line, which is also used for `hint` in JSON.
impl fmt::Display for Remedy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Advice(advice) => f.write_str(advice),
            Self::GiveReason => {
                f.write_str("Add --reason TEXT. It goes on the record, where the generator can read it.")
            }
            Self::MendOrOverrule(rules) => write!(
                f,
                "Fix the content. If a finding is wrong, a person can overrule it with `--allow {} --reason TEXT`.",
                rules.join(" --allow ")
            ),
            Self::MendWhatTheHookNames => f.write_str(
                "Nothing was committed. Put right what the hook names, or skip the hooks with --no-verify.",
            ),
            Self::SearchAssets => f.write_str("Find what is there with `renga search`."),
            Self::ListProposals => f.write_str("List them with `renga proposal list --status all`."),
            Self::Decide(id) => {
                write!(f, "Decide it with `renga proposal accept {id}` or `renga proposal reject {id}`.")
            }
            Self::Inspect(id) => write!(f, "See what became of it with `renga proposal show {id}`."),
            Self::LookAgain(id) => write!(f, "Look again with `renga proposal diff {id}`."),
            Self::AcceptAlone(id) => {
                write!(f, "Look at it with `renga proposal show {id}`, and accept it by its id.")
            }
            Self::Resolve(id) => write!(f, "Resolve it with `renga proposal edit {id}`, or reject it."),
            Self::Reject(id) => {
                write!(f, "If it is not wanted, run `renga proposal reject {id} --reason TEXT`.")
            }
            Self::Revert(id) => write!(f, "To undo it, run `renga proposal revert {id}`."),
            Self::RevertOrKeep(id) => {
                write!(
                    f,
                    "Take it out with `renga proposal revert {id}`, or keep it with `renga proposal accept {id}`."
                )
            }
            Self::Reopen(id) => write!(f, "Bring it back with `renga proposal reopen {id}`."),
        }
    }
}

impl Serialize for Remedy {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
