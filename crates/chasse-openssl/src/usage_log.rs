//! The `usage_log` setting: evidence that a process uses the provider, which
//! OpenSSL would otherwise replace with its own without a word.

use std::ffi::CStr;
use std::fs::OpenOptions;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::process;

use chasse::Backend;

use crate::sys::signals;

/// Appends a line, if the file exists and takes it at once. Logging never fails or stalls a caller.
///
/// No descriptor is kept: daemons close the ones that they don't know and reuse the numbers.
pub fn append(log: &Path, algorithm: &CStr, backend: Backend, bytes: u64) {
    let line = format!(
        "{} {} {backend} {bytes}\n",
        process::id(),
        algorithm.to_string_lossy()
    );
    let flags = libc::O_NONBLOCK | libc::O_NOCTTY;
    if let Ok(file) = OpenOptions::new()
        .append(true)
        .custom_flags(flags)
        .open(log)
    {
        // One write, so that lines from several processes don't interleave.
        signals::write_quietly(&file, line.as_bytes());
    }
}
