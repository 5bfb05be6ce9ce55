//! Reading a line of shell far enough to tell what it runs. Nothing here runs it.

/// One command of a line, with the operator that follows it.
#[derive(Clone, Debug, PartialEq)]
pub struct Simple<'a> {
    pub text: &'a str,
    /// `&&`, `||`, `|`, `;`, `&`, a line break, or nothing at the end.
    pub then: &'a str,
    /// It has a redirection, a variable, a pattern or a group, so only a shell can run it.
    pub needs_shell: bool,
    pub writes_file: bool,
}

pub fn split(line: &str) -> Vec<Simple<'_>> {
    let bytes = line.as_bytes();
    let (mut commands, mut start, mut at, mut quote) = (Vec::new(), 0, 0, None);
    let (mut needs_shell, mut writes_file) = (false, false);
    while at <= bytes.len() {
        let (byte, rest) = (bytes.get(at).copied(), bytes.get(at..).unwrap_or_default());
        let is_word_start = at == start || bytes[at - 1].is_ascii_whitespace();
        let mut operator = None;
        match (byte, quote) {
            (None, _) => operator = Some(0),
            (Some(byte), Some(open)) if byte == open => quote = None,
            (Some(_), Some(b'\'')) => {}
            (Some(b'\\'), _) => at += usize::from(rest.len() > 1),
            (Some(b'$' | b'`'), _) => needs_shell = true,
            (Some(_), Some(_)) => {}
            (Some(open @ (b'\'' | b'"')), None) => quote = Some(open),
            (Some(b'>'), None) => {
                let target = line[at..].trim_start_matches(['>', ' ']);
                (needs_shell, writes_file) =
                    (true, writes_file || !(target.starts_with('&') || target.starts_with("/dev/")));
                at += usize::from(rest.starts_with(b">&"));
            }
            (Some(b'<' | b'*' | b'?' | b'(' | b')' | b'['), None) => needs_shell = true,
            (Some(b'~' | b'#'), None) if is_word_start => needs_shell = true,
            (Some(b'&'), None) if rest.starts_with(b"&>") => {}
            (Some(b'&' | b'|' | b';' | b'\n'), None) => {
                operator = Some(if matches!(rest, [b'&', b'&', ..] | [b'|', b'|', ..]) { 2 } else { 1 })
            }
            (Some(_), None) => {}
        }
        if let Some(length) = operator {
            let (text, then) = (line[start..at].trim(), &line[at..at + length]);
            commands.extend((!text.is_empty()).then_some(Simple { text, then, needs_shell, writes_file }));
            (start, needs_shell, writes_file) = (at + length, false, false);
        }
        at += operator.unwrap_or(1).max(1);
    }
    commands
}

/// A line's words, each with its quotes.
pub fn words_as_written(line: &str) -> Vec<&str> {
    let (mut quote, mut is_escaped) = (None, false);
    let is_gap = |character: char| {
        match (character, quote) {
            _ if std::mem::take(&mut is_escaped) => return false,
            ('\\', None | Some('"')) => is_escaped = true,
            ('"' | '\'', None) => quote = Some(character),
            (_, Some(open)) if open == character => quote = None,
            _ => {}
        }
        quote.is_none() && character.is_whitespace()
    };
    line.split(is_gap).filter(|word| !word.is_empty()).collect()
}

/// The words of a line that is one command, and means the same with no shell.
pub fn plain_words(line: &str) -> Option<Vec<String>> {
    let [Simple { text, then: "", needs_shell: false, .. }] = split(line)[..] else {
        return None;
    };
    shlex::split(text).filter(|words| words.first().is_some_and(|program| !program.contains('=')))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quoted_words_come_back_and_no_line_is_a_panic() {
        let mut random = fastrand::Rng::with_seed(3);
        let characters: Vec<char> = "a한 \n'\"\\$`&|;<>*#~(".chars().collect();
        for _ in 0..5000 {
            let word: String = (0..random.usize(..8)).filter_map(|_| random.choice(&characters)).collect();
            split(&word);
            assert_eq!(
                plain_words(&format!("x {}", crate::base::text::shell_word(&word))),
                Some(vec!["x".to_owned(), word])
            );
        }
    }
}
