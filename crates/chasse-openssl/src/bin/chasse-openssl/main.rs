//! The operator's command: runs programs with the provider, checks it, and installs it.

// Rust's own `main` ignores SIGPIPE and reopens closed standard streams. The command that `run`
// executes must inherit both as they were given to us.
#![no_main]

mod check;
mod config_file;
mod derived;
mod install;
mod linked;
mod mistakes;
mod module;
mod old_lines;
mod options;
mod readers;
mod records;
mod run;
mod speed;
mod store;
mod terminal;
mod trial;

use std::ffi::{CStr, OsStr, c_char, c_int};
use std::os::unix::ffi::OsStrExt;

use anyhow::{Context, Result};
use chasse_libcrypto::Libcrypto;

use crate::options::{Action, Options, Request};
use crate::run::NotExecuted;
use crate::terminal::{complain, say};

#[expect(unsafe_code, reason = "the C library calls this")]
#[unsafe(no_mangle)]
unsafe extern "C" fn main(count: c_int, arguments: *const *const c_char) -> c_int {
    // SAFETY: there are `count` C strings, which last as long as the process.
    let argument = |index| unsafe { CStr::from_ptr(*arguments.add(index)) };
    let arguments = (1..count as usize).map(|index| OsStr::from_bytes(argument(index).to_bytes()));
    let outcome = match options::parse(arguments) {
        Ok(Request::Act(options)) => act(&options),
        Ok(Request::Print(text)) => text.lines().try_for_each(|line| say!("{line}")),
        Err(error) => {
            complain(&format!("{error}; see chasse-openssl --help"));
            return 2;
        }
    };
    let Err(error) = outcome else { return 0 };
    complain(&format!("{error:#}"));
    error.downcast_ref().map_or(1, NotExecuted::status)
}

/// The named library, or else the command's, or else the system's.
fn library(options: &Options) -> Result<Libcrypto> {
    const ADVICE: &str = "name OpenSSL's library with --libcrypto";
    if let (None, Some(command)) = (&options.libcrypto, options.command.first()) {
        let shown = command.display();
        let linked = linked::libcrypto(command)
            .with_context(|| format!("cannot tell which OpenSSL '{shown}' uses; {ADVICE}"))?;
        if let Some(file) = linked {
            return Libcrypto::open(Some(file.as_os_str())).with_context(|| {
                format!("'{shown}' can't use the provider; start it without run")
            });
        }
    }
    Libcrypto::open(options.libcrypto.as_deref()).context(ADVICE)
}

fn act(options: &Options) -> Result<()> {
    let library = library(options)?;
    match options.action {
        Action::Run => run::run(library, options),
        Action::Check => check::check(library, options),
        Action::Install => install::install(library, options),
        Action::Uninstall => install::uninstall(library, options),
    }
}
