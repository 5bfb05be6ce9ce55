//! Frees replaced files off the main thread.
//!
//! On a disk that discards freed blocks, freeing a file takes longer than writing and syncing its
//! replacement. The system does it when the last handle closes, so a thread holds that handle.

use std::fs::File;
use std::path::Path;
use std::sync::mpsc::{SyncSender, sync_channel};

const MOST_HELD: usize = 64;

#[derive(Default)]
pub struct Disposal(Option<SyncSender<File>>);

impl Disposal {
    /// Runs `replace`, which renames something over `file`.
    pub fn replacing<T>(&mut self, file: &Path, replace: impl FnOnce() -> T) -> T {
        let old = File::open(file);
        let result = replace();
        if let Ok(old) = old {
            let sender = self.0.get_or_insert_with(|| {
                let (sender, receiver) = sync_channel(MOST_HELD);
                let _ = std::thread::Builder::new().spawn(|| receiver.into_iter().for_each(drop));
                sender
            });
            // If the thread is behind, the file is closed here.
            let _ = sender.try_send(old);
        }
        result
    }
}
