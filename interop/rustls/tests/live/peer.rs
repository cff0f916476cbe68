//! Another program, which ends with the test that started it.

use std::io::Write;
use std::net::SocketAddr;
use std::process::{Child, Command};
use std::time::{Duration, Instant};
use std::{fs, thread};

use tempfile::NamedTempFile;

/// Only a failing test waits this long.
pub const PATIENCE: Duration = Duration::from_secs(120);

pub struct Peer {
    child: Child,
    output: NamedTempFile,
}

impl Peer {
    pub fn start(command: &mut Command) -> Self {
        let output = NamedTempFile::new().unwrap();
        let child = command
            .stdout(output.as_file().try_clone().unwrap())
            .stderr(output.as_file().try_clone().unwrap())
            .spawn()
            .unwrap_or_else(|error| panic!("cannot start {command:?}: {error}"));
        Self { child, output }
    }

    pub fn type_in(&mut self, text: &str) {
        let input = self.child.stdin.as_mut().unwrap();
        input.write_all(text.as_bytes()).unwrap();
    }

    fn output(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.output.path()).unwrap()).into_owned()
    }

    /// Tries `attempt` on the peer's output so far, until it succeeds or the peer has ended.
    #[track_caller]
    pub fn wait_for<T>(&mut self, what: &str, mut attempt: impl FnMut(&str) -> Option<T>) -> T {
        let deadline = Instant::now() + PATIENCE;
        loop {
            let last_chance = self.child.try_wait().unwrap().is_some() || Instant::now() > deadline;
            if let Some(found) = attempt(&self.output()) {
                return found;
            }
            assert!(!last_chance, "the peer never gave {what:.80}");
            thread::sleep(Duration::from_millis(5));
        }
    }

    #[track_caller]
    pub fn assert_prints(&mut self, text: &str) {
        self.wait_for(text, |output| output.contains(text).then_some(()));
    }

    /// Where a server that was asked for any free port says that it listens.
    pub fn address(&mut self) -> SocketAddr {
        self.wait_for("its address", |output| {
            let (address, _) = output.split_once("ACCEPT ")?.1.split_once('\n')?;
            address.parse().ok()
        })
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        // Either call fails only if the peer has ended already.
        let _ = self.child.kill();
        let _ = self.child.wait();
        if thread::panicking() {
            eprintln!("the peer printed:\n{:.8000}", self.output());
        }
    }
}
