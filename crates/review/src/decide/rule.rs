//! Whether a profile's rule allows a proposal to land by itself.

use gix::ObjectId;

use renga_core::Reader;
use renga_core::error::Result;
use renga_core::git::Trees;
use renga_core::layout::conventions::is_instruction_file;
use renga_core::queue::{Channel, Submission};
use renga_core::settings::{POLICY_FILE, Policy, Profile, Trusted, matches_any};
use renga_core::text::one_line;

/// The reason why `policy` does not auto-accept a submission, or `None` if it does.
pub fn objection(policy: &Policy, submission: &Submission) -> Option<String> {
    let Some(name) = &submission.profile else {
        return Some("it was made under no profile".to_owned());
    };
    let profile = policy.improve.profiles.get(name);
    let name = one_line(name);
    let Some((profile, threshold)) = profile.and_then(|profile| Some((profile, profile.auto_accept?))) else {
        return Some(format!("the committed {POLICY_FILE} sets no autoAccept for the profile {name}"));
    };
    let source = match submission.channel {
        Channel::Improve => Some(Trusted::Improve),
        Channel::Cli => Some(Trusted::Cli),
        Channel::Mcp => Some(Trusted::Mcp),
        Channel::Hub => Some(Trusted::Hub),
        Channel::Edit | Channel::Capture | Channel::Direct | Channel::Akm => None,
    };
    let asset = &submission.asset;
    match submission.confidence {
        _ if !source.is_some_and(|source| profile.accept_from.contains(&source)) => {
            Some(format!("acceptFrom of the profile {name} does not include {}", submission.channel))
        }
        _ if !matches_any(&profile.refs, asset) => {
            Some(format!("{asset} is outside the refs of the profile {name}"))
        }
        _ if let Some(file) = unnamed_instructions(submission, profile) => Some(format!(
            "{} is an instruction file, and the refs of the profile {name} do not name it",
            one_line(file)
        )),
        _ if matches_any(&policy.improve.always_review, asset) => {
            Some(format!("{asset} always needs a person (alwaysReview)"))
        }
        _ if submission.is_from_community_logs() => {
            Some("some of its evidence is from community logs".to_owned())
        }
        None => Some("it has no confidence".to_owned()),
        Some(confidence) if confidence < threshold => {
            Some(format!("its confidence {confidence} is below autoAccept {threshold}"))
        }
        Some(_) => None,
    }
}

/// An instruction file that `submission` changes, unless the profile names its asset with no wildcard.
fn unnamed_instructions<'a>(submission: &'a Submission, profile: &Profile) -> Option<&'a str> {
    let asset = &submission.asset;
    let mut files = submission.files.iter().map(|file| file.path.as_str());
    let file = files.find(|file| asset.is_instruction() || is_instruction_file(file));
    file.filter(|_| !profile.refs.iter().any(|named| named == asset.as_str()))
}

/// The policy as a commit has it.
pub(crate) fn policy_at(reader: &Reader, commit: Option<ObjectId>) -> Result<Policy> {
    let bytes = Trees::of(reader.repo()?, commit)?.read(&reader.stash.in_repository(POLICY_FILE))?;
    Policy::parse(&bytes.unwrap_or_default(), &format!("the committed {POLICY_FILE}"))
}
