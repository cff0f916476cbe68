//! The operator's command: runs programs with the provider, checks it, and installs it.

// Rust's own `main` ignores SIGPIPE and reopens closed standard streams. The command that `run`
// executes must inherit both as they were given to us.
#![no_main]

mod check;
mod config_file;
mod derived;
mod install;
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

fn act(options: &Options) -> Result<()> {
    let library = Libcrypto::open(options.libcrypto.as_deref())
        .context("name OpenSSL's library with --libcrypto")?;
    match options.action {
        Action::Run => run::run(library, options),
        Action::Check => check::check(library, options),
        Action::Install => install::install(library, options),
        Action::Uninstall => install::uninstall(library, options),
    }
}
