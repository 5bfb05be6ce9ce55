//! An organisation of bare repositories, in which each member has a home of their own.

use serde_json::Value;

use super::env::Env;

/// A day on which the made-up logs are recent.
pub const TODAY: &str = "2026-12-31T09:41:00Z";
pub const ACCEPT_ALL: &str =
    "[improve]\nmaxAutoPerDay = 1000000\nmaxAutoPerAsset = 100\n[improve.profiles.hub]\nautoAccept = 0\n";

pub struct Org {
    pub hub: Env,
    pub catalogue: Env,
    pub ledger: Env,
}

pub fn bare(env: &Env, name: &str) -> Env {
    let repository = env.home().at(name);
    repository.git(&["init", "-q", "--bare", "--template=", "--initial-branch=trunk"]);
    repository
}

impl Org {
    pub fn new(policy: &str) -> Self {
        let hub = Env::empty().var("RENGA_NOW", TODAY);
        let org = Self { catalogue: bare(&hub, "catalogue.git"), ledger: bare(&hub, "ledger.git"), hub };
        org.set_up(&org.hub);
        org.hub.write("renga.toml", format!("{policy}\n"));
        org.hub.commit_all();
        org.hub.git(&["push", "-q"]);
        org
    }

    pub fn set_up(&self, env: &Env) {
        env.ok(&["hub", "init", "--catalogue", &self.catalogue.path(""), "--ledger", &self.ledger.path("")]);
    }

    pub fn member(&self, name: &str) -> Env {
        let env = Env::empty().var("RENGA_NOW", TODAY).var("TZ", "Asia/Seoul");
        env.git(&["config", "--global", "user.name", name]);
        env.git(&["config", "--global", "user.email", &format!("{name}@corp.invalid")]);
        env.ok(&["init"]);
        let outbox = bare(&env, "outbox.git").path("");
        env.ok(&["org", "join", &self.catalogue.path(""), "--outbox", &outbox]);
        self.hub.ok(&["hub", "add", name, &outbox]);
        env
    }

    #[track_caller]
    pub fn run(&self) -> Value {
        self.hub.ok(&["hub", "run"])
    }

    /// The skills that the catalogue's repository has.
    pub fn skills(&self) -> Vec<String> {
        let folders = self.catalogue.git(&["ls-tree", "--name-only", "HEAD", "skills/"]);
        let mut skills: Vec<String> = folders.lines().map(str::to_owned).collect();
        skills.sort();
        skills
    }

    pub fn text_of(&self, skill: &str) -> String {
        self.catalogue.git(&["show", &format!("HEAD:skills/{skill}/SKILL.md")])
    }

    pub fn records(&self) -> Vec<Value> {
        let lines = self.catalogue.git(&["show", "renga-records:records.jsonl"]);
        lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// An outbox that is filled by hand, from a working copy that this returns.
    pub fn raw_member(&self, name: &str) -> Env {
        let env = self.hub.home().at(name);
        env.git(&["init", "-q", "--template="]);
        env.write("outbox.json", format!(r#"{{"format": 1, "key": "{}"}}"#, uuid::Uuid::new_v4()));
        self.hub.ok(&["hub", "add", name, &env.path("")]);
        env
    }
}

impl Env {
    /// Makes `text` the live skill `name`, and publishes it.
    #[track_caller]
    pub fn share(&self, name: &str, text: &str) -> Value {
        self.write(&format!("skills/{name}/SKILL.md"), text);
        self.commit_all();
        self.ok(&["publish", &format!("skills/{name}"), "--yes"])
    }

    /// Every object of this repository, reachable or not.
    pub fn every_object(&self) -> String {
        self.git(&["cat-file", "--batch-all-objects", "--batch"])
    }
}
