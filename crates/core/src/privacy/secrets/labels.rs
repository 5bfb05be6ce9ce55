//! The words that say that a secret is near, in many languages.

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};

use crate::text::is_in;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Label {
    /// Signing in or connecting, which takes a password without naming it.
    Login,
    /// A key, of which many are no secret.
    Key,
    Token,
    Password,
}

/// Commas part the entries. One that starts with `^` must start a word, or a part of a name.
const LABELS: [(Label, &str); 4] = [
    (
        Label::Password,
        "password,passwd,passphrase,pass phrase,passcode,pass,pwd,pw,^psk,identified by,\
         비밀번호,비번,패스워드,암호,パスワード,パス,暗証番号,合言葉,密码,密碼,口令,contraseña,contrasena,^clave,^senha,\
         mot de passe,^mdp,passwort,kennwort,wachtwoord,hasło,^haslo,^heslo,lösenord,salasana,adgangskode,jelszó,\
         пароль,Пароль,şifre,Şifre,^parola,kata sandi,mật khẩu,κωδικός,Κωδικός,كلمة المرور,كلمة السر,رمز عبور,סיסמ,\
         पासवर्ड,รหัสผ่าน",
    ),
    (
        Label::Token,
        "token,secret,^bearer,^authorization,credential,^creds,cookie,sessid,^tok,private-key,private_key,private key,privatekey,^sid,^sig,^signature,^hmac,^salt,\
         ^totp,^dsn,^pat,apikey,api key,api_key,api-key,토큰,시크릿,인증키,トークン,シークレット,令牌,密钥,秘钥,密鑰,凭证,\
         токен,Токен,^jeton,geheim,secreto,segredo",
    ),
    (
        Label::Key,
        "key,^license,^licence,^encrypt,^decrypt,^hook,webhook,키,キー,鍵,ключ,Ключ,schlüssel,^clé,^chave,^llave",
    ),
    (
        Label::Login,
        "login,^session,^log in,logon,signin,^sign in,^auth,^authenticate,^connect,^connection,^bind,^user,^username,^kinit,^sudo,\
         ^send,^unlock,^community,adduser,useradd,securestring,로그인,계정,ログイン,登录,账号",
    ),
];

/// After a label these name a fact about the secret, and before `key` one that is no secret.
const FACTS: &str = "id ids name type url uri file path dir env length size count limit hash ref arn prefix header field \
    policy expiry ttl usage address endpoint algorithm";
const OPEN_KEYS: [&str; 13] = [
    "row",
    "public",
    "pub",
    "publishable",
    "cache",
    "idempotency",
    "partition",
    "primary",
    "foreign",
    "site",
    "file",
    "issue",
    "project",
];

struct Table {
    finder: AhoCorasick,
    entries: Vec<(Label, bool)>,
}

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let all = || LABELS.iter().flat_map(|(label, words)| words.split(',').map(move |word| (*label, word)));
    let mut builder = AhoCorasick::builder();
    builder.ascii_case_insensitive(true).match_kind(MatchKind::LeftmostLongest).prefilter(false);
    let finder = builder
        .kind(Some(AhoCorasickKind::NoncontiguousNFA))
        .build(all().map(|(_, word)| word.trim_start_matches('^')));
    Table {
        finder: finder.expect("the labels are short"),
        entries: all().map(|(label, word)| (label, word.starts_with('^'))).collect(),
    }
});

/// The labels within `range` of `text`, in order, each with where it ends.
pub fn within(text: &str, range: Range<usize>) -> impl Iterator<Item = (Label, usize)> {
    let input = aho_corasick::Input::new(text).range(range);
    TABLE.finder.find_iter(input).filter_map(|found| {
        let (label, must_start_word) = TABLE.entries[found.pattern()];
        let (before, after) = (&text[..found.start()], &text[found.end()..]);
        let end = found.end() + usize::from(after.starts_with('s'));
        let is_whole = is_edge(text, end) && (!must_start_word || is_edge(text, found.start()));
        let stem = before.trim_end_matches(['_', '-', ' ']).as_bytes();
        let is_open = label == Label::Key
            && OPEN_KEYS.iter().any(|kind| {
                stem[stem.len().saturating_sub(kind.len())..].eq_ignore_ascii_case(kind.as_bytes())
            });
        let is_verdict = &text[found.range()] == "PASS" && !after.starts_with('=') && before.ends_with(' ');
        (is_whole && !is_open && !is_verdict && !names_a_fact(&text[end..])).then_some((label, end))
    })
}

/// Whether a word starts or ends here. A capital starts one inside a name such as `bindPassword`.
fn is_edge(text: &str, at: usize) -> bool {
    let (before, after) = (text.as_bytes()[..at].last(), text.as_bytes().get(at));
    before.zip(after).is_none_or(|(before, after)| {
        !before.is_ascii_alphabetic()
            || !after.is_ascii_alphabetic()
            || (before.is_ascii_lowercase() && after.is_ascii_uppercase())
    })
}

fn names_a_fact(after: &str) -> bool {
    let rest = after.strip_prefix(['_', '-']).unwrap_or(after);
    let length = rest.bytes().take(12).take_while(u8::is_ascii_alphabetic).count();
    length > 0 && is_in(FACTS, &rest[..length].to_ascii_lowercase())
}
