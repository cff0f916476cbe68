//! Finds the files under the names on a command line, and follows no link.

use std::ffi::OsStr;
use std::fs::{self, FileType};
use std::io;
use std::path::{Path, PathBuf};

use crate::error::{Error, Result, Status};
use crate::output;

pub struct Walk<'a> {
    named: std::slice::Iter<'a, PathBuf>,
    /// Which files in a folder are wanted.
    is_wanted: fn(&Path) -> bool,
    /// The folders being walked. Each is listed whole before anything is written in it, and only
    /// its names are kept, since it may have very many.
    folders: Vec<(PathBuf, Listing)>,
}

type Listing = Vec<(Box<OsStr>, FileType)>;

pub enum Found {
    File(PathBuf),
    /// A link, a device or the like, in a folder.
    Other,
}

impl<'a> Walk<'a> {
    pub fn new(named: &'a [PathBuf], is_wanted: fn(&Path) -> bool) -> Self {
        Self {
            named: named.iter(),
            is_wanted,
            folders: Vec::new(),
        }
    }

    /// The next entry, and whether it was named.
    fn next_entry(&mut self) -> Option<(PathBuf, io::Result<FileType>, bool)> {
        while let Some((folder, listing)) = self.folders.last_mut() {
            match listing.pop() {
                Some((name, kind)) => return Some((folder.join(&*name), Ok(kind), false)),
                None => self.folders.pop(),
            };
        }
        let path = self.named.next()?;
        Some((
            path.clone(),
            path.symlink_metadata().map(|found| found.file_type()),
            true,
        ))
    }
}

impl Iterator for Walk<'_> {
    type Item = Result<Found>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let (path, kind, is_named) = self.next_entry()?;
            let fail = |error| Some(Err(Error::io("read", path.display(), &error)));
            match kind {
                Err(error) => return fail(error),
                Ok(kind) if kind.is_dir() => match list(&path) {
                    Ok(listing) => self.folders.push((path, listing)),
                    Err(error) => return fail(error),
                },
                Ok(_) if !is_named && (!(self.is_wanted)(&path) || output::is_hidden(&path)) => {}
                Ok(kind) if kind.is_file() => return Some(Ok(Found::File(path))),
                Ok(_) if is_named => {
                    let cause = format!("{} is not a regular file or a folder", path.display());
                    return Some(Err(Error::new(
                        Status::File,
                        cause,
                        "links aren't followed: name the file itself",
                    )));
                }
                Ok(_) => return Some(Ok(Found::Other)),
            }
        }
    }
}

/// Sorted from last to first.
fn list(folder: &Path) -> io::Result<Listing> {
    let mut listing = Listing::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        listing.push((entry.file_name().into(), entry.file_type()?));
    }
    listing.sort_unstable_by(|a, b| b.0.cmp(&a.0));
    Ok(listing)
}
