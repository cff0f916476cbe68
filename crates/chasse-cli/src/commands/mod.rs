//! The subcommands, and the checks that they share.

mod decrypt;
mod each;
mod encrypt;
mod inspect;
mod keygen;
mod manual;
mod rekey;
mod speed;

use std::path::{Path, PathBuf};

use crate::args::{Command, Source, Target};
use crate::error::{Error, Result, Status};
use crate::input::Input;
use crate::keys::own;
use crate::output::{Content, Destination};
use crate::stdio;

pub fn run(command: Command) -> Result<()> {
    match command {
        Command::Encrypt(args) => encrypt::run(&args),
        Command::Decrypt(args) => decrypt::run(&args),
        Command::Verify(args) => decrypt::verify(&args),
        Command::Rekey(args) => rekey::run(&args),
        Command::Inspect(args) => inspect::run(&args),
        Command::Keygen(args) => keygen::run(&args),
        Command::Speed => speed::run(),
        Command::Completions { shell } => manual::completions(shell),
        Command::Man => manual::man_page(),
    }
}

/// The input of a command without `--each`.
fn only_path(source: &Source) -> Result<&Path> {
    match &source.paths[..] {
        [] => Ok(Path::new("-")),
        [path] => Ok(path),
        _ => Err(Error::new(
            Status::Usage,
            "more than one input is named",
            "add --each, or name one",
        )),
    }
}

fn open_input<'a>(path: &'a Path, key_files: impl Iterator<Item = &'a PathBuf>) -> Result<Input> {
    check_standard_input(path, key_files)?;
    Input::open(path)
}

/// The first reader would leave the second nothing, and an empty file encrypts perfectly well.
fn check_standard_input<'a>(
    path: &'a Path,
    key_files: impl Iterator<Item = &'a PathBuf>,
) -> Result<()> {
    let readers = key_files.map(PathBuf::as_path).chain([path]);
    let is_stdin = |path: &&Path| stdio::is_named_by(path) || *path == Path::new("/dev/stdin");
    if readers.filter(is_stdin).count() > 1 {
        return Err(Error::new(
            Status::Usage,
            "standard input is named for more than one purpose",
            "name a file for the data, or for the key",
        ));
    }
    Ok(())
}

/// The output, if it would destroy neither the input nor a key.
fn choose_destination<'a>(
    target: &Target,
    content: Content,
    input: Option<&Input>,
    mut key_files: impl Iterator<Item = &'a PathBuf>,
) -> Result<Destination> {
    let path = target.output.as_deref();
    // Checked as if forced first, so that nobody is told to add --force when it wouldn't help.
    let forced = Destination::new(path, true, content)?;
    if let Some(input) = input {
        forced.spare_input(input)?;
    }
    key_files.try_for_each(|file| forced.spare_key_file(file))?;
    if let Ok(own_key) = own::path() {
        forced.spare_key_file(&own_key)?;
    }
    Destination::new(path, target.force, content)
}

/// Refuses to replace the file at `path` if it is a key.
fn spare_keys<'a>(path: &Path, key_files: impl Iterator<Item = &'a PathBuf>) -> Result<()> {
    let target = Target {
        output: Some(Path::new(".").join(path)),
        force: true,
    };
    choose_destination(&target, Content::Plaintext, None, key_files).map(drop)
}
