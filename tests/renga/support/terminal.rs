//! renga on a real pseudo-terminal of 80 by 24, and what that terminal shows.

use std::io::{Read, Write};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};

use super::env::{Env, RENGA};

pub struct Terminal {
    pub screen: vt100::Parser,
    pub master: Box<dyn MasterPty + Send>,
    keyboard: Box<dyn Write + Send>,
    output: Receiver<Vec<u8>>,
    child: Box<dyn Child + Send + Sync>,
}

fn spawn(env: &Env, args: &[&str]) -> (Box<dyn MasterPty + Send>, Box<dyn Child + Send + Sync>) {
    let pair = native_pty_system().openpty(PtySize { rows: 24, cols: 80, ..PtySize::default() }).unwrap();
    let mut command = CommandBuilder::new(RENGA);
    command.args(args);
    command.cwd(&env.dir);
    command.env_clear();
    env.variables().into_iter().for_each(|(name, value)| command.env(name, value));
    (pair.master, pair.slave.spawn_command(command).unwrap())
}

impl Terminal {
    /// Closes the terminal once it has shown `word`.
    pub fn ends_when_closed(env: &Env, args: &[&str], word: &str) -> bool {
        let (master, mut child) = spawn(env, args);
        let (mut reader, mut shown) = (master.try_clone_reader().unwrap(), Vec::new());
        while !String::from_utf8_lossy(&shown).contains(word) {
            let mut byte = [0];
            reader.read_exact(&mut byte).unwrap();
            shown.extend(byte);
        }
        drop((reader, master));
        let has_ended = (0..3000).any(|_| {
            std::thread::sleep(Duration::from_millis(10));
            child.try_wait().unwrap().is_some()
        });
        if !has_ended {
            child.kill().unwrap();
        }
        has_ended
    }

    pub fn start(env: &Env, args: &[&str]) -> Self {
        let (master, child) = spawn(env, args);
        let (sender, output) = channel();
        let mut reader = master.try_clone_reader().unwrap();
        std::thread::spawn(move || {
            let mut buffer = [0; 8192];
            while let Ok(length @ 1..) = reader.read(&mut buffer) {
                let _ = sender.send(buffer[..length].to_vec());
            }
        });
        Self {
            screen: vt100::Parser::default(),
            keyboard: master.take_writer().unwrap(),
            master,
            output,
            child,
        }
    }

    pub fn press(&mut self, keys: &str) {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
    }

    /// Takes as long as a person must before a deciding key counts.
    pub fn decide(&mut self, keys: &str) {
        std::thread::sleep(Duration::from_millis(600));
        self.press(keys);
    }

    /// Waits until the screen has all of `words`, and gives it.
    #[track_caller]
    pub fn shows(&mut self, words: &[&str]) -> String {
        let deadline = Instant::now() + Duration::from_secs(60);
        loop {
            let text = self.screen.screen().contents();
            if words.iter().all(|word| text.contains(word)) {
                return text;
            }
            let bytes = self.output.recv_timeout(deadline.saturating_duration_since(Instant::now()));
            self.screen.process(&bytes.unwrap_or_else(|_| panic!("no {words:?} on:\n{text}")));
        }
    }

    /// Waits for renga to end, and gives its exit status.
    pub fn finish(&mut self) -> u32 {
        while let Ok(bytes) = self.output.recv_timeout(Duration::from_secs(60)) {
            self.screen.process(&bytes);
        }
        self.child.wait().unwrap().exit_code()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        if self.child.try_wait().is_ok_and(|status| status.is_none()) {
            let _ = self.child.kill();
        }
    }
}
