//! Writes a change as a patch that `git apply` takes.

use std::fmt::Write as _;
use std::io::Write as _;
use std::time::Instant;

use gix::zlib::Compression;
use gix::zlib::stream::deflate;

use super::FileChange;
use super::diff::{LineDiff, sign};
use crate::asset::File;
use crate::error::{Error, Result};
use crate::limits;
use crate::text::hidden;

/// One file's patch, under its `path` in the repository. `blob_id` gives git's id of some bytes.
///
/// A patch must be exact, and safe to print on a terminal. So text with hidden characters is written in
/// git's binary form, after a comment that shows them escaped.
pub fn write(
    file: &FileChange,
    path: &str,
    deadline: Instant,
    blob_id: impl Fn(&[u8]) -> Result<String>,
) -> Result<String> {
    let (old_name, new_name) = (quote("a/", path), quote("b/", path));
    let header = format!("diff --git {old_name} {new_name}\n{}", mode_lines(file));
    let comment = match LineDiff::of(file, deadline).map(|diff| hunks(&diff)) {
        Some(text) if text.is_empty() => return Ok(header),
        Some(text) if is_plain(&text) => {
            let label = |side: &Option<File>, name: String| match side {
                None => "/dev/null".to_owned(),
                Some(_) if name.contains(' ') => name + "\t",
                Some(_) => name,
            };
            let (old, new) = (label(&file.before, old_name), label(&file.after, new_name));
            return Ok(format!("{header}--- {old}\n+++ {new}\n{text}"));
        }
        Some(text) => format!("{path} has hidden characters, drawn here:\n{}", hidden::draw(&text)),
        None => format!("{path}: {}", describe_binary(file)),
    };
    let id = |side: &Option<File>| match side {
        Some(file) => blob_id(&file.bytes),
        None => Ok("0".repeat(blob_id(b"")?.len())),
    };
    let comment: String = comment.lines().flat_map(|line| ["# ", line, "\n"]).collect();
    Ok(format!(
        "{comment}{header}index {}..{}\nGIT binary patch\n{}{}",
        id(&file.before)?,
        id(&file.after)?,
        literal(&file.after)?,
        literal(&file.before)?,
    ))
}

/// Describes both sides of a binary file by size and hash.
pub fn describe_binary(file: &FileChange) -> String {
    let side = |side: &Option<File>| match side {
        Some(file) => format!("{}, sha256 {:.12}", limits::size(file.bytes.len()), file.digest().to_string()),
        None => "nothing".to_owned(),
    };
    format!("binary, {} -> {}", side(&file.before), side(&file.after))
}

/// Whether `hunks` has no hidden characters. Byte-order marks are allowed, since a diff puts the first
/// line's after a sign.
fn is_plain(hunks: &str) -> bool {
    hidden::find(hunks).iter().all(|found| found.character == '\u{FEFF}')
}

fn mode_lines(file: &FileChange) -> String {
    let mode = |file: &File| if file.executable { "100755" } else { "100644" };
    match (file.before.as_ref().map(mode), file.after.as_ref().map(mode)) {
        (None, Some(new)) => format!("new file mode {new}\n"),
        (Some(old), None) => format!("deleted file mode {old}\n"),
        (Some(old), Some(new)) if old != new => format!("old mode {old}\nnew mode {new}\n"),
        _ => String::new(),
    }
}

fn hunks(diff: &LineDiff) -> String {
    let mut text = String::new();
    for hunk in diff.hunks() {
        let _ = writeln!(text, "{}", hunk.header());
        for (side, line) in hunk.lines {
            let unended = if line.ends_with('\n') { "" } else { "\n\\ No newline at end of file\n" };
            text.extend([sign(side), line, unended]);
        }
    }
    text
}

fn quote(prefix: &str, path: &str) -> String {
    if !path.contains(['"', '\\']) {
        return format!("{prefix}{path}");
    }
    format!("\"{prefix}{}\"", path.replace('\\', "\\\\").replace('"', "\\\""))
}

/// Git's binary hunk: zlib, then base 85 in lines of at most 52 bytes, each led by its length.
fn literal(side: &Option<File>) -> Result<String> {
    let bytes = side.as_ref().map_or(&[][..], |file| &file.bytes);
    let mut packer = deflate::Write::new(Vec::new(), Compression::BEST_SPEED);
    packer.write_all(bytes).and_then(|()| packer.flush()).map_err(Error::bug)?;
    let mut text = format!("literal {}\n", bytes.len());
    for chunk in packer.into_inner().chunks(52) {
        let length = chunk.len() as u8;
        let mut padded = chunk.to_vec();
        padded.resize(chunk.len().next_multiple_of(4), 0);
        let lead = char::from(if length <= 26 { b'A' + length - 1 } else { b'a' + length - 27 });
        let _ = writeln!(text, "{lead}{}", base85::encode(&padded));
    }
    Ok(text + "\n")
}
