//! Checks on a proposal's metadata, as opposed to its files.

use crate::error::{Code, Error, Result};
use crate::limits;
use crate::privacy::secrets;
use crate::queue::Submission;
use crate::remedy::Remedy;
use crate::text::{hidden, one_line};
use crate::validate::Rule;

pub fn require_reason(allow: &[Rule], reason: Option<&str>) -> Result<()> {
    if allow.is_empty() || reason.is_some_and(|reason| !reason.trim().is_empty()) {
        return Ok(());
    }
    Err(Error::new(Code::MissingRequiredArgument, "overruling a finding needs a reason", Remedy::GiveReason))
}

/// Checks the confidence, the generator's name and the free-text fields of a submission.
pub fn check_fields(submission: &Submission) -> Result<()> {
    submission.confidence.map(check_confidence).transpose()?;
    let generator = &submission.generator;
    if generator.trim().is_empty() || generator.chars().count() > limits::GENERATOR_CHARS {
        let message = format!("a generator's name has from 1 to {} characters", limits::GENERATOR_CHARS);
        return Err(Error::usage(message, "Use a short name, such as reflect."));
    }
    if generator.contains(['\n', '\t']) || !hidden::find(generator).is_empty() {
        let message =
            format!("the generator `{}` has a line break or a hidden character", one_line(generator));
        return Err(Error::usage(message, "Use a short name, such as reflect."));
    }
    if submission.evidence.len() > limits::EVIDENCE_ITEMS {
        return Err(limits::exceeded("the evidence", format!("{} items", limits::EVIDENCE_ITEMS)));
    }
    let named = [
        ("generator", Some(generator.to_string())),
        ("reason", submission.reason.clone()),
        ("profile", submission.profile.clone()),
        ("run", submission.run.as_ref().map(ToString::to_string)),
    ];
    let mut fields =
        named.into_iter().chain(submission.evidence.iter().map(|item| ("evidence", Some(item.to_string()))));
    fields.try_for_each(|(name, text)| text.map_or(Ok(()), |text| check_note(name, &text)))
}

/// Refuses free text that is too long or holds a secret, since it is stored, committed and synced too.
pub fn check_note(name: &str, text: &str) -> Result<()> {
    if text.len() > limits::NOTE_BYTES {
        return Err(limits::exceeded(format!("the {name}"), limits::size(limits::NOTE_BYTES)));
    }
    secrets::find(text).first().map_or(Ok(()), |secret| {
        Err(Error::new(
            Code::InvalidProposal,
            format!("secret: the {name} holds what looks like {}", secret.what),
            "Leave it out.",
        ))
    })
}

pub fn check_confidence(confidence: f64) -> Result<f64> {
    if (0.0..=1.0).contains(&confidence) {
        return Ok(confidence);
    }
    Err(Error::usage(format!("{confidence} is not a confidence"), "Give a number from 0 to 1, such as 0.8."))
}
