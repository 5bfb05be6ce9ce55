//! Stashes of made-up skills, the same on every run.

use std::fmt::Write;

use serde_json::json;

use super::env::Env;

/// A skill of about 3 KB. Its words follow Zipf's law over 20,000, as those of prose do.
pub fn skill(number: usize) -> String {
    let mut random = fastrand::Rng::with_seed(number as u64);
    let mut sentence = |words: usize| {
        (0..words).map(|_| word(20_000f64.powf(random.f64()) as usize)).collect::<Vec<_>>().join(" ")
    };
    let mut text =
        format!("---\nname: s{number}\ndescription: Use when {}.\n---\n# Skill {number}\n\n", sentence(20));
    for step in 1..=42 {
        let _ = writeln!(text, "{step}. {}.", sentence(10));
    }
    text
}

pub fn word(rank: usize) -> String {
    let mut random = fastrand::Rng::with_seed(rank as u64);
    (0..2 + rank.ilog2() / 2 + random.u32(..2)).map(|_| random.lowercase()).collect()
}

pub fn edited(number: usize, note: impl std::fmt::Display) -> String {
    skill(number).replacen("\n20. ", &format!("\n20. Note {note}: "), 1)
}

pub fn path(number: usize) -> String {
    format!("skills/s{number}/SKILL.md")
}

/// `skills` skills in packed git objects, and one pending edit on each of the first `pending`.
pub fn stash(skills: usize, pending: usize) -> Env {
    let env = Env::empty();
    fill(&env, skills, pending);
    env
}

pub fn fill(env: &Env, skills: usize, pending: usize) {
    env.git(&["config", "--global", "core.fsync", "all"]);
    env.git(&["config", "--global", "maintenance.auto", "false"]);
    (0..skills).for_each(|number| env.write(&path(number), skill(number)));
    env.ok(&["init", "--yes"]);
    // Git reads again any file that is as new as its index, which would flatter renga.
    std::thread::sleep(std::time::Duration::from_millis(1100));
    env.git(&["status"]);
    env.git(&["commit", "-qm", "Fill the index's cache of trees", "--allow-empty"]);
    env.git(&["gc", "-q"]);
    let line = |number: usize| {
        let confidence = (number * 37 % 100) as f64 / 100.0;
        json!({ "ref": path(number), "content": edited(number, "A"), "generator": "bench", "confidence": confidence, "reason": "A step was missing." }).to_string() + "\n"
    };
    for part in Vec::from_iter(0..pending).chunks(10_000) {
        env.run_program(
            super::env::RENGA,
            &["proposal", "submit", "--batch", "-"],
            part.iter().copied().map(line).collect::<String>(),
        );
    }
    assert_eq!(env.ok(&["status"])["pending"], pending);
}

pub fn copy(env: &Env, name: &str) -> Env {
    let copy = env.home().at(name);
    assert_eq!(env.run_program("cp", &["-a", ".", &copy.path("")], "").code, Some(0));
    std::thread::sleep(std::time::Duration::from_millis(1100));
    copy.git(&["status"]);
    copy.run_program("sync", &[], "");
    copy
}
