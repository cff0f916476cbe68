//! The command line.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use lexopt::Arg::{Long, Short, Value};
use lexopt::ValueExt;

const HELP: &str = "\
Usage: chasse-openssl run [OPTIONS] -- COMMAND [ARGUMENT...]
       chasse-openssl check [OPTIONS] [-- COMMAND]
       chasse-openssl install|uninstall [OPTIONS]

Commands:
  run        Execute COMMAND with the provider, under the policy of OpenSSL's configuration
  check      Say what run would give COMMAND, and time it against the built-in cipher
  install    Copy the provider into OpenSSL's modules folder. No program uses it until you ask
  uninstall  Delete that copy, and any lines that an earlier version added to the configuration

Options:
  --config FILE      OpenSSL's configuration [default: $OPENSSL_CONF, or the library's own]
  --libcrypto FILE   OpenSSL's library [default: the one that COMMAND loads, or the system's]
  --modules-dir DIR  Where the provider is installed [default: $OPENSSL_MODULES, or the library's]
  --module FILE      run, check: the provider to load [default: the installed one, or else
                     libchasse_openssl.so beside this command]. install: the provider to copy
  --backend NAME     run, check: use this back end instead of the fastest
  --usage-log FILE   run, check: append a line to FILE for each use of the provider
  --no-speed         check: leave out the timing
  -h, --help         Print this text
  -V, --version      Print the version

Exit status: 0 on success; 1 on failure, or if check finds a mistake in the settings; 2 for wrong
usage. run ends with COMMAND's own status, 127 if there is no such command, or 126 if it cannot be
executed.";

pub enum Request {
    Act(Options),
    Print(&'static str),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Action {
    Run,
    Check,
    Install,
    Uninstall,
}

pub struct Options {
    pub action: Action,
    pub config: Option<PathBuf>,
    pub libcrypto: Option<OsString>,
    pub module: Option<PathBuf>,
    pub modules_dir: Option<PathBuf>,
    pub backend: Option<String>,
    pub usage_log: Option<PathBuf>,
    pub speed: bool,
    /// The program and its arguments. It is not empty for `run`.
    pub command: Vec<OsString>,
}

pub fn parse<'a>(arguments: impl Iterator<Item = &'a OsStr>) -> Result<Request, lexopt::Error> {
    use Action::{Check, Install, Run, Uninstall};

    let mut parser = lexopt::Parser::from_args(arguments);
    let action = match parser
        .next()?
        .ok_or("give a command: run, check, install or uninstall")?
    {
        Value(word) if word == "run" => Run,
        Value(word) if word == "check" => Check,
        Value(word) if word == "install" => Install,
        Value(word) if word == "uninstall" => Uninstall,
        other => return help_or_version(other),
    };
    let mut options = Options {
        action,
        config: None,
        libcrypto: None,
        module: None,
        modules_dir: None,
        backend: None,
        usage_log: None,
        speed: true,
        command: Vec::new(),
    };
    while let Some(argument) = parser.next()? {
        match (argument, action) {
            (Long("config"), _) => options.config = Some(parser.value()?.into()),
            (Long("libcrypto"), _) => options.libcrypto = Some(parser.value()?),
            (Long("modules-dir"), _) => options.modules_dir = Some(parser.value()?.into()),
            (Long("module"), Run | Check | Install) => {
                options.module = Some(parser.value()?.into())
            }
            (Long("backend"), Run | Check) => options.backend = Some(parser.value()?.string()?),
            (Long("usage-log"), Run | Check) => options.usage_log = Some(parser.value()?.into()),
            (Long("no-speed"), Check) => options.speed = false,
            (Value(program), Run | Check) => {
                options.command.push(program);
                options.command.extend(parser.raw_args()?);
            }
            (other, _) => return help_or_version(other),
        }
    }
    if action == Run && options.command.is_empty() {
        return Err("give run a command to execute".into());
    }
    Ok(Request::Act(options))
}

fn help_or_version(argument: lexopt::Arg) -> Result<Request, lexopt::Error> {
    match argument {
        Short('h') | Long("help") => Ok(Request::Print(HELP)),
        Short('V') | Long("version") => Ok(Request::Print(concat!(
            "chasse-openssl ",
            env!("CARGO_PKG_VERSION")
        ))),
        other => Err(other.unexpected()),
    }
}
