//! Other programs, which end with the test that started them.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

/// Only a failing test waits this long.
pub const PATIENCE: Duration = Duration::from_secs(120);

pub struct Process(pub Child);

impl Process {
    /// Starts `command` with pipes on its standard input and output.
    pub fn start(command: &mut Command) -> Self {
        let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        Self(child.unwrap_or_else(|error| panic!("cannot start {command:?}: {error}")))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Either call fails only if the process has ended already.
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// A program that reads lines and writes lines of hex.
pub struct LinePeer {
    process: Process,
    lines: mpsc::Receiver<String>,
}

impl LinePeer {
    pub fn start(command: &mut Command) -> Self {
        let mut process = Process::start(command);
        let output = BufReader::new(process.0.stdout.take().unwrap());
        let (sender, lines) = mpsc::channel();
        thread::spawn(move || {
            output
                .lines()
                .map_while(Result::ok)
                .try_for_each(|line| sender.send(line))
        });
        Self { process, lines }
    }

    pub fn send(&mut self, line: &str) {
        writeln!(self.process.0.stdin.as_mut().unwrap(), "{line}").unwrap();
    }

    #[track_caller]
    pub fn receive(&mut self) -> Vec<u8> {
        let line = self.lines.recv_timeout(PATIENCE);
        hex::decode(line.expect("the peer gave no answer")).unwrap()
    }
}
