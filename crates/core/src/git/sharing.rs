//! `core.sharedRepository`: who else may use what is made in the git folder.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::{fs, io};

const SET_GROUP_ID: u32 = 0o2000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sharing {
    /// The umask decides.
    Private,
    /// These permissions are added to what the umask leaves.
    AtLeast(u32),
    Exactly(u32),
}

impl Sharing {
    pub fn of(git: &gix::Repository) -> Self {
        let config = git.config_snapshot();
        match config.string("core.sharedRepository") {
            Some(value) => Self::parse(&value.to_string()),
            None if config.boolean("core.sharedRepository") == Some(true) => Self::parse("group"),
            None => Self::Private,
        }
    }

    fn parse(value: &str) -> Self {
        match (&*value.to_ascii_lowercase(), u32::from_str_radix(value, 8)) {
            ("group" | "true" | "yes" | "on", _) | (_, Ok(1)) => Self::AtLeast(0o660),
            ("all" | "world" | "everybody", _) | (_, Ok(2)) => Self::AtLeast(0o664),
            (_, Ok(mode @ 3..)) => Self::Exactly(mode & 0o666),
            _ => Self::Private,
        }
    }

    /// Sets the shared permissions on a file or folder that was just created.
    pub fn apply(self, path: &Path) -> io::Result<()> {
        if self == Self::Private {
            return Ok(());
        }
        let metadata = fs::metadata(path)?;
        let mode = self.mode_for(metadata.permissions().mode() & 0o7777, metadata.is_dir());
        fs::set_permissions(path, fs::Permissions::from_mode(mode))
    }

    /// Creates a folder and its missing parents, with the shared permissions.
    pub fn create_dir_all(self, dir: &Path) -> io::Result<()> {
        let missing: Vec<&Path> = dir.ancestors().take_while(|dir| !dir.exists()).collect();
        fs::create_dir_all(dir).and_then(|()| missing.into_iter().try_for_each(|dir| self.apply(dir)))
    }

    fn mode_for(self, mode: u32, is_dir: bool) -> u32 {
        let shared = match self {
            Self::Private => mode,
            Self::AtLeast(bits) => mode | bits,
            Self::Exactly(bits) => bits,
        };
        match (is_dir, mode & 0o200 != 0) {
            (true, _) => shared | (shared & 0o444) >> 2 | SET_GROUP_ID,
            (false, true) => shared,
            (false, false) => shared & !0o222,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn permissions_are_those_that_git_gives() {
        assert_eq!(Sharing::parse("group").mode_for(0o644, false), 0o664);
        assert_eq!(Sharing::parse("1").mode_for(0o400, false), 0o440);
        assert_eq!(Sharing::parse("all").mode_for(0o700, true), 0o2775);
        assert_eq!(Sharing::parse("0640").mode_for(0o666, false), 0o640);
        assert_eq!(Sharing::parse("umask"), Sharing::Private);
        assert_eq!(Sharing::parse("0"), Sharing::Private);
    }
}
