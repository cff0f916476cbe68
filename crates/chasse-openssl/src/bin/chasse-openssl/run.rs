//! `run`: becomes the command, with `OPENSSL_CONF` naming the private configuration.

use std::ffi::{CString, OsString, c_int};
use std::os::unix::ffi::OsStrExt;
use std::{env, fmt};

use anyhow::Result;
use chasse_libcrypto::Libcrypto;
use nix::errno::Errno;
use nix::unistd::execvp;

use crate::derived::Derived;
use crate::options::Options;
use crate::terminal::complain;
use crate::{mistakes, store};

/// Returns only if it fails.
pub fn run(library: Libcrypto, options: &Options) -> Result<()> {
    let derived = Derived::new(library, options)?;
    // A log that has been rotated away must not keep a server from starting.
    if let Err(mistake) = mistakes::find(&derived.config) {
        complain(&format!("warning: {mistake:#}"));
    }
    let path = store::keep(&derived.text, derived.readers)?;
    #[expect(
        unsafe_code,
        reason = "the command inherits this process's environment"
    )]
    // SAFETY: this process has one thread.
    unsafe {
        env::set_var("OPENSSL_CONF", path);
    }
    let command = (options
        .command
        .iter()
        .map(|word| CString::new(word.as_bytes())))
    .collect::<Result<Vec<_>, _>>()?;
    // The standard library's `exec` would reset SIGPIPE, which systemd has a service ignore.
    let Err(reason) = execvp(&command[0], &command);
    Err(NotExecuted(options.command[0].clone(), reason).into())
}

/// A program, and why it could not be executed.
#[derive(Debug)]
pub struct NotExecuted(OsString, Errno);

impl NotExecuted {
    /// The exit status that a shell would give.
    pub fn status(&self) -> c_int {
        if self.1 == Errno::ENOENT { 127 } else { 126 }
    }
}

impl fmt::Display for NotExecuted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "cannot execute '{}': {}",
            self.0.display(),
            self.1.desc()
        )
    }
}

impl std::error::Error for NotExecuted {}
