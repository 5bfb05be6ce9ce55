//! Many processes at once. `cargo bench --bench stress` does this for longer, and with kills.

use crate::support::*;

fn all_at_once<T: Sync>(items: &[T], work: impl Fn(&T) -> Ran + Sync) -> Vec<Ran> {
    std::thread::scope(|scope| {
        let threads: Vec<_> = items.iter().map(|item| scope.spawn(|| work(item))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}

#[test]
fn eight_racing_accepts_on_one_file_all_land() {
    let env = stash();
    let edits: Vec<_> = (1..=8).map(|number| (number * 6, "New")).collect();
    let ids: Vec<_> = all_at_once(&edits, |edit| env.try_submit("skills/pdf", pdf(&[*edit]), &[]))
        .iter()
        .map(Ran::id)
        .collect();
    all_at_once(&ids, |id| env.decide("accept", id)).iter().for_each(|ran| drop(ran.ok()));
    assert_eq!(env.read(PDF), pdf(&edits));
    env.assert_tidy();
}

#[test]
fn one_change_is_queued_once_and_decided_once() {
    let env = stash();
    std::fs::remove_dir_all(env.path(".git/renga")).unwrap();
    let ids: Vec<_> = all_at_once(&[(); 8], |()| env.try_submit("skills/pdf", pdf(&[(5, "A")]), &[]))
        .iter()
        .map(Ran::id)
        .collect();
    assert!(ids.iter().all(|id| *id == ids[0]));
    let decisions = all_at_once(&["accept", "reject", "accept", "reject"], |verb| env.decide(verb, &ids[0]));
    assert_eq!(decisions.iter().filter(|ran| ran.code == Some(0)).count(), 1);
    assert_eq!(env.status_of(&ids[0]) == "accepted", env.read(PDF) != pdf(&[]));
}

#[test]
fn searches_that_all_build_the_index_all_answer() {
    let env = stash();
    for ran in all_at_once(&[(); 8], |()| env.pipe(&["search", "pdf"], "")) {
        assert_eq!(ran.ok()["hits"][0]["ref"], "skills/pdf");
    }
}
