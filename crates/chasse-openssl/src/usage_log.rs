//! The `usage_log` setting: evidence that a process uses the provider, which
//! OpenSSL would otherwise replace with its own without a word.

use std::ffi::CStr;
use std::fs::OpenOptions;
use std::io::Write;
use std::path::Path;
use std::process;

use chasse::Backend;

/// Appends a line, if the file exists and may be written; logging never fails a caller.
///
/// No descriptor is kept: daemons close the ones that they don't know and reuse the numbers.
pub fn append(log: &Path, algorithm: &CStr, backend: Backend, bytes: u64) {
    let line = format!(
        "{} {} {backend} {bytes}\n",
        process::id(),
        algorithm.to_string_lossy()
    );
    if let Ok(mut file) = OpenOptions::new().append(true).open(log) {
        // One write, so that lines from several processes don't interleave.
        let _ = file.write_all(line.as_bytes());
    }
}
