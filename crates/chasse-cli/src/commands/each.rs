//! Runs a command on many files: on all cores, past failures, and with few syncs.
//!
//! Finished files wait, still nameless, until there is a batch of them. One sync puts them all on
//! the disk, and only then do they get their names.

use std::collections::HashMap;
use std::fs::{File, Metadata};
use std::io::{self, Write};
use std::mem;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;

use crate::args::Common;
use crate::error::{Error, Result, Status};
use crate::input::Input;
use crate::output::{self, Content, Replace, StagedFile};
use crate::progress::Progress;
use crate::terminal;
use crate::walk::{Found, Walk};

/// Each takes about 250 KiB.
const MAX_WORKERS: usize = 48;
/// A batch ends at this many bytes, because what it replaces stays on the disk until then.
const BATCH_LEN: u64 = 256 << 20;
/// One file at a time of at least this length gets threads of its own.
const LARGE_LEN: u64 = 8 << 20;

pub fn has_age_name(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending == "age")
}

pub struct Each<'a> {
    pub paths: &'a [PathBuf],
    pub is_wanted: fn(&Path) -> bool,
    pub args: &'a Common,
    /// For the count, as in "3 encrypted".
    pub verb: &'a str,
}

/// The output for one file.
pub struct Pending {
    pub file: StagedFile,
    /// The file that it replaces, as that was when it was read.
    pub original: Option<Metadata>,
}

impl Pending {
    pub fn create(path: &Path, private: bool, replace: Replace) -> Result<Self> {
        let file = StagedFile::create(path, private, replace);
        let file = file.map_err(|error| Error::io("write", path.display(), &error))?;
        Ok(Self {
            file,
            original: None,
        })
    }

    /// Ends the writing, with the old file's owner if that can be had.
    pub fn inherit(self) -> Result<Option<Self>> {
        output::inherit_or_warn(&self.file).map_err(|error| self.failure(error))?;
        Ok(Some(self))
    }

    pub fn failure(&self, error: io::Error) -> Error {
        output::explain(
            &self.file.path.display().to_string(),
            Content::Ciphertext,
            error,
        )
    }

    fn publish(&mut self) -> io::Result<()> {
        let stamp = |found: &Metadata| (found.len(), found.modified().ok());
        if let Some(original) = &self.original
            && stamp(original) != stamp(&self.file.path.symlink_metadata()?)
        {
            return Err(io::Error::other("it changed meanwhile"));
        }
        self.file.publish()
    }
}

impl Write for Pending {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file
            .stream
            .write(bytes)
            .map_err(|error| self.failure(error).into())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[derive(Default)]
struct Tally {
    done: u64,
    skipped: u64,
    not_files: u64,
    failed: u64,
    first_failure: Option<Status>,
    batch: Vec<Pending>,
    batch_len: u64,
    /// A file on each disk that has been written to.
    disks: HashMap<u64, File>,
}

impl Tally {
    fn fail(&mut self, error: &Error) {
        error.report();
        self.failed += 1;
        self.first_failure.get_or_insert(error.status());
    }
}

impl Each<'_> {
    /// `work` is given a file and a number of threads. It returns `None` if there is nothing to do.
    pub fn run(
        &self,
        work: impl Fn(&Path, Input, usize) -> Result<Option<Pending>> + Sync,
    ) -> Result<()> {
        let walk = || Walk::new(self.paths, self.is_wanted);
        let len = |found| match found {
            Ok(Found::File(path)) => path.metadata().map_or(0, |found| found.len()),
            _ => 0,
        };
        let progress = Progress::new(!self.args.quiet, || Some(walk().map(len).sum()));
        let threads = self.args.threads();
        let (workers, batch_files) = share_descriptors(threads.min(MAX_WORKERS));
        let (walk, tally) = (Mutex::new(walk()), Mutex::<Tally>::default());
        let (large_turn, sync_turn) = (Mutex::new(()), Mutex::new(()));

        let work_on = |path: &Path| {
            let mut input = Input::open_regular(path)?;
            input.progress = progress.clone();
            let turn = (input.len() >= Some(LARGE_LEN)).then(|| large_turn.try_lock().ok());
            work(
                path,
                input,
                if matches!(turn, Some(Some(_))) {
                    threads
                } else {
                    1
                },
            )
        };
        let worker = || {
            while let Some(found) = { lock(&walk).next() } {
                let outcome = match found {
                    Ok(Found::File(path)) => work_on(&path),
                    Ok(Found::Other) => {
                        lock(&tally).not_files += 1;
                        continue;
                    }
                    Err(error) => Err(error),
                };
                let mut counts = lock(&tally);
                match outcome {
                    Ok(Some(pending)) => {
                        counts.batch_len += pending.file.stream.len;
                        counts.batch.push(pending);
                    }
                    Ok(None) => counts.skipped += 1,
                    Err(error) => counts.fail(&error),
                }
                let is_full = |tally: &Tally| {
                    tally.batch.len() >= batch_files || tally.batch_len >= BATCH_LEN
                };
                if is_full(&counts) {
                    drop(counts);
                    let _turn = lock(&sync_turn);
                    if is_full(&lock(&tally)) {
                        commit_batch(&tally);
                    }
                }
            }
        };
        thread::scope(|scope| {
            // Where threads can't be had, fewer do the work.
            (1..workers).all(|_| thread::Builder::new().spawn_scoped(scope, worker).is_ok());
            worker();
        });
        commit_batch(&tally);
        drop(progress);
        self.conclude(&mut lock(&tally))
    }

    fn conclude(&self, tally: &mut Tally) -> Result<()> {
        // The new names must reach the disk too.
        if let Err(error) = tally.disks.values().try_for_each(sync_disk) {
            tally.fail(&Error::io("sync", "the new files", &error));
        }
        let Tally {
            done,
            skipped,
            not_files,
            failed,
            ..
        } = *tally;
        let mut count = format!(
            "{done} {}, {skipped} skipped as already done, {failed} failed",
            self.verb
        );
        if not_files > 0 {
            count += &format!("; {not_files} links or special files were left alone");
        }
        match tally.first_failure {
            Some(status) => {
                return Err(Error::new(
                    status,
                    count,
                    "mend those, and run the same command again",
                ));
            }
            None if self.args.quiet && not_files == 0 => {}
            None => terminal::notice(count),
        }
        Ok(())
    }
}

fn commit_batch(tally: &Mutex<Tally>) {
    let batch = {
        let mut tally = lock(tally);
        tally.batch_len = 0;
        mem::take(&mut tally.batch)
    };
    let mut synced = HashMap::new();
    for mut pending in batch {
        let file = &pending.file.stream.file;
        let outcome = disk_of(file).and_then(|disk| {
            let Some(disk) = disk else {
                return file.sync_all();
            };
            if !synced.contains_key(&disk) {
                lock(tally).disks.insert(disk, file.try_clone()?);
            }
            // The system reports a failure once, but it may be any of these files'.
            let failure = synced
                .entry(disk)
                .or_insert_with(|| sync_disk(file).err().map(|error| error.kind()));
            failure.map_or(Ok(()), |kind| Err(kind.into()))
        });
        match outcome.and_then(|()| pending.publish()) {
            Ok(()) => lock(tally).done += 1,
            Err(error) => lock(tally).fail(&pending.failure(error)),
        }
    }
}

/// `None` where a whole file system can't be synced, and each file must be.
fn disk_of(file: &File) -> io::Result<Option<u64>> {
    match file.metadata()? {
        #[cfg(target_os = "linux")]
        found => Ok(Some(std::os::unix::fs::MetadataExt::dev(&found))),
        #[cfg(not(target_os = "linux"))]
        _ => Ok(None),
    }
}

fn sync_disk(file: &File) -> io::Result<()> {
    #[cfg(target_os = "linux")]
    return Ok(rustix::fs::syncfs(file)?);
    #[cfg(not(target_os = "linux"))]
    file.sync_all()
}

/// How many workers, and how many files in a batch, fit the limit on open files. Two batches can
/// be open at once, and a worker holds up to four files.
fn share_descriptors(workers: usize) -> (usize, usize) {
    #[cfg(unix)]
    let limit = rustix::process::getrlimit(rustix::process::Resource::Nofile).current;
    #[cfg(not(unix))]
    let limit = Some(512);
    let spare = limit.unwrap_or(u64::MAX).min(2048).saturating_sub(16) as usize;
    ((spare / 12).clamp(1, workers), (spare / 4).max(1))
}

/// A panic reaches the main thread when the workers are joined, so poison adds nothing.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
