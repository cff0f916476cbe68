//! The `chasse` program: files in the age format, sealed with this workspace's cipher.

mod args;
mod commands;
mod error;
mod format;
mod input;
mod keys;
mod output;
mod progress;
mod prompt;
mod range;
mod stdio;
mod terminal;

use std::process::ExitCode;

use clap::Parser;

use crate::args::Cli;
use crate::error::Status;

fn main() -> ExitCode {
    let outcome = match Cli::try_parse() {
        Ok(cli) => commands::run(cli.command),
        Err(usage) if usage.use_stderr() => {
            // clap quotes arguments as they were typed.
            usage.to_string().lines().for_each(terminal::print_line);
            return Status::Usage.into();
        }
        Err(help) => output::print(help.to_string().as_bytes()),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            error.report();
            error.status().into()
        }
    }
}
