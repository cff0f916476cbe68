//! The standard streams as plain files, without the standard library's buffering.

use std::fs::File;
use std::io;
#[cfg(unix)]
use std::os::fd::AsFd;
#[cfg(windows)]
use std::os::windows::io::AsHandle;
use std::path::Path;

pub fn is_named_by(path: &Path) -> bool {
    path.as_os_str() == "-"
}

pub fn input() -> io::Result<File> {
    duplicate(io::stdin())
}

pub fn output() -> io::Result<File> {
    duplicate(io::stdout())
}

#[cfg(unix)]
fn duplicate(stream: impl AsFd) -> io::Result<File> {
    stream.as_fd().try_clone_to_owned().map(File::from)
}

#[cfg(windows)]
fn duplicate(stream: impl AsHandle) -> io::Result<File> {
    stream.as_handle().try_clone_to_owned().map(File::from)
}

/// A pipe holds one chunk by default, so that its two ends take turns instead of overlapping.
#[cfg(target_os = "linux")]
pub fn widen_pipe(file: &File) {
    use rustix::pipe::{fcntl_getpipe_size, fcntl_setpipe_size};
    const SIZE: usize = 1 << 20;
    if fcntl_getpipe_size(file).is_ok_and(|size| size < SIZE) {
        // A refusal costs only speed.
        let _ = fcntl_setpipe_size(file, SIZE);
    }
}

#[cfg(not(target_os = "linux"))]
pub fn widen_pipe(_: &File) {}
