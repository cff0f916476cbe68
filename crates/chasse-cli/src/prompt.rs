//! Questions put to the user on the terminal itself, so that standard input stays free for data.
//!
//! An answer is an ordinary line, read with echo off. Editing, Ctrl-C and Ctrl-Z stay the
//! terminal's own work.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use chasse_age::Passphrase;

pub use self::system::{is_hiding, may_have_cut};
use crate::{stdio, terminal};

/// Keeps this program's threads apart. A lock on the terminal keeps programs apart.
static TURN: Mutex<()> = Mutex::new(());
/// Set when typed armor has ended by itself: an Enter or a Ctrl-D may still follow it.
pub static FOLLOWS_PASTE: AtomicBool = AtomicBool::new(false);

/// The terminal, reserved for one or more questions.
pub struct Prompt {
    terminal: File,
    _turn: MutexGuard<'static, ()>,
}

impl Prompt {
    pub fn open() -> io::Result<Self> {
        let turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        terminal::clear_bar();
        Ok(Self {
            terminal: system::open()?,
            _turn: turn,
        })
    }

    /// Shows `text` to the person at the terminal, and never to a log.
    pub fn show(&self, text: &[u8]) -> io::Result<()> {
        stdio::write_all(&mut &self.terminal, text)
    }

    /// The bytes that are typed, up to Enter.
    pub fn ask(&self, question: &str, is_secret: bool) -> io::Result<Passphrase> {
        let question = terminal::escape(question) + " ";
        let mut answer = system::ask(self, &question, is_secret)?;
        let is_blank = answer
            .as_ref()
            .is_none_or(|line| line.as_bytes().is_empty());
        if FOLLOWS_PASTE.swap(false, Ordering::Relaxed) && is_blank {
            answer = system::ask(self, &question, is_secret)?;
        }
        answer.ok_or_else(|| io::Error::new(ErrorKind::UnexpectedEof, "nothing was typed"))
    }
}

impl Drop for Prompt {
    fn drop(&mut self) {
        system::unlock();
    }
}

/// Runs `draw`, unless a question is being asked, here or by another chasse.
pub fn if_idle(draw: impl FnOnce()) {
    if let Ok(_turn) = TURN.try_lock()
        && system::try_lock()
    {
        draw();
        system::unlock();
    }
}

#[cfg(unix)]
mod system {
    use std::io::{IsTerminal, Read};
    use std::os::fd::BorrowedFd;

    use rustix::fs::{FlockOperation, fcntl_lock};
    use rustix::io::{Errno, retry_on_intr};
    use rustix::stdio::{stderr, stdin, stdout};
    use rustix::termios::{self, InputModes, LocalModes, OptionalActions};
    use zeroize::Zeroizing;

    use super::{ErrorKind, File, Passphrase, Prompt, io, stdio};
    use crate::signals::{self, Terminal};

    /// Linux's terminals drop what doesn't fit in a line of this length.
    const LINE_LEN: usize = 4096;

    pub fn open() -> io::Result<File> {
        let controlling = File::options().read(true).write(true).open("/dev/tty");
        controlling.or_else(|error| {
            if stdin().is_terminal() {
                stdio::input()
            } else {
                Err(error)
            }
        })
    }

    /// The terminal's own device. A lock on /dev/tty would be shared with every other terminal.
    fn device() -> Option<BorrowedFd<'static>> {
        [stderr(), stdin(), stdout()]
            .into_iter()
            .find(IsTerminal::is_terminal)
    }

    /// Where there are no locks, prompts go ahead.
    pub fn try_lock() -> bool {
        let outcome =
            device().map(|file| fcntl_lock(file, FlockOperation::NonBlockingLockExclusive));
        !matches!(outcome, Some(Err(Errno::AGAIN | Errno::ACCESS)))
    }

    pub fn unlock() {
        device().map(|file| fcntl_lock(file, FlockOperation::Unlock));
    }

    fn has_mode(file: impl std::os::fd::AsFd, mode: LocalModes) -> Option<bool> {
        Some(termios::tcgetattr(file).ok()?.local_modes.contains(mode))
    }

    /// Whether some program seems to be reading a secret from the terminal.
    pub fn is_hiding() -> bool {
        device().and_then(|file| has_mode(file, LocalModes::ECHO)) == Some(false)
    }

    /// Whether a line of `len` bytes from `terminal` may have been longer.
    pub fn may_have_cut(terminal: &File, len: usize) -> bool {
        len >= LINE_LEN && has_mode(terminal, LocalModes::ICANON) == Some(true)
    }

    /// `None` is for Ctrl-D.
    pub fn ask(prompt: &Prompt, question: &str, is_secret: bool) -> io::Result<Option<Passphrase>> {
        loop {
            let answer = take_over(&prompt.terminal, is_secret)
                .and_then(|()| prompt.show(question.as_bytes()))
                .and_then(|()| read_line(&prompt.terminal, is_secret));
            signals::uninterrupted(|undo| undo.terminal.take().map(|mut taken| taken.restore()));
            match answer {
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Ok(Some(_)) if !is_secret => return answer,
                _ => return prompt.show(b"\n").and(answer),
            }
        }
    }

    fn take_over(terminal: &File, is_secret: bool) -> io::Result<()> {
        // A job in the background stops here, before it holds or has changed anything.
        termios::tcdrain(terminal)?;
        let locked = device().filter(|&file| {
            retry_on_intr(|| fcntl_lock(file, FlockOperation::LockExclusive)).is_ok()
        });
        let (file, settings) = (terminal.try_clone()?, termios::tcgetattr(terminal)?);
        let mut ours = settings.clone();
        ours.input_modes.insert(InputModes::ICRNL);
        ours.local_modes
            .insert(LocalModes::ICANON | LocalModes::ISIG);
        ours.local_modes.remove(LocalModes::ECHONL);
        ours.local_modes.set(LocalModes::ECHO, !is_secret);
        signals::uninterrupted(|undo| {
            undo.terminal = Some(Terminal {
                file,
                settings,
                locked,
                is_restored: false,
            });
            Ok(termios::tcsetattr(terminal, OptionalActions::Now, &ours)?)
        })
    }

    /// Fails with `Interrupted` if the job was stopped, and the terminal has been someone else's.
    fn read_line(mut terminal: &File, is_secret: bool) -> io::Result<Option<Passphrase>> {
        let mut line = Zeroizing::new(Vec::with_capacity(LINE_LEN));
        let mut byte = [0];
        while !may_have_cut(terminal, line.len() + 1) {
            let is_readable = stdio::is_readable(terminal, 100);
            let was_stopped =
                signals::uninterrupted(|undo| undo.terminal.iter().any(|taken| taken.is_restored));
            if was_stopped || is_secret && has_mode(terminal, LocalModes::ECHO) == Some(true) {
                return Err(ErrorKind::Interrupted.into());
            } else if is_readable {
                match (terminal.read(&mut byte)?, byte) {
                    (0, _) if line.is_empty() => return Ok(None),
                    (0, _) | (_, [b'\n']) => {
                        return Ok(Some(Passphrase::new(
                            line.strip_suffix(b"\r").unwrap_or(&line),
                        )));
                    }
                    _ => line.extend(byte),
                }
            }
        }
        termios::tcflush(terminal, termios::QueueSelector::IFlush)?;
        Err(io::Error::other("the line is longer than a terminal takes"))
    }
}

#[cfg(windows)]
mod system {
    use std::io::BufRead;

    use super::{File, Passphrase, Prompt, io};

    pub fn open() -> io::Result<File> {
        File::options().write(true).open("CONOUT$")
    }

    pub fn try_lock() -> bool {
        true
    }

    pub fn unlock() {}

    pub fn is_hiding() -> bool {
        false
    }

    pub fn may_have_cut(_: &File, _: usize) -> bool {
        false
    }

    pub fn ask(prompt: &Prompt, question: &str, is_secret: bool) -> io::Result<Option<Passphrase>> {
        let line = if is_secret {
            Some(rpassword::prompt_password(question)?)
        } else {
            prompt.show(question.as_bytes())?;
            io::BufReader::new(File::open("CONIN$")?)
                .lines()
                .next()
                .transpose()?
        };
        Ok(line.map(Passphrase::new))
    }
}
