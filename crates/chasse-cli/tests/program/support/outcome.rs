//! What a run printed and how it ended.

use std::process::{Child, ExitStatus};

/// The documented exit codes.
pub mod exit {
    pub const FILE: i32 = 1;
    pub const USAGE: i32 = 2;
    pub const NO_MATCH: i32 = 3;
    pub const DAMAGED: i32 = 4;
    pub const BAD_KEY: i32 = 5;
}

#[must_use]
pub struct Outcome {
    pub status: ExitStatus,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

impl Outcome {
    pub fn of(child: Child) -> Self {
        let output = child.wait_with_output().unwrap();
        Self {
            status: output.status,
            stdout: output.stdout,
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }

    /// Standard output.
    #[track_caller]
    pub fn succeeds(self) -> Vec<u8> {
        assert!(self.status.success(), "{}: {}", self.status, self.stderr);
        self.stdout
    }

    #[track_caller]
    pub fn text(self) -> String {
        String::from_utf8(self.succeeds()).unwrap()
    }

    /// Checks standard output without printing megabytes on a mismatch.
    #[track_caller]
    pub fn prints(self, expected: &[u8]) {
        let found = self.succeeds();
        assert_eq!(found.len(), expected.len());
        assert!(found == expected, "the output differs");
    }

    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        assert!(
            self.stderr.contains(words),
            "no {words:?} in: {}",
            self.stderr
        );
        self
    }

    /// Checks the exit code, the cause and that there is advice. Returns standard output.
    #[track_caller]
    pub fn fails(self, code: i32, cause: &str) -> Vec<u8> {
        assert_eq!(self.status.code(), Some(code), "{}", self.stderr);
        let from_parser = self.stderr.starts_with("error:");
        let advice = if from_parser {
            "--help"
        } else {
            "chasse: hint: "
        };
        self.says(cause).says(advice).stdout
    }
}
