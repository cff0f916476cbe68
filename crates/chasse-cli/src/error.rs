//! Failures as the user sees them: a cause, what to do about it, and an exit code.

use std::fmt::{self, Display};
use std::io::{self, ErrorKind};
use std::process::ExitCode;

use crate::terminal;

pub type Result<T> = std::result::Result<T, Error>;

/// The exit codes. Scripts depend on them, so they never change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    File = 1,
    Usage = 2,
    NoMatch = 3,
    Damaged = 4,
    BadKey = 5,
    /// What a shell reports after SIGPIPE.
    ClosedPipe = 141,
}

impl From<Status> for ExitCode {
    fn from(status: Status) -> Self {
        Self::from(status as u8)
    }
}

#[derive(Debug)]
pub struct Error {
    status: Status,
    cause: String,
    hint: String,
}

impl Error {
    pub fn new(status: Status, cause: impl Into<String>, hint: impl Into<String>) -> Self {
        Self {
            status,
            cause: cause.into(),
            hint: hint.into(),
        }
    }

    /// The system refused to `action` ("read", "write") the file called `name`.
    pub fn io(action: &str, name: impl Display, error: &io::Error) -> Self {
        let hint = match error.kind() {
            ErrorKind::NotFound | ErrorKind::NotADirectory => {
                "check the name, and that its folder exists"
            }
            ErrorKind::PermissionDenied => "check the permissions of the file and of its folder",
            ErrorKind::IsADirectory => "name a file; to encrypt a folder, pipe `tar c` into chasse",
            ErrorKind::StorageFull | ErrorKind::QuotaExceeded => {
                "free some space, or write to another disk"
            }
            ErrorKind::FileTooLarge => "raise `ulimit -f`, or use a disk that takes larger files",
            ErrorKind::ReadOnlyFilesystem => "write to another disk",
            _ => "check the name and the device, then try again",
        };
        let status = match error.kind() {
            ErrorKind::BrokenPipe => Status::ClosedPipe,
            _ => Status::File,
        };
        Self::new(status, format!("cannot {action} {name}: {error}"), hint)
    }

    pub fn status(&self) -> Status {
        self.status
    }

    pub fn with_status(self, status: Status) -> Self {
        Self { status, ..self }
    }

    pub fn report(&self) {
        // The reader left on purpose, as `head` does.
        if self.status != Status::ClosedPipe {
            terminal::notice(format!("error: {}", self.cause));
            terminal::notice(format!("hint: {}", self.hint));
        }
    }
}

impl Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.cause)
    }
}

impl std::error::Error for Error {}

/// Readers and writers pass their errors through `std::io` already explained.
impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        Self::other(error)
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        error
            .downcast()
            .unwrap_or_else(|error| Self::io("process", "the data", &error))
    }
}

/// One of the `age` crate's messages, on one line and without its text-direction marks.
pub fn one_line(message: impl Display) -> String {
    let text = message.to_string().replace(['\u{2068}', '\u{2069}'], "");
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
