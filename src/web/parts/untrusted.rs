//! Untrusted text, as a page may show it.

use renga_core::text::hidden;

/// Untrusted text, with what it hides drawn.
pub fn shown(text: impl std::fmt::Display) -> String {
    hidden::draw(&text.to_string()).into_owned()
}
