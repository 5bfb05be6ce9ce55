//! How much a word looks like a secret, whatever stands around it.

use crate::text::is_in;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Look {
    /// A word or a name, as in any sentence.
    Plain,
    /// As people choose a simple password: `otter4821`.
    Simple,
    /// As they choose one under rules: `Harb0r!lamp`.
    Complex,
    /// As a program makes a key.
    Generated,
}

const LONGEST_PASSWORD: usize = 64;

/// Documentation writes these in place of a secret.
const STAND_INS: [&str; 20] = [
    "generate",
    "example",
    "your",
    "xxxx",
    "placeholder",
    "redacted",
    "changeme",
    "dummy",
    "sample",
    "replace",
    "password",
    "secret",
    "token",
    "test",
    "fake",
    "abcdefg",
    "abc123",
    "pass123",
    "12345",
    "...",
];

/// Names of standards, algorithms and types, which have digits as a password does.
const TERMS: &str = "aes argon base blake chacha crc curve cve ecdsa ed es fido float fp hkdf hmac hs http ieee int ip ipv \
    iso md nistp oauth p pbkdf pkcs poly ps python rfc rs rsa saml secp sha tls tlsv uint utf uuid uuidv v win x";

/// `None` for what stands for a value and is none: a variable, a path, a flag, an address.
pub fn look(word: &str) -> Option<Look> {
    if word.bytes().all(|byte| byte.is_ascii_lowercase()) {
        return Some(if is_unpronounceable(word) { Look::Simple } else { Look::Plain });
    }
    if is_generated(word) {
        return Some(Look::Generated);
    }
    if is_reference(word) {
        return None;
    }
    let has = |test: fn(&u8) -> bool| word.bytes().any(|byte| test(&byte));
    let has_digit = word.split(['-', '_', '.']).any(has_own_digits);
    let has_symbol =
        word.trim_end_matches(['!', '?', '*']).contains(is_symbol) || (has_digit && word.contains(is_symbol));
    let has_both_cases = has(u8::is_ascii_lowercase) && has(u8::is_ascii_uppercase);
    Some(match () {
        () if !(6..=LONGEST_PASSWORD).contains(&word.len())
            || word.bytes().filter(u8::is_ascii_alphabetic).count() < 2 =>
        {
            Look::Plain
        }
        () if has_digit && (has_symbol || has_both_cases) => Look::Complex,
        () if has_digit || (has_symbol && has_both_cases) => Look::Simple,
        () => Look::Plain,
    })
}

pub(crate) fn is_symbol(character: char) -> bool {
    matches!(character, '!' | '#'..='&' | '*' | '+' | '?' | '@' | '^' | '~')
}

pub(crate) fn is_stand_in(word: &str) -> bool {
    let lower = word.to_ascii_lowercase();
    // Such a word may turn up in a long key by chance, so it must make up much of the value.
    let covered: usize =
        STAND_INS.iter().map(|stand_in| lower.matches(stand_in).count() * stand_in.len()).sum();
    covered * 6 > word.len() || word.contains("...")
}

/// A hash, a commit or a UUID, which is more often an identifier than a key.
pub(crate) fn is_hex(word: &str) -> bool {
    word.trim_start_matches("0x").bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-')
}

/// Generated keys switch between capitals, small letters and digits far more often than words do.
pub(crate) fn is_generated(word: &str) -> bool {
    if word.len() < 16
        || word.contains("..")
        || (word.starts_with("0x") && word.len() != 66)
        || ["//", ".", "%"].iter().any(|start| word.starts_with(start))
    {
        return false;
    }
    // Base 64 has slashes too, but with them no dots or hyphens, and many capitals.
    let capitals = word.bytes().filter(u8::is_ascii_uppercase).count();
    if word.contains('/') && (word.contains(['.', '-', '_']) || capitals * 6 < word.len()) {
        return false;
    }
    let is_switch = |pair: &&[u8]| match (pair[0], pair[1]) {
        (b'a'..=b'z', b'A'..=b'Z') => true,
        (a, b) => {
            a.is_ascii_alphanumeric() && b.is_ascii_alphanumeric() && a.is_ascii_digit() != b.is_ascii_digit()
        }
    };
    let switches = word.as_bytes().windows(2).filter(is_switch).count();
    let distinct = word.bytes().fold(0u128, |seen, byte| seen | 1 << (byte & 127)).count_ones();
    let has_digit = word.bytes().any(|byte| byte.is_ascii_digit());
    let needed = (word.len() / 8).clamp(if has_digit { 3 } else { 4 }, 12);
    switches >= needed && distinct >= 8 && !is_made_of_words(word)
}

/// Whether most of it is in runs of letters that can be spoken, as in an identifier or a path.
fn is_made_of_words(word: &str) -> bool {
    let runs = word.as_bytes().chunk_by(|a, b| a.is_ascii_alphabetic() && b.is_ascii_lowercase());
    let is_word =
        |run: &&[u8]| run.len() >= 3 && run.iter().any(is_vowel) && !run.iter().all(u8::is_ascii_hexdigit);
    let words: Vec<&[u8]> = runs.filter(is_word).collect();
    let letters: usize = words.iter().map(|run| run.len()).sum();
    let vowels = words.iter().copied().flatten().filter(|letter| is_vowel(letter)).count();
    let separators = word.bytes().filter(|byte| b"-_./".contains(byte)).count();
    let has_no_gaps = letters * 10 >= (word.len() - separators) * 7;
    // In random text of both cases, a capital comes every other letter.
    let capitals = word.bytes().filter(u8::is_ascii_uppercase).count();
    let digits = word.bytes().filter(u8::is_ascii_digit).count();
    let is_camel_case = capitals > 0
        && digits < 2
        && capitals * 3 <= word.len()
        && vowels * 5 >= letters
        && letters * 2 >= word.len();
    is_camel_case
        || (has_no_gaps && vowels * 10 >= letters * 3)
        || (separators * 6 >= word.len() && !is_hex(word))
}

fn is_vowel(letter: &u8) -> bool {
    b"aeiouy".contains(&letter.to_ascii_lowercase())
}

fn is_unpronounceable(word: &str) -> bool {
    word.len() >= 14 && word.bytes().filter(is_vowel).count() * 4 <= word.len()
}

/// Whether a part of a name has digits other than those of a term such as `sha256`.
pub(crate) fn has_own_digits(part: &str) -> bool {
    let Some(first_digit) = part.find(|c: char| c.is_ascii_digit()) else {
        return false;
    };
    let stem = &part[..first_digit];
    let last_word = &stem[stem.rfind(|c: char| c.is_ascii_uppercase()).unwrap_or(0)..];
    let is_term = is_in(TERMS, &stem.to_ascii_lowercase())
        || (last_word.len() > 2 && is_in(TERMS, &last_word.to_ascii_lowercase()))
        || stem.ends_with("OAuth");
    let rest = part[first_digit..].trim_start_matches(|c: char| c.is_ascii_digit());
    !is_term || !rest.bytes().all(|byte| byte.is_ascii_alphabetic())
}

/// As in `Tr3asure`, which is how a password is spelt and a name is not.
pub(crate) fn has_digit_for_letter(word: &str) -> bool {
    let stands_in = |run: &[u8]| {
        run[0].is_ascii_alphabetic() && b"01345".contains(&run[1]) && run[2].is_ascii_lowercase()
    };
    word.split(['-', '_', '.']).any(|part| part.as_bytes().windows(3).any(stands_in) && has_own_digits(part))
}

fn is_reference(word: &str) -> bool {
    let is_name = |name: &str| name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
    let is_number = |part: &str| part.parse::<u16>().is_ok();
    let is_variable = word.strip_prefix(['$', '%', '@', '&', '!', '*']).is_some_and(|name| {
        let stem = name.trim_end_matches(['%', '$']).trim_end_matches(|c: char| c.is_ascii_digit());
        stem.split('.').all(is_name) && !stem.contains(|c: char| c.is_ascii_digit())
    });
    let is_anchor = word.strip_prefix('#').is_some_and(|name| is_name(name) && name.contains('-'));
    let is_notation = ["0x", "HEAD", "pass@"].iter().any(|start| word.starts_with(start))
        || word.matches('%').count() > 3
        || ["..", "?.", ".*"].iter().any(|operator| word.contains(operator))
        || word.ends_with("@sha256")
        || word.strip_suffix('%').is_some_and(|rest| rest.rsplit('-').next().is_some_and(is_number))
        || word
            .split_once(['*', '+'])
            .is_some_and(|(left, right)| is_number(left) || (is_number(right) && right.len() == 1));
    let is_constant = word.contains('_') && is_name(word) && !word.contains(|c: char| c.is_ascii_lowercase());
    // A file, a host, an address or a field ends in a dot and letters.
    let is_dotted = word.rsplit_once('.').is_some_and(|(start, end)| {
        let is_field = start.len() <= 3 && start.bytes().all(|byte| byte.is_ascii_lowercase());
        let is_second_word = end.starts_with(|c: char| c.is_ascii_uppercase())
            && !start.contains('.')
            && has_own_digits(start);
        is_field || (!is_second_word && end.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'_'))
    }) && !word.contains(|c| is_symbol(c) && c != '@');
    let is_versioned = word.split_once('@').is_some_and(|(_, version)| {
        version.strip_prefix(['v', '^']).is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
            || version.contains('.')
    });
    word.starts_with(['-', '~', '.'])
        || word.contains('/')
        || is_variable
        || is_anchor
        || is_notation
        || is_constant
        || is_dotted
        || is_versioned
}
