//! Running another program with a time-out, and leaving none of its children behind.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitStatus};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process_group};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::flag;
use wait_timeout::ChildExt;

use super::{limits, text};

pub struct Finished {
    /// `None` if it ran out of time.
    pub status: Option<ExitStatus>,
    /// The start of what it printed, which is all of it but for a very talkative program.
    pub stdout: String,
    pub stderr: String,
    whole_stdout: File,
}

impl Finished {
    pub fn save_stdout(mut self, path: &Path) -> io::Result<()> {
        self.whole_stdout.rewind()?;
        io::copy(&mut self.whole_stdout, &mut File::create(path)?).map(drop)
    }
}

/// A program in a group of its own does not hear Ctrl-C, so while one runs renga passes it on.
struct Signals {
    running: Mutex<usize>,
    is_idle: Arc<AtomicBool>,
    received: Arc<AtomicUsize>,
}

static SIGNALS: LazyLock<Signals> = LazyLock::new(|| {
    let signals = Signals { running: 0.into(), is_idle: Arc::new(true.into()), received: Arc::default() };
    for signal in [SIGHUP, SIGINT, SIGTERM] {
        let _ = flag::register_conditional_default(signal, signals.is_idle.clone());
        let _ = flag::register_usize(signal, signals.received.clone(), signal as usize);
    }
    signals
});

impl Signals {
    fn count(&self, change: isize) {
        let mut running = self.running.lock().unwrap_or_else(PoisonError::into_inner);
        *running = running.saturating_add_signed(change);
        self.is_idle.store(*running == 0, SeqCst);
        if let (0, signal @ 1..) = (*running, self.received.load(SeqCst)) {
            let _ = signal_hook::low_level::emulate_default_handler(signal as i32);
        }
    }
}

/// Its streams are unnamed files, not pipes, so a child that it leaves running blocks nothing.
pub fn run(command: &mut Command, input: &[u8], timeout: Duration) -> io::Result<Finished> {
    let (mut stdin, stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?, tempfile::tempfile()?);
    stdin.write_all(input).and_then(|()| stdin.rewind())?;
    command.stdin(stdin).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?).process_group(0);
    SIGNALS.count(1);
    let status = wait(command, timeout);
    SIGNALS.count(-1);
    let read = |mut file: &File| {
        let mut bytes = Vec::new();
        file.rewind()?;
        file.take(limits::FILE_BYTES as u64).read_to_end(&mut bytes)?;
        io::Result::Ok(text::decode(&bytes).into_owned())
    };
    Ok(Finished { status: status?, stdout: read(&stdout)?, stderr: read(&stderr)?, whole_stdout: stdout })
}

fn wait(command: &mut Command, timeout: Duration) -> io::Result<Option<ExitStatus>> {
    let (started, mut child) = (Instant::now(), command.spawn()?);
    while started.elapsed() < timeout && SIGNALS.received.load(SeqCst) == 0 {
        if let Some(status) = child.wait_timeout(Duration::from_millis(50))? {
            return Ok(Some(status));
        }
    }
    let _ = kill_process_group(Pid::from_child(&child), Signal::KILL);
    child.wait().map(|_| None)
}
