//! Names on this machine that identify its user, and so must never be shared.

use crate::Reader;
use crate::error::Result;
use crate::privacy::{Glossary, Kind};

pub fn own_glossary(reader: &Reader) -> Result<Glossary> {
    let (mut glossary, git) = (Glossary::default(), &reader.repo()?.git);
    let setting =
        |key: &str| git.config_snapshot().string(key).map(|value| value.to_string()).unwrap_or_default();
    glossary.add(Kind::Person, &setting("user.name"));
    glossary.learn(&setting("user.email"));
    git.remote_names().iter().for_each(|remote| glossary.learn(&setting(&format!("remote.{remote}.url"))));
    let home = &reader.env().home;
    glossary.add(Kind::User, &home.file_name().unwrap_or_default().to_string_lossy());
    glossary.add(Kind::User, reader.env().var("USER").unwrap_or_default());
    glossary.add(
        Kind::Host,
        rustix::system::uname().nodename().to_string_lossy().split('.').next().unwrap_or_default(),
    );
    if !reader.stash.prefix().is_empty() {
        glossary
            .add(Kind::Project, &reader.stash.workdir().file_name().unwrap_or_default().to_string_lossy());
    }
    reader.env().personal()?.private_words.iter().for_each(|word| glossary.insist(Kind::PrivateName, word));
    Ok(glossary)
}
