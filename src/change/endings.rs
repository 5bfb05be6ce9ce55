//! The one adjustment that renga makes, at submit: line endings follow the file being replaced.

use crate::asset::File;

/// `new` with the line endings of `replaced`, unless they are the only change.
pub fn follow(replaced: &File, new: File) -> File {
    match (replaced.text(), new.text()) {
        (Some(old), Some(text)) if old.contains('\r') || text.contains('\r') => {
            if to_lf(old) == to_lf(text) {
                new
            } else {
                copy(replaced, new)
            }
        }
        _ => new,
    }
}

/// `file` with the line endings of `model`. A model with mixed endings, or none, sets no style.
pub fn copy(model: &File, file: File) -> File {
    let (Some(model), Some(text)) = (model.text(), file.text()) else {
        return file;
    };
    let converted = match (model.matches('\n').count(), model.matches("\r\n").count()) {
        (1.., 0) => to_lf(text),
        (all @ 1.., crlf) if all == crlf => to_lf(text).replace('\n', "\r\n"),
        _ => return file,
    };
    File::new(converted.into_bytes(), file.executable)
}

pub fn to_lf(text: &str) -> String {
    text.replace("\r\n", "\n")
}
