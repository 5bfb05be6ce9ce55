//! Planting made-up procedures among the real logs, and scoring what `improve` makes of them.

use serde::Deserialize;
use serde_json::Value;

use super::corpus::corpus;
use super::env::{Env, files_under};
use super::logs::{Session, lines};

pub const TUNING: &str = include_str!("../../fixtures/planted-tuning.toml");
pub const HELD_OUT: &str = include_str!("../../fixtures/planted-held-out.toml");

const VALUES: [(&str, &[&str]); 8] = [
    ("$version", &["1.4.0", "1.4.2", "2.0.1", "0.9.12", "3.1.0", "2.7.5"]),
    ("$service", &["billing", "checkout", "mailer", "ledger", "catalog", "accounts"]),
    ("$env", &["staging", "prod", "qa", "sandbox"]),
    ("$db", &["orders", "customers", "analytics", "inventory"]),
    ("$word", &["invoices", "avatars", "pricing", "refunds", "coupons", "shipments"]),
    ("$number", &["3000", "8080", "412", "5173", "77", "9000"]),
    ("$hash", &["9fceb02", "1a410ef", "c0ffee1", "77d0aa3", "e83c516"]),
    ("$lang", &["ko", "ja", "de", "fr", "es"]),
];
const LOOKS: [&str; 5] = ["ls -la", "git status", "cat README.md", "rg -n TODO src", "git log --oneline -5"];
/// Detours that work, and have nothing to do with the task.
const DETOURS: [&str; 5] = ["npm install", "git stash", "mkdir -p tmp", "docker info", "direnv allow"];

#[derive(Deserialize)]
struct Set {
    procedure: Vec<Procedure>,
    once: Vec<Procedure>,
    failing: Vec<Procedure>,
}

#[derive(Deserialize)]
struct Procedure {
    #[serde(default)]
    signs: Vec<String>,
    asks: Vec<String>,
    ways: Vec<Vec<String>>,
}

#[derive(Debug)]
pub struct Score {
    pub exactly_once: usize,
    pub missed: Vec<String>,
    pub repeated: Vec<String>,
    /// The refs of proposals that are none of the procedures.
    pub others: Vec<String>,
}

impl Procedure {
    fn perform(&self, session: Session, time: usize, fails: bool, random: &mut fastrand::Rng) -> Session {
        let values = VALUES.map(|(name, pool)| (name, pool[random.usize(..pool.len())]));
        let fill =
            |text: &str| values.iter().fold(text.to_owned(), |text, (name, value)| text.replace(name, value));
        let way = &self.ways[(time + time / 3) % self.ways.len()];
        let mut session = session.prompt(&fill(&self.asks[time % self.asks.len()]));
        for (place, step) in way.iter().map(|step| fill(step)).enumerate() {
            session = match random.u8(..10) {
                0 | 1 => session.run(LOOKS[random.usize(..LOOKS.len())]),
                2 => session.fail(&format!("{step} --verbos"), "Unknown option."),
                3 => session.fail(&step, "Timed out.").prompt("try again"),
                4 => session.run(DETOURS[random.usize(..DETOURS.len())]),
                _ => session,
            };
            let step = if random.u8(..4) == 0 && !step.contains('>') {
                format!("{step} 2>&1 | tail -20")
            } else {
                step
            };
            session = if fails && place + 1 == way.len() {
                session.fail(&step, "Error.")
            } else {
                session.run(&step)
            };
        }
        session.reply(if fails { "That did not work." } else { "Done." })
    }
}

/// Copies the real logs to `../logs`. Each task goes at the end of a real session, or in a new one.
pub fn plant(env: &Env, set: &str, seed: u64) {
    let (set, random): (Set, _) =
        (toml_edit::de::from_str(set).unwrap(), &mut fastrand::Rng::with_seed(seed));
    env.run_program("cp", &["-r", corpus().join("logs").to_str().unwrap(), "../logs"], "");
    let real = files_under(&env.dir.join("../logs/claude-code")).into_iter().filter_map(|path| {
        let text = std::fs::read_to_string(&path)
            .ok()
            .filter(|text| !text.contains("sdk-cli") && !text.contains("\"isSidechain\":true"))?;
        let last: Value = text
            .lines()
            .rev()
            .flat_map(serde_json::from_str::<Value>)
            .find(|record| record["cwd"].is_string())?;
        Some((path, text, Session::new(last["sessionId"].as_str()?).within(last["cwd"].as_str()?)))
    });
    let new = (0..30).map(|number| {
        (
            env.dir.join(format!("../logs/{number}.jsonl")),
            String::new(),
            Session::new(format!("planted-{number}")),
        )
    });
    let mut sessions: Vec<_> = real.chain(new).collect();
    for (procedures, times, fails) in
        [(&set.procedure, 3..=6, false), (&set.once, 1..=1, false), (&set.failing, 3..=6, true)]
    {
        for procedure in procedures {
            random.shuffle(&mut sessions);
            for (time, (_, _, session)) in sessions.iter_mut().take(random.usize(times.clone())).enumerate() {
                *session = procedure.perform(session.clone(), time, fails, random);
            }
        }
    }
    sessions
        .into_iter()
        .for_each(|(path, text, session)| std::fs::write(path, text + &lines(&session.records)).unwrap());
}

/// Runs `improve` with the cap lifted.
pub fn score(env: &Env, set: &str) -> Score {
    let set: Set = toml_edit::de::from_str(set).unwrap();
    let made = env.ok(&["improve", "../logs", "--limit", "1000"])["proposals"].take();
    let text = |proposal: &Value| {
        (
            proposal["ref"].as_str().unwrap().to_owned(),
            env.proposal(proposal["id"].as_str().unwrap())["payload"]["content"].take(),
        )
    };
    let made: Vec<(String, Value)> = made.as_array().unwrap().iter().map(text).collect();
    let shows = |procedure: &Procedure, text: &Value| {
        procedure
            .signs
            .iter()
            .any(|sign| text.to_string().split("```").skip(1).step_by(2).any(|code| code.contains(sign)))
    };
    let times = |procedure: &Procedure| made.iter().filter(|(_, text)| shows(procedure, text)).count();
    let signs = |test: fn(usize) -> bool| {
        set.procedure
            .iter()
            .filter(|procedure| test(times(procedure)))
            .map(|procedure| procedure.signs[0].clone())
            .collect::<Vec<_>>()
    };
    let others =
        made.iter().filter(|(_, text)| !set.procedure.iter().any(|procedure| shows(procedure, text)));
    Score {
        exactly_once: signs(|times| times == 1).len(),
        missed: signs(|times| times == 0),
        repeated: signs(|times| times > 1),
        others: others.map(|(asset, _)| asset.clone()).collect(),
    }
}
