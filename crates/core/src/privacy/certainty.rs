//! How sure the detector is, which decides what is done about a match.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Certainty {
    /// Worth a question before it is published.
    Possible,
    /// Left out of what is kept of a log.
    Likely,
    /// Enough to refuse a proposal for.
    Sure,
}
