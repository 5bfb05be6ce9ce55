//! `cargo bench --bench stress`: kills the release build at 1,000 random moments, then races 16
//! processes for a minute. It panics if anything is lost or torn.

#[allow(dead_code)]
#[path = "../tests/renga/support/env.rs"]
mod env;

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;
use std::time::{Duration, Instant};

use env::{Env, RENGA, skill};

const KILLS: usize = 1000;
const RACERS: usize = 16;
const RACE: Duration = Duration::from_secs(60);

fn path(asset: usize) -> String {
    format!("skills/s{asset}/SKILL.md")
}

fn stash(assets: usize) -> Env {
    let env = Env::empty();
    (0..assets).for_each(|asset| env.write(&path(asset), skill(&format!("s{asset}"), &[])));
    env.ok(&["init"]);
    env
}

/// Each proposal writes its reason into one line, so the files show which are live.
fn marked(env: &Env, asset: usize, line: usize, mark: &str) -> String {
    let step = format!("Step {line} of s{asset}.");
    env.read(&path(asset)).replace(&step, &format!("{step} {mark}"))
}

/// The queue, the files, the index and the commits all tell the same story.
fn assert_consistent(env: &Env, assets: usize) -> BTreeMap<String, String> {
    let proposals = env.list(&["--status", "all"]);
    let text = |proposal: &serde_json::Value, key: &str| proposal[key].as_str().unwrap().to_owned();
    let accepted: BTreeSet<String> = proposals
        .iter()
        .filter(|proposal| proposal["status"] == "accepted")
        .map(|proposal| text(proposal, "reason"))
        .collect();
    let files: String = (0..assets).map(|asset| env.read(&path(asset))).collect();
    assert_eq!(
        files
            .split_whitespace()
            .filter(|word| word.starts_with("mark-"))
            .map(str::to_owned)
            .collect::<BTreeSet<_>>(),
        accepted
    );
    assert_eq!(files.lines().count(), assets * skill("s", &[]).lines().count());
    assert_eq!(env.git(&["status", "--porcelain", "--", "skills"]), "");
    env.assert_no_leftovers();
    proposals.iter().map(|proposal| (text(proposal, "id"), text(proposal, "status"))).collect()
}

fn kills() {
    const ASSETS: usize = 3;
    let mut random = fastrand::Rng::with_seed(1);
    let env = stash(ASSETS);
    let (mut killed, mut landed, mut recovered) = (0, 0, 0);
    let mut known: BTreeMap<String, String> = BTreeMap::new();
    let mut usual = Duration::from_millis(10);
    for round in 0.. {
        let with_status = |status: &str| {
            known.iter().filter(|(_, is)| *is == status).map(|(id, _)| id.as_str()).collect::<Vec<_>>()
        };
        let (pending, accepted) = (with_status("pending"), with_status("accepted"));
        let (asset, mark) = (round % ASSETS, format!("mark-{round}"));
        env.write("../draft", marked(&env, asset, 1 + round % 25 * 2, &mark));
        let target = path(asset);
        let command = match random.u8(..6) {
            0 | 1 if !accepted.is_empty() => vec!["revert", accepted[random.usize(..accepted.len())]],
            2 | 3 if !pending.is_empty() => vec!["accept", pending[random.usize(..pending.len())]],
            4 if pending.len() > 1 => vec!["accept", "--generator", "cli", "--yes"],
            _ if pending.len() > 4 => vec!["reject", pending[0], "--reason", "Enough."],
            _ => vec!["submit", &target, "--from", "../draft", "--reason", &mark],
        };
        let started = Instant::now();
        let mut child = env
            .command(RENGA, &["proposal"])
            .args(&command)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        if round % 10 != 0 {
            std::thread::sleep(usual.mul_f64(random.f64()));
            child.kill().unwrap();
        }
        let status = child.wait().unwrap();
        if round % 10 == 0 && status.success() {
            usual = usual.mul_f64(0.8) + started.elapsed().mul_f64(0.25);
        }
        recovered += usize::from(!env::files_under(&env.dir.join(".git/renga/staging")).is_empty());
        let now = assert_consistent(&env, ASSETS);
        assert!(known.keys().all(|id| now.contains_key(id)), "a proposal was lost");
        assert!(!status.success() || now != known, "{command:?} reported success and did nothing");
        if status.signal().is_some() {
            killed += 1;
            landed += usize::from(now != known);
        }
        known = now;
        if killed == KILLS {
            break;
        }
    }
    env.assert_tidy();
    env.ok(&["doctor"]);
    println!(
        "{killed} kills: {recovered} in the middle of a write; {landed} left the new state and {} the old; none torn",
        killed - landed
    );
}

fn race() {
    const ASSETS: usize = 2;
    let env = stash(ASSETS);
    let started = Instant::now();
    // Each racer has a line of its own in a shared file, so its changes always merge.
    let racer = |number: usize| {
        let (mut expected, mut commits, mut commands, mut refused) = (BTreeMap::new(), 0, 0, 0);
        let mut live: Option<String> = None;
        while started.elapsed() < RACE {
            commands += 1;
            if number < 2 {
                let file = format!("plain{number}");
                env.write(&file, commands.to_string());
                let git = |args: &[&str]| env.run_program("git", args, "").code == Some(0);
                let is_done = git(&["add", &file]) && git(&["commit", "-qm", "Plain", "--only", &file]);
                *if is_done { &mut commits } else { &mut refused } += 1;
                std::thread::sleep(Duration::from_millis(50));
                continue;
            }
            if number < 4 {
                assert_eq!(env.ok(&["search", "step"])["hits"].as_array().unwrap().len(), ASSETS);
                continue;
            }
            let (verb, status, id) = match live.clone() {
                Some(id) => ("revert", "reverted", id),
                None => {
                    let (asset, mark) = (number % ASSETS, format!("mark-{number}-{commands}"));
                    let shown = env.ok(&["show", &path(asset)]);
                    let step = format!("Step {} of s{asset}.", number * 3);
                    let text = shown["content"].as_str().unwrap().replace(&step, &format!("{step} {mark}"));
                    let id = env.submit(
                        &path(asset),
                        text,
                        &["--reason", &mark, "--base", shown["revision"].as_str().unwrap()],
                    );
                    expected.insert(id.clone(), "pending".to_owned());
                    ("accept", "accepted", id)
                }
            };
            let ran = env.pipe(&["proposal", verb, &id], "");
            if ran.code == Some(0) {
                expected.insert(id.clone(), status.to_owned());
                live = (verb == "accept").then_some(id);
            } else {
                ran.failed(1, &["LOCKED"]);
                refused += 1;
            }
        }
        (expected, commits, commands, refused)
    };
    let results: Vec<_> = std::thread::scope(|scope| {
        let racers: Vec<_> = (0..RACERS).map(|number| scope.spawn(move || racer(number))).collect();
        racers.into_iter().map(|racer| racer.join().unwrap()).collect()
    });
    let expected: BTreeMap<_, _> = results.iter().flat_map(|result| result.0.clone()).collect();
    assert_eq!(assert_consistent(&env, ASSETS), expected);
    let commits: usize = results.iter().map(|result| result.1).sum();
    assert_eq!(env.git(&["rev-list", "--count", "--grep=^Plain$", "HEAD"]), commits.to_string());
    assert_eq!(
        env.git(&["log", "--grep=^Plain$", "--format=%H", "--", "skills"]),
        "",
        "a plain commit changed an asset"
    );
    env.git(&["fsck", "--strict", "--no-dangling"]);
    let (rounds, refused) =
        results[4..].iter().fold((0, 0), |sum, result| (sum.0 + result.2, sum.1 + result.3));
    println!(
        "{RACERS} racers: {} proposals, {rounds} accepts and reverts ({refused} refused as busy), {commits} plain commits; none lost",
        expected.len()
    );
}

fn main() {
    kills();
    race();
}
