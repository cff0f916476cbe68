//! Which libcrypto a command loads. Each OpenSSL has its own configuration file, and the command
//! must keep the policy in that one.

use std::env;
use std::ffi::OsStr;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};
use nix::unistd::{AccessFlags, access};

/// The command's `PATH` need not have it.
const LDD: &str = "/usr/bin/ldd";
const USUAL_NAMES: &str = "libcrypto.so.1.1 libcrypto.so.3 libcrypto.so.4";
/// Linux's limits on a script's first line, and on scripts that interpret scripts.
const MAX_LINE_LEN: u64 = 256;
const MAX_SCRIPTS: usize = 5;

/// `None` if nothing points to one, as for a shell, a static program or a command that isn't there.
pub fn libcrypto(command: &OsStr) -> Result<Option<PathBuf>> {
    let Some(program) = program(command)? else {
        return Ok(None);
    };
    let mut found = loaded_by(Command::new(LDD).arg(&program))?;
    if found.is_empty() {
        // Python loads its library later, from folders that the program names. What this program
        // can reach as well is only the system's.
        let systems = within_reach(&env::current_exe()?)?;
        found = within_reach(&program)?;
        found.retain(|library| !systems.contains(library));
    }
    if let [first, second, ..] = &found[..] {
        bail!("it has both {} and {}", first.display(), second.display());
    }
    Ok(found.pop())
}

/// The machine code that executing `command` starts: its own, or its interpreter's.
fn program(command: &OsStr) -> Result<Option<PathBuf>> {
    let mut next = executable(command);
    for _ in 0..=MAX_SCRIPTS {
        let Some(file) = next else { break };
        let mut line = Vec::new();
        File::open(&file)
            .and_then(|file| BufReader::new(file.take(MAX_LINE_LEN)).read_until(b'\n', &mut line))
            .with_context(|| format!("cannot read {}", file.display()))?;
        let Some(line) = line.strip_prefix(b"#!") else {
            // The kernel resolves links before the loader looks beside a program, and ldd doesn't.
            return Ok(Some(file.canonicalize()?));
        };
        next = interpreter(line).and_then(executable);
    }
    Ok(None)
}

/// Sees through `env`, with its options and variables.
fn interpreter(line: &[u8]) -> Option<&OsStr> {
    let mut words = line.split(u8::is_ascii_whitespace);
    let mut word = words.find(|word| !word.is_empty())?;
    if word.ends_with(b"/env") {
        word = words.find(|word| !matches!(word, [] | [b'-', ..]) && !word.contains(&b'='))?;
    }
    Some(OsStr::from_bytes(word))
}

/// The file that `execvp` chooses.
fn executable(name: &OsStr) -> Option<PathBuf> {
    let folders = match name.as_bytes().contains(&b'/') {
        true => ".".into(),
        false => env::var_os("PATH").unwrap_or_else(|| "/bin:/usr/bin".into()),
    };
    env::split_paths(&folders)
        .map(|folder| folder.join(name))
        .find(|file| file.is_file() && access(file, AccessFlags::X_OK).is_ok())
}

/// The loader looks for a preloaded name in the program's own folders, and then the system's.
fn within_reach(program: &Path) -> Result<Vec<PathBuf>> {
    let mut ldd = Command::new(LDD);
    ldd.env("LD_PRELOAD", USUAL_NAMES)
        .env_remove("LD_LIBRARY_PATH");
    loaded_by(ldd.arg(program))
}

/// The libcryptos that `ldd` lists. It doesn't run the program.
fn loaded_by(ldd: &mut Command) -> Result<Vec<PathBuf>> {
    let mut ldd = ldd
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .with_context(|| format!("cannot run {LDD}"))?;
    let list = ldd.stdout.take().context("ldd has no output")?;
    let lines: Result<Vec<_>, _> = BufReader::new(list).split(b'\n').collect();
    // It fails for a static program, and there is no status if our caller ignores SIGCHLD.
    let _ = ldd.wait();
    lines?
        .iter()
        .filter_map(|line| libcrypto_in(line))
        .map(|path| Ok(path.canonicalize()?))
        .collect()
}

/// A line is `NAME => PATH (ADDRESS)`, `PATH (ADDRESS)` or `NAME => not found`.
fn libcrypto_in(line: &[u8]) -> Option<&Path> {
    let find = |text: &[u8]| line.windows(text.len()).rposition(|part| part == text);
    let start = find(b" => ").map_or(0, |arrow| arrow + " => ".len());
    let path = line.get(start..find(b" (0x")?)?.trim_ascii_start();
    let path = Path::new(OsStr::from_bytes(path));
    // Bundlers put a hash after the hyphen. libcrypto++ is another library.
    let ending = path.file_name()?.as_bytes().strip_prefix(b"libcrypto")?;
    matches!(ending, [b'.' | b'-', ..]).then_some(path)
}
