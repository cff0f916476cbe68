//! The command line.

use std::ffi::OsString;
use std::path::PathBuf;

use lexopt::Arg::{Long, Short, Value};

const HELP: &str = "\
Usage: chasse-openssl COMMAND [OPTIONS]

Commands:
  install    Copy the provider into place and prefer it in OpenSSL's configuration
  check      Say whether programs get the provider, and time it against the built-in
  uninstall  Take out what install put in

Options:
  --config FILE      OpenSSL's configuration [default: $OPENSSL_CONF, or the system's]
  --libcrypto FILE   OpenSSL's library [default: the system's]
  --module FILE      install: the provider [default: libchasse_openssl.so beside this command]
  --modules-dir DIR  install: where the provider goes [default: $OPENSSL_MODULES, or the system's]
  --no-speed         check: leave out the timing
  -h, --help         Print this text
  -V, --version      Print the version

Exit status: 0 on success; 1 on failure, or if check finds the provider unused or a mistake in its
settings; 2 for wrong usage.";

pub enum Request {
    Run(Options),
    Print(&'static str),
}

#[derive(Clone, Copy)]
pub enum Action {
    Install,
    Check,
    Uninstall,
}

pub struct Options {
    pub action: Action,
    pub config: Option<PathBuf>,
    pub libcrypto: Option<OsString>,
    pub module: Option<PathBuf>,
    pub modules_dir: Option<PathBuf>,
    pub speed: bool,
}

pub fn parse() -> Result<Request, lexopt::Error> {
    let mut parser = lexopt::Parser::from_env();
    let action = match parser
        .next()?
        .ok_or("give a command: install, check or uninstall")?
    {
        Value(word) if word == "install" => Action::Install,
        Value(word) if word == "check" => Action::Check,
        Value(word) if word == "uninstall" => Action::Uninstall,
        other => return help_or_version(other),
    };
    let mut options = Options {
        action,
        config: None,
        libcrypto: None,
        module: None,
        modules_dir: None,
        speed: true,
    };
    while let Some(argument) = parser.next()? {
        match (argument, action) {
            (Long("config"), _) => options.config = Some(parser.value()?.into()),
            (Long("libcrypto"), _) => options.libcrypto = Some(parser.value()?),
            (Long("module"), Action::Install) => options.module = Some(parser.value()?.into()),
            (Long("modules-dir"), Action::Install) => {
                options.modules_dir = Some(parser.value()?.into())
            }
            (Long("no-speed"), Action::Check) => options.speed = false,
            (other, _) => return help_or_version(other),
        }
    }
    Ok(Request::Run(options))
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
