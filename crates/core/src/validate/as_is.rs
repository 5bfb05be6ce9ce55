//! Validating the two things that are committed without a proposal: the files that `init` finds, and
//! the policy. They are the user's own, so only what must never be committed is refused.

use crate::asset::{Digest, File, path};
use crate::error::{Code, Error, Result};
use crate::privacy::secrets;
use crate::settings::{POLICY_FILE, Policy};
use crate::text::{self, LineIndex};

/// A file that may be committed as it is. Only [`Adoptable::check`] makes one.
#[derive(Debug)]
pub struct Adoptable {
    path: String,
    digest: Option<Digest>,
}

impl Adoptable {
    /// Checks a file, and gives the reason to leave it out as the error. `path` is from the stash's
    /// root. `file` is `None` for a link.
    pub fn check(path: &str, file: Option<&File>) -> Result<Self, String> {
        if path::is_env_file(path) {
            return Err("such files hold secrets".to_owned());
        }
        if let Some(danger) = path::danger(path).filter(|_| path::split(path).1 != ".gitattributes") {
            return Err(danger.to_owned());
        }
        let text = text::decode(file.map_or(&[], |file| &file.bytes));
        match secrets::find(&text).first() {
            Some(secret) => Err(format!(
                "secret: line {} looks like {}",
                LineIndex::new(&text).line_of(secret.range.start),
                secret.what
            )),
            None => Ok(Self { path: path.to_owned(), digest: file.map(File::digest) }),
        }
    }

    pub fn path(&self) -> &str {
        &self.path
    }

    /// Whether `file` is what was checked.
    pub fn is(&self, file: Option<&File>) -> bool {
        self.digest == file.map(File::digest)
    }
}

/// The text of a policy that parses and has no secret.
#[derive(Debug)]
pub struct ValidPolicy(File);

impl ValidPolicy {
    pub fn check(text: &str) -> Result<Self> {
        Policy::parse(text.as_bytes(), POLICY_FILE)?;
        let file = File::new(text.as_bytes(), false);
        let refused =
            |reason| Error::new(Code::InvalidConfigFile, format!("{POLICY_FILE}: {reason}"), "Take it out.");
        Adoptable::check(POLICY_FILE, Some(&file)).map(|_| Self(file)).map_err(refused)
    }

    pub fn file(&self) -> &File {
        &self.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_adoptable_only_as_it_was_checked() {
        let [checked, edited] = ["a", "b"].map(|text| File::new(text.as_bytes(), false));
        let adoptable = Adoptable::check("lessons/a.md", Some(&checked)).unwrap();
        assert!(adoptable.is(Some(&checked)));
        assert!(!adoptable.is(Some(&edited)));
    }

    #[test]
    fn a_policy_with_a_secret_or_an_unknown_key_is_refused() {
        assert!(ValidPolicy::check("[check]\nmaxPending = 3\n").is_ok());
        assert!(ValidPolicy::check("[check]\nmaxPendng = 3\n").is_err());
        assert!(ValidPolicy::check("# password = Harb0r!lamp\n").is_err());
    }
}
