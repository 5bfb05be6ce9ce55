//! Leaving passwords out of what is imported.

use renga_core::asset::{File, Files};
use renga_core::privacy::secrets::{self, STAND_IN, Secret};
use renga_core::text::LineIndex;
use renga_core::validate::{Finding, Level, Rule};

/// Replaces each password that is not already live with a placeholder, and returns a caution for each. A
/// guide is still useful without it, and the source file keeps it. Keys are left for the validator to refuse.
pub(crate) fn leave_out_passwords(files: &mut Files, live: &Files) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (path, file) in files {
        let (Some(text), known) = (file.text(), live.get(path).and_then(File::text).unwrap_or_default())
        else {
            continue;
        };
        let mut passwords = secrets::find(text);
        passwords.retain(|secret| secret.is_password() && !known.contains(&text[secret.range.clone()]));
        if passwords.is_empty() {
            continue;
        }
        let message = format!(
            "what looked like a password is now {STAND_IN}; --force --allow secret --reason TEXT keeps it"
        );
        let lines = LineIndex::new(text);
        let finding =
            |secret: &Secret| Finding::new(Rule::Secret, path, lines.line_of(secret.range.start), &message);
        findings.extend(passwords.iter().map(|secret| Finding { level: Level::Caution, ..finding(secret) }));
        *file = File::new(secrets::replace(text, &passwords).into_bytes(), file.executable);
    }
    findings
}
