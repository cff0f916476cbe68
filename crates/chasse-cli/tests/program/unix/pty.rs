//! The program on a pseudo-terminal of its own.

use std::fs::File;
use std::io::{Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, ExitStatus};
use std::time::Duration;
use std::{io, thread};

use rustix::fs::{Mode, OFlags};
use rustix::pty::{self, OpenptFlags};
use rustix::termios::{self, LocalModes};

use crate::support::{PROGRAM, Sandbox};

pub struct Terminal {
    master: File,
    child: Child,
    shown: Vec<u8>,
}

impl Terminal {
    pub fn run(sandbox: &Sandbox, arguments: &str) -> Self {
        let master = File::from(pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap());
        pty::grantpt(&master)
            .and_then(|()| pty::unlockpt(&master))
            .unwrap();
        let name = pty::ptsname(&master, Vec::new()).unwrap();
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
        let slave = rustix::fs::open(name, flags, Mode::empty()).unwrap();

        let mut command = sandbox.command(PROGRAM);
        command.args(arguments.split(' ')).env("TERM", "xterm");
        command.stdin(slave.try_clone().unwrap());
        command.stdout(slave.try_clone().unwrap()).stderr(slave);
        #[expect(
            unsafe_code,
            reason = "only the child can choose its controlling terminal"
        )]
        // SAFETY: between fork and exec, the closure makes three system calls and allocates nothing.
        unsafe {
            command.pre_exec(|| {
                // Tests that run in the background inherit an order to ignore Ctrl-C.
                libc::signal(libc::SIGINT, libc::SIG_DFL);
                rustix::process::setsid()?;
                rustix::process::ioctl_tiocsctty(rustix::stdio::stdin()).map_err(io::Error::from)
            });
        }
        Self {
            master,
            child: command.spawn().unwrap(),
            shown: Vec::new(),
        }
    }

    fn echoes(&self) -> bool {
        let settings = termios::tcgetattr(&self.master).unwrap();
        settings.local_modes.contains(LocalModes::ECHO)
    }

    /// Whether there was more to read. Linux reports the end as an error.
    fn read_more(&mut self) -> bool {
        let mut buffer = [0; 4096];
        let count = self.master.read(&mut buffer).unwrap_or(0);
        self.shown.extend(&buffer[..count]);
        count > 0
    }

    fn screen(&self) -> String {
        String::from_utf8_lossy(&self.shown).into()
    }

    /// Types `keys` once `words` are on the screen.
    pub fn answer(mut self, words: &str, keys: &str) -> Self {
        while !self.screen().contains(words) {
            assert!(self.read_more(), "no {words:?} in: {}", self.screen());
        }
        self.master.write_all(keys.as_bytes()).unwrap();
        self
    }

    /// Like `answer`, but also waits for the terminal to stop showing what is typed.
    pub fn answer_hidden(self, words: &str, keys: &str) -> Self {
        let asked = self.answer(words, "");
        let is_hidden = (0..12_000).any(|_| {
            thread::sleep(Duration::from_millis(10));
            !asked.echoes()
        });
        assert!(is_hidden, "the prompt shows what is typed");
        asked.answer(words, keys)
    }

    /// The exit status and all that was shown.
    pub fn finish(mut self) -> (ExitStatus, String) {
        while self.read_more() {}
        let status = self.child.wait().unwrap();
        assert!(self.echoes(), "the terminal was left without echo");
        (status, self.screen())
    }

    #[track_caller]
    pub fn exits(self, code: i32, words: &str) -> String {
        let (status, screen) = self.finish();
        assert_eq!(status.code(), Some(code), "{screen}");
        assert!(screen.contains(words), "no {words:?} in: {screen}");
        screen
    }
}
