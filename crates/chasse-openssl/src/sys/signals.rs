//! Writing to a file without signalling the program that we are a guest in.

use std::fs::File;
use std::io::Write;
use std::{mem, ptr};

/// One write, whose failure is dropped together with the signal that it raises: SIGPIPE for a
/// pipe that has lost its reader, and SIGXFSZ past the limit on a file's size.
pub fn write_quietly(mut file: &File, bytes: &[u8]) {
    // SAFETY: zeros are an empty set and a time-out of none, and every pointer is to a local.
    unsafe {
        let (mut held, mut before) = (mem::zeroed(), mem::zeroed());
        libc::sigaddset(&mut held, libc::SIGPIPE);
        libc::sigaddset(&mut held, libc::SIGXFSZ);
        libc::pthread_sigmask(libc::SIG_BLOCK, &held, &mut before);
        let raised = match file.write(bytes).map_err(|error| error.raw_os_error()) {
            Err(Some(libc::EPIPE)) => Some(libc::SIGPIPE),
            Err(Some(libc::EFBIG)) => Some(libc::SIGXFSZ),
            _ => None,
        };
        if let Some(signal) = raised {
            // It was sent to this thread, so no other can have taken it.
            let mut only = mem::zeroed();
            libc::sigaddset(&mut only, signal);
            libc::sigtimedwait(&only, ptr::null_mut(), &mem::zeroed());
        }
        libc::pthread_sigmask(libc::SIG_SETMASK, &before, ptr::null_mut());
    }
}
