//! Finds out, once, what a path stands for.

use std::fs::File;
use std::io;
use std::path::Path;

#[cfg(unix)]
use super::descriptor;
use super::draft::Draft;
use super::entry::{Entry, names_folder};
use super::guard::{Guard, check_not_planted};
use super::output::Output;
use super::refusal::Refusal;
use super::rules::{Existing, Readers, Rules};
use super::status::{Kind, Status};
use super::system::{self, Access};

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

/// Where an output will go. Nothing is written or created until [`create`](Self::create).
pub struct Destination {
    target: Target,
    guard: Guard,
}

enum Target {
    /// A regular file, or a free name.
    File {
        entry: Entry,
        is_linked: bool,
    },
    /// A device or a FIFO.
    Special(Entry, Status),
    #[cfg(unix)]
    Descriptor(Entry, Status),
    Open(File),
}

impl Destination {
    /// Follows links, even to a file that doesn't exist yet, so that they survive its replacement.
    pub fn resolve(path: &Path) -> io::Result<Self> {
        if names_folder(path) {
            return Err(Refusal::Folder.into());
        }
        let mut entry = Entry::named(path)?;
        for links in 0..=MAX_LINKS {
            #[cfg(unix)]
            if let Some(found) = descriptor::behind(&entry)? {
                return Self::new(Target::Descriptor(entry, found), Some(found));
            }
            let found = entry.status()?;
            let Some(other) = found.filter(|found| found.kind != Kind::File) else {
                let is_linked = links > 0;
                return Self::new(Target::File { entry, is_linked }, found);
            };
            // Only root can make a device.
            if matches!(other.kind, Kind::Link | Kind::Fifo) {
                check_not_planted(&entry, &other)?;
            }
            if other.kind != Kind::Link {
                return Self::new(Target::Special(entry, other), found);
            }
            let next = entry.folder.read_link(&entry.name)?;
            entry = Entry::relative_to(Some(&entry.folder), &next)?;
        }
        Err(io::Error::other("its links go round in a circle"))
    }

    /// A stream that is open already, such as standard output.
    #[doc(hidden)]
    pub fn stream(file: File) -> io::Result<Self> {
        let found = system::status_of(&file)?;
        Self::new(Target::Open(file), Some(found))
    }

    /// Exactly this name, which must be free or a regular file's.
    #[doc(hidden)]
    pub fn at(entry: Entry) -> io::Result<Self> {
        let (found, is_linked) = (entry.status()?, false);
        Self::new(Target::File { entry, is_linked }, found)
    }

    fn new(target: Target, found: Option<Status>) -> io::Result<Self> {
        if found.is_some_and(|found| found.kind == Kind::Folder) {
            return Err(Refusal::Folder.into());
        }
        let guard = Guard::new(found);
        Ok(Self { target, guard })
    }

    /// Whether it is written where it is, so that a failure can leave a part of the data there.
    #[doc(hidden)]
    pub fn is_stream(&self) -> bool {
        !matches!(self.target, Target::File { .. })
    }

    /// What was there when it was chosen.
    #[doc(hidden)]
    pub fn occupant(&self) -> Option<Status> {
        self.guard.first
    }

    /// Refuses to write over the file at `path`, by whatever name. It needn't exist.
    pub fn spare(&mut self, path: &Path) -> io::Result<()> {
        system::status_at(path).map_or(Ok(()), |needed| self.guard.spare(&needed))
    }

    /// Refuses to write over `file`.
    #[doc(hidden)]
    pub fn spare_open(&mut self, file: &File) -> io::Result<()> {
        self.guard.spare(&system::status_of(file)?)
    }

    /// Refuses to write over `source`, and to [commit](Output::commit) if it changes from now on.
    #[doc(hidden)]
    pub fn made_from(&mut self, source: &File) -> io::Result<()> {
        let status = system::status_of(source)?;
        self.guard.spare(&status)?;
        self.guard.watch(source, status)
    }

    /// Starts the output. For a FIFO, this waits until it has a reader.
    pub fn create(self, rules: Rules) -> io::Result<Output> {
        let Self { target, guard } = self;
        let may_replace = rules.existing != Existing::Refuse;
        let (file, starts_over) = match target {
            Target::File { entry, is_linked } => {
                guard.admit(&entry, guard.first.as_ref(), rules.existing)?;
                if is_linked && !may_replace {
                    return Err(Refusal::Exists.into());
                }
                let is_open = rules.readers == Readers::UmaskIfNew && guard.first.is_none();
                let draft = Draft::create(entry, if is_open { 0o666 } else { 0o600 }, rules)?;
                return Ok(Output::to_draft(draft, guard));
            }
            Target::Special(_, found) if found.stores_data() && !may_replace => {
                return Err(Refusal::Exists.into());
            }
            Target::Special(entry, found) => {
                let file = entry.folder.open_file(&entry.name, Access::Stream)?;
                if system::status_of(&file)?.id != found.id {
                    return Err(Refusal::Changed.into());
                }
                (file, false)
            }
            #[cfg(unix)]
            Target::Descriptor(entry, found) => descriptor::open(&entry, &found, may_replace)?,
            Target::Open(file) => (file, false),
        };
        Ok(Output::to_stream(file, starts_over, rules, guard))
    }
}
