//! 32 clients use the dashboard for a minute, on 10,000 skills with 10,000 proposals pending. Most
//! requests read, and one in ten decides a proposal. Any error ends the run.

#![allow(clippy::disallowed_methods, reason = "variables say where the corpus and the tools are")]

mod support;

use std::sync::Mutex;
use std::time::{Duration, Instant};

use support::fixture;
use support::web::Web;

const CLIENTS: usize = 32;
const SIZE: usize = 10_000;

fn main() {
    let env = fixture::stash(SIZE, SIZE);
    let pending = env.list(&[]).into_iter().map(|proposal| proposal["id"].as_str().unwrap().to_owned());
    let (pending, web) = (Mutex::new(pending.collect::<Vec<_>>()), Web::start(&env));
    let end = Instant::now() + Duration::from_secs(60);
    let visit = |random: &mut fastrand::Rng| match random.u8(..10) {
        0 => {
            let page = format!("proposal/{}", pending.lock().unwrap().pop().unwrap());
            let verb = if random.bool() { "accept" } else { "reject" };
            let answer =
                web.post(&format!("{page}/{verb}"), &[("digest", &web.digest(&page)), ("reason", "No.")]);
            assert_eq!(answer.status, 303, "{answer:?}");
        }
        1..=3 => drop(web.get(&format!("inbox?page={}", random.u8(1..100)))),
        4..=6 => drop(web.get(&format!("catalogue?q={}", fixture::word(random.usize(1..2000))))),
        7..=8 => drop(web.get(&format!("asset/skills/s{}", random.usize(..SIZE)))),
        _ => drop(web.get("insight")),
    };
    let client = |&seed: &usize| {
        let mut random = fastrand::Rng::with_seed(seed as u64);
        let timed = || (Instant::now() < end).then(|| support::milliseconds(|| visit(&mut random)));
        std::iter::from_fn(timed).collect::<Vec<_>>()
    };
    let times = renga_core::system::parallel::map_on(CLIENTS, &Vec::from_iter(0..CLIENTS), client).concat();
    let decided = SIZE - pending.lock().unwrap().len();
    assert_eq!(env.ok(&["status"])["pending"], SIZE - decided);
    let slowest = times.iter().copied().fold(0.0, f64::max);
    println!(
        "{} visits, {decided} of them decisions, and no error. Median {:.0} ms, slowest {slowest:.0} ms.",
        times.len(),
        support::median(times.clone())
    );
}
