//! Parallel maps that start no thread for a small job, since most commands finish in milliseconds.

use std::num::NonZero;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

pub fn cores() -> usize {
    thread::available_parallelism().map_or(1, NonZero::get)
}

/// Maps `items` in order, on as many cores as the number of items justifies.
pub fn map<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    const ITEMS_PER_THREAD: usize = 128;
    let threads = match items.len() / ITEMS_PER_THREAD {
        0 | 1 => 1,
        wanted => wanted.min(cores()),
    };
    map_on(threads, items, work)
}

/// Maps `items` in order on up to eight threads, for work that waits on `fsync`. A disk syncs several
/// files about as fast as one.
pub fn map_syncing<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    map_on((items.len() / 16).clamp(1, 8), items, work)
}

/// Maps `items` in order on `threads` threads, this one included.
pub fn map_on<T: Sync, R: Send>(threads: usize, items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let run = |part: &[T]| part.iter().map(&work).collect::<Vec<R>>();
    let mut parts = items.chunks(items.len().div_ceil(threads.max(1)).max(1));
    let first = parts.next().unwrap_or_default();
    thread::scope(|scope| {
        let others: Vec<_> = parts.map(|part| scope.spawn(move || run(part))).collect();
        let mut results = run(first);
        others.into_iter().for_each(|other| results.extend(finish(other)));
        results
    })
}

/// Maps `items` in order on every core, for work of uneven cost: each thread takes the next item when
/// it is free.
pub fn map_uneven<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    map_uneven_on(cores(), items, work)
}

pub fn map_uneven_on<'a, T: Sync, R: Send>(
    threads: usize,
    items: &'a [T],
    work: impl Fn(&'a T) -> R + Sync,
) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let take = |_: &()| {
        let taken = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        taken.map_while(|index| Some((index, work(items.get(index)?)))).collect::<Vec<_>>()
    };
    let threads = vec![(); threads.min(items.len())];
    let mut results: Vec<_> = map_on(threads.len(), &threads, take).into_iter().flatten().collect();
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}

/// Runs `aside` on another thread while `here` runs on this one.
pub fn join<A: Send, B>(aside: impl FnOnce() -> A + Send, here: impl FnOnce() -> B) -> (A, B) {
    thread::scope(|scope| {
        let aside = scope.spawn(aside);
        let here = here();
        (finish(aside), here)
    })
}

fn finish<T>(thread: thread::ScopedJoinHandle<'_, T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
