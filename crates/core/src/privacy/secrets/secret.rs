//! A match of the detector.

use std::ops::Range;

use super::value;
use crate::privacy::certainty::Certainty;

#[derive(Clone, Debug)]
pub struct Secret {
    pub range: Range<usize>,
    /// Such as "a password".
    pub what: &'static str,
    pub certainty: Certainty,
}

impl Secret {
    pub fn is_password(&self) -> bool {
        self.what == PASSWORD
    }

    /// False for a placeholder, and for a word that in code is a type or a variable.
    pub(crate) fn could_be_real(&self, text: &str) -> bool {
        let (before, value) = (&text[..self.range.start], &text[self.range.clone()]);
        let is_name = value.bytes().all(|byte| byte.is_ascii_alphabetic() || b"_.".contains(&byte));
        let is_in_code =
            text[self.range.end..].starts_with([',', ';', ')', ' ']) && before.ends_with([' ', '=']);
        let is_lone_word =
            value.bytes().all(|byte| byte.is_ascii_lowercase()) && !crate::privacy::words::is_common(value);
        let is_literal = before.ends_with(['"', '\'']) || (self.is_password() && is_lone_word && !is_in_code);
        let is_number = value.bytes().all(|byte| !byte.is_ascii_alphabetic())
            && (!self.is_password() || value.contains('.'));
        self.certainty == Certainty::Sure
            || (!value::is_stand_in(value) && !is_number && (!is_name || is_literal))
    }
}

pub const PASSWORD: &str = "a password";

pub const KEY: &str = "a key or token";
