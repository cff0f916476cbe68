//! Where a private configuration is kept.
//!
//! Nobody is left to delete it once the command is executed, and it must not go: a child that
//! starts without it gets no policy at all. It can't be a descriptor, since daemons close theirs.
//! So it is a file that stays, and that every later run with the same text and readers shares.

use std::env;
use std::fs::{self, DirBuilder, OpenOptions, Permissions};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use nix::unistd::geteuid;

use crate::readers::Readers;

/// Only root writes in the first. A container with a read-only root still has the last.
const PLACES: [&str; 3] = ["/run", "/tmp", "/dev/shm"];
/// systemd-tmpfiles never deletes a sticky file for its age.
const STICKY: u32 = 0o1000;
/// A child under another user can open a file whose name it was given, and can't list the others.
const FOLDER_MODE: u32 = 0o711;

/// The path of a file that holds `text`.
pub fn keep(text: &[u8], readers: Readers) -> Result<PathBuf> {
    // It comes last because it is often a job's own, and goes when the job ends.
    let chosen = env::var_os("TMPDIR").map(PathBuf::from);
    let mut failures = Vec::new();
    for place in PLACES.map(PathBuf::from).into_iter().chain(chosen) {
        match own_folder(&place).and_then(|folder| find_or_write(&folder, text, readers)) {
            Ok(path) => return Ok(path),
            Err(error) => failures.push(format!("{}: {error}", place.display())),
        }
    }
    bail!(
        "there is nowhere to keep the private configuration ({}); set TMPDIR to a folder that you \
         may write to and every user may enter",
        failures.join("; ")
    )
}

/// Whoever can replace the file can load code into the command, so nobody else may control any
/// folder on the way to it.
fn own_folder(place: &Path) -> Result<PathBuf> {
    // In a user namespace, root's files may appear under another number.
    let (user, root) = (geteuid().as_raw(), fs::metadata("/")?.uid());
    let place = place.canonicalize()?;
    for folder in place.ancestors() {
        let (metadata, shown) = (folder.metadata()?, folder.display());
        let mode = metadata.mode();
        ensure!(mode & 0o011 == 0o011, "not every user may enter {shown}");
        ensure!(
            [user, root, 0].contains(&metadata.uid()) && (mode & 0o022 == 0 || mode & STICKY != 0),
            "another user may change {shown}"
        );
    }
    let folder = place.join(format!("chasse-openssl-{user}"));
    match DirBuilder::new().mode(FOLDER_MODE).create(&folder) {
        Err(error) if error.kind() != ErrorKind::AlreadyExists => return Err(error.into()),
        _ => {}
    }
    let metadata = folder.symlink_metadata()?;
    ensure!(
        metadata.is_dir() && metadata.uid() == user && metadata.mode() & 0o022 == 0,
        "{} is not yours alone",
        folder.display()
    );
    // The umask may have taken bits away.
    fs::set_permissions(&folder, Permissions::from_mode(FOLDER_MODE))?;
    Ok(folder)
}

/// A file that is still being written, or was cut short, equals no text, so nothing refers to it.
fn find_or_write(folder: &Path, text: &[u8], readers: Readers) -> Result<PathBuf> {
    for entry in folder.read_dir()? {
        let path = entry?.path();
        let is_alike =
            |kept: fs::Metadata| kept.len() == text.len() as u64 && Readers::of(&kept) == readers;
        if path.metadata().is_ok_and(is_alike) && fs::read(&path).is_ok_and(|kept| kept == text) {
            return Ok(path);
        }
    }
    let mut name = [0; 16];
    if let Err(error) = getrandom::fill(&mut name) {
        bail!("cannot choose a name: {error}");
    }
    let path = folder.join(format!("{:032x}.cnf", u128::from_le_bytes(name)));
    let mut file = OpenOptions::new()
        .write(true)
        .create_new(true)
        .mode(0o400)
        .open(&path)?;
    fchown(&file, Some(readers.user), readers.group)
        .and_then(|()| file.set_permissions(Permissions::from_mode(STICKY | readers.mode)))
        .and_then(|()| file.write_all(text))
        .inspect_err(|_| {
            let _ = fs::remove_file(&path);
        })?;
    Ok(path)
}
