//! Random commands against a simple model of a stash.
//!
//! Each skill has four slots, far enough apart to merge, so the model's merge is a comparison.

use crate::support::*;

type Slots = [u32; 4];

#[derive(Clone, Debug)]
struct Proposal {
    id: String,
    asset: usize,
    slot: usize,
    from: u32,
    to: u32,
    status: &'static str,
    since: i64,
}

fn text(asset: usize, slots: &Slots) -> String {
    let lines = slots.map(|value| format!("Value {value}"));
    skill(
        &format!("s{asset}"),
        &lines.iter().enumerate().map(|(slot, line)| (slot * 12 + 3, &**line)).collect::<Vec<_>>(),
    )
}

fn run(seed: u64) {
    let mut random = fastrand::Rng::with_seed(seed);
    let path = |asset| format!("skills/s{asset}/SKILL.md");
    let mut live: [Slots; 2] = [[1, 2, 3, 4]; 2];
    let start = Env::with(&[(&path(0), &text(0, &live[0])), (&path(1), &text(1, &live[1]))]);
    let (mut dirty, mut day, mut proposals) = ([false; 2], 0, Vec::<Proposal>::new());
    for value in 10..130 {
        day += if random.u8(..20) == 0 { 17 } else { 0 };
        let env = start.days_later(day);
        proposals
            .iter_mut()
            .filter(|p| p.status == "pending" && day - p.since > 30)
            .for_each(|p| p.status = "expired");
        let (asset, slot) = (random.usize(..2), random.usize(..4));
        let mut changed = live[asset];
        changed[slot] = value;
        match (random.u8(..12), proposals.len()) {
            (0..3, _) | (_, 0) => {
                let id = env.submit(&format!("skills/s{asset}"), text(asset, &changed), &[]);
                proposals.push(Proposal {
                    id,
                    asset,
                    slot,
                    from: live[asset][slot],
                    to: value,
                    status: "pending",
                    since: day,
                });
            }
            (3, _) => {
                (live[asset], dirty[asset]) = (changed, true);
                env.write(&path(asset), text(asset, &changed));
            }
            (4 | 5, _) if dirty.contains(&true) => {
                env.commit_all();
                dirty = [false; 2];
            }
            (_, count) => {
                let proposal = &mut proposals[random.usize(count.saturating_sub(6)..count)];
                let verb = ["accept", "accept", "revert", "revert", "reject", "reopen"][random.usize(..6)];
                let (now, is_clean) = (&mut live[proposal.asset][proposal.slot], !dirty[proposal.asset]);
                let (code, status) = match (verb, proposal.status) {
                    ("accept", "pending") if is_clean && *now == proposal.from => (0, "accepted"),
                    ("revert", "accepted") if is_clean && *now == proposal.to => (0, "reverted"),
                    ("accept", "pending") | ("revert", "accepted") => (1, proposal.status),
                    ("reject", "pending") => (0, "rejected"),
                    ("reopen", "rejected" | "reverted" | "expired") => (0, "pending"),
                    _ => (2, proposal.status),
                };
                let ran = env.decide(verb, &proposal.id);
                assert_eq!(ran.code, Some(code), "seed {seed}: {verb} {proposal:?}: {ran:?}");
                if code == 0 {
                    (proposal.status, proposal.since) = (status, day);
                    *now = [("accept", proposal.to), ("revert", proposal.from)]
                        .iter()
                        .find(|(name, _)| *name == verb)
                        .map_or(*now, |(_, value)| *value);
                }
            }
        }
        let listed = env.list(&["--status", "all", "--sort", "age"]);
        assert_eq!(
            each(&listed, "status"),
            proposals.iter().map(|p| p.status).collect::<Vec<_>>(),
            "seed {seed}"
        );
        for (listed, proposal) in
            listed.iter().zip(&proposals).filter(|(_, proposal)| proposal.status == "pending")
        {
            assert_eq!(
                listed["applies"] == "conflict",
                live[proposal.asset][proposal.slot] != proposal.from,
                "seed {seed}"
            );
        }
        (0..2).for_each(|asset| assert_eq!(env.read(&path(asset)), text(asset, &live[asset]), "seed {seed}"));
    }
    assert_eq!(
        start.git(&["status", "--porcelain"]).lines().count(),
        dirty.iter().filter(|dirty| **dirty).count()
    );
    assert_eq!(start.ok(&["doctor"])["ok"], true);
}

#[test]
fn renga_agrees_with_the_model() {
    (1..=4).for_each(run);
}
