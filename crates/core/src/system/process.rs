//! Running another program with a time-out. Stopping it also kills its children.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::os::unix::fs::FileExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process_group};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::flag;
use wait_timeout::ChildExt;

use crate::{limits, text};

pub struct Finished {
    /// The exit status, or `None` if renga stopped the program.
    pub status: Option<ExitStatus>,
    /// The stop string that it printed, if any.
    pub stop_text: Option<String>,
    /// Its standard output, up to [`limits::FILE_BYTES`].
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

/// Defers termination signals while programs run. Each has its own process group and gets no Ctrl-C, so
/// renga kills them before it exits.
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

pub fn run(command: &mut Command, input: &[u8], timeout: Duration) -> io::Result<Finished> {
    run_until(command, input, timeout, &[])
}

/// Runs `command` until it exits, times out or prints one of `signs`. Its streams are temporary files,
/// not pipes, so a child that it leaves running blocks nothing.
pub fn run_until(
    command: &mut Command,
    input: &[u8],
    timeout: Duration,
    signs: &[String],
) -> io::Result<Finished> {
    let (mut stdin, stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?, tempfile::tempfile()?);
    stdin.write_all(input).and_then(|()| stdin.rewind())?;
    command.stdin(stdin).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
    SIGNALS.count(1);
    let (mut searched, mut sign) = ([0, 0], None);
    let mut has_printed_sign = || {
        for (file, searched) in [&stdout, &stderr].into_iter().zip(&mut searched) {
            sign = sign.take().or_else(|| search_on(file, searched, signs));
        }
        sign.is_some()
    };
    let status = wait(command, timeout, &mut has_printed_sign);
    SIGNALS.count(-1);
    has_printed_sign();
    let read = |mut file: &File| {
        let mut bytes = Vec::new();
        file.rewind()?;
        file.take(limits::FILE_BYTES as u64).read_to_end(&mut bytes)?;
        io::Result::Ok(text::decode(&bytes).into_owned())
    };
    Ok(Finished {
        status: status?,
        stop_text: sign,
        stdout: read(&stdout)?,
        stderr: read(&stderr)?,
        whole_stdout: stdout,
    })
}

/// Searches `file` for one of `signs`, from the offset `searched`, and advances that offset.
fn search_on(file: &File, searched: &mut u64, signs: &[String]) -> Option<String> {
    let overlap = signs.iter().map(String::len).max()?;
    let (mut block, length) = (vec![0; overlap + (1 << 16)], file.metadata().ok()?.len());
    while *searched < length {
        let start = searched.saturating_sub(overlap as u64);
        let read = file.read_at(&mut block, start).ok().filter(|read| start + *read as u64 > *searched)?;
        *searched = start + read as u64;
        if let Some(sign) =
            signs.iter().find(|sign| memchr::memmem::find(&block[..read], sign.as_bytes()).is_some())
        {
            return Some(sign.clone());
        }
    }
    None
}

/// A script that leads the program's process group, and kills the group if renga dies, as after `kill -9`.
const WATCHDOG: &str = "read line || kill -s KILL 0";

fn wait(
    command: &mut Command,
    timeout: Duration,
    must_stop: &mut dyn FnMut() -> bool,
) -> io::Result<Option<ExitStatus>> {
    let mut watchdog = Command::new("/bin/sh");
    watchdog.args(["-c", WATCHDOG]).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    let mut watchdog = watchdog.process_group(0).spawn()?;
    let (group, started) = (Pid::from_child(&watchdog), Instant::now());
    let status = command.process_group(group.as_raw_pid()).spawn().and_then(|mut child| {
        while started.elapsed() < timeout && SIGNALS.received.load(SeqCst) == 0 && !must_stop() {
            if let Some(status) = child.wait_timeout(Duration::from_millis(20))? {
                return Ok(Some(status));
            }
        }
        // Kill the child directly too, since it may have left the process group.
        let _ = (kill_process_group(group, Signal::KILL), child.kill());
        child.wait().map(|_| None)
    });
    let _ = watchdog.kill();
    watchdog.wait().and(status)
}
