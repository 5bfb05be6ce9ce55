//! A bare remote, and clones of it.

use super::{Env, stash};

/// The first of a team: a stash that has pushed its branch and synced.
pub fn founder() -> Env {
    let env = stash();
    env.git(&["init", "-q", "--bare", "../remote.git"]);
    env.git(&["remote", "add", "origin", &env.home().path("remote.git")]);
    env.git(&["push", "-qu", "origin", "main"]);
    env.sync();
    env
}

impl Env {
    pub fn teammate(&self, name: &str) -> Self {
        self.home().git(&["clone", "-q", "remote.git", name]);
        self.home().at(name)
    }

    pub fn remote(&self) -> Self {
        self.home().at("remote.git")
    }

    #[track_caller]
    pub fn sync(&self) -> serde_json::Value {
        self.ok(&["sync", "--yes"])
    }

    /// Every object that the remote's queue can reach, as text.
    pub fn shared_text(&self) -> String {
        let objects = self.remote().git(&["rev-list", "--objects", "--no-object-names", "refs/renga/queue"]);
        self.remote().run_program("git", &["cat-file", "--batch"], objects).out
    }
}
