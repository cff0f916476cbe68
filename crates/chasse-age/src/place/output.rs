//! The writer.

use std::fs::File;
use std::io::{self, Write};

use super::draft::Draft;
use super::guard::Guard;
use super::publish::{Owner, publish, store};
use super::rules::Rules;
use super::system;

/// The disk is set to work each time that this much has been written.
const WRITE_BACK_LEN: u64 = 8 << 20;

/// An output that is being written, without a buffer. Unless it is committed, no file appears.
#[must_use]
pub struct Output {
    sink: Sink,
    guard: Guard,
    will_sync: bool,
    len: u64,
}

enum Sink {
    Draft(Draft),
    Stream {
        file: File,
        /// Whether it has yet to be emptied. That waits for the first data, so that a wrong key
        /// destroys nothing.
        starts_over: bool,
    },
}

impl Output {
    pub(super) fn to_draft(draft: Draft, guard: Guard) -> Self {
        Self {
            // The draft for an empty file is copied, and the copy is synced.
            will_sync: guard.first.map_or(draft.rules.syncs_new, |old| old.len > 0),
            sink: Sink::Draft(draft),
            guard,
            len: 0,
        }
    }

    pub(super) fn to_stream(file: File, starts_over: bool, rules: Rules, guard: Guard) -> Self {
        Self {
            will_sync: rules.syncs_new && guard.first.is_some_and(|found| found.stores_data()),
            sink: Sink::Stream { file, starts_over },
            guard,
            len: 0,
        }
    }

    /// The file or stream that is being written, for asking the system about it.
    #[doc(hidden)]
    pub fn file(&self) -> &File {
        match &self.sink {
            Sink::Draft(draft) => &draft.file,
            Sink::Stream { file, .. } => file,
        }
    }

    /// Stores the data, and gives the file its name.
    ///
    /// After a failure the destination is as it was, with two exceptions: a stream keeps what it
    /// was sent, and if only the name couldn't be synced, the whole file is in place.
    pub fn commit(mut self) -> io::Result<Owner> {
        self.begin()?;
        match self.sink {
            Sink::Draft(draft) => publish(draft, self.len, self.will_sync, &self.guard),
            Sink::Stream { file, .. } => {
                if self.guard.first.is_some_and(|found| found.stores_data()) {
                    store(&file, self.will_sync)?;
                }
                self.guard.check_sources().map(|()| Owner::Kept)
            }
        }
    }

    fn begin(&mut self) -> io::Result<()> {
        if let Sink::Stream { file, starts_over } = &mut self.sink
            && *starts_over
        {
            file.set_len(0)?;
            io::Seek::rewind(file)?;
            *starts_over = false;
        }
        Ok(())
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if bytes.is_empty() {
            return Ok(0);
        }
        self.begin()?;
        let (before, count) = (self.len, self.file().write(bytes)?);
        self.len += count as u64;
        if self.will_sync && before / WRITE_BACK_LEN != self.len / WRITE_BACK_LEN {
            system::start_write_back(self.file());
        }
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(unix)]
impl std::os::fd::AsFd for Output {
    fn as_fd(&self) -> std::os::fd::BorrowedFd<'_> {
        self.file().as_fd()
    }
}
