//! The operator's command: installs the provider, checks it and rolls it back.

mod check;
mod config_file;
mod install;
mod interruption;
mod mistakes;
mod options;
mod our_lines;
mod records;
mod speed;
mod terminal;

use std::process::ExitCode;

use anyhow::{Context, Result};
use chasse_libcrypto::Libcrypto;

use crate::config_file::ConfigFile;
use crate::options::{Action, Options, Request};
use crate::terminal::{complain, say};

fn main() -> ExitCode {
    let outcome = match options::parse() {
        Ok(Request::Run(options)) => run(options),
        Ok(Request::Print(text)) => text.lines().try_for_each(|line| say!("{line}")),
        Err(error) => {
            complain(&format!("{error}; see chasse-openssl --help"));
            return ExitCode::from(2);
        }
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            complain(&format!("{error:#}"));
            ExitCode::FAILURE
        }
    }
}

fn run(options: Options) -> Result<()> {
    let library = Libcrypto::open(options.libcrypto.as_deref())
        .context("name OpenSSL's library with --libcrypto")?;
    let config = ConfigFile::read(
        &options
            .config
            .clone()
            .unwrap_or_else(|| library.config_file()),
    )?;
    match options.action {
        Action::Install => interruption::deferred(|| install::install(library, &config, &options)),
        Action::Uninstall => interruption::deferred(|| install::uninstall(library, &config)),
        Action::Check => {
            check::check(library, &config)?;
            if options.speed {
                speed::compare(library)
            } else {
                Ok(())
            }
        }
    }
}
