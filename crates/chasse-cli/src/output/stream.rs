//! An open file, pipe or device being written.

use std::fs::File;
use std::io::{self, Write};

use crate::stdio;

/// The disk is set to work each time that this much has been written.
const WRITE_BACK_LEN: u64 = 8 << 20;

pub struct Stream {
    pub file: File,
    /// Whether it is to be synced in the end.
    pub is_durable: bool,
    pub len: u64,
}

impl Stream {
    pub fn new(file: File) -> Self {
        Self {
            file,
            is_durable: true,
            len: 0,
        }
    }

    pub fn sync(&self) -> io::Result<()> {
        if self.is_durable {
            self.file.sync_all()
        } else {
            Ok(())
        }
    }
}

impl Write for Stream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        stdio::write_all(&mut self.file, bytes)?;
        let before = self.len;
        self.len += bytes.len() as u64;
        if self.is_durable && before / WRITE_BACK_LEN != self.len / WRITE_BACK_LEN {
            start_write_back(&self.file);
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Leaves the final sync little to wait for. That sync reports any failure.
#[cfg(target_os = "linux")]
#[expect(unsafe_code, reason = "no safe call starts writing without waiting")]
fn start_write_back(file: &File) {
    use std::os::fd::AsRawFd;
    // SAFETY: the call takes no pointer, and the descriptor is open.
    unsafe { libc::sync_file_range(file.as_raw_fd(), 0, 0, libc::SYNC_FILE_RANGE_WRITE) };
}

#[cfg(not(target_os = "linux"))]
fn start_write_back(_: &File) {}
