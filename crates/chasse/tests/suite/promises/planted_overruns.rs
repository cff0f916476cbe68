//! Each back end is told that a buffer is longer than it is, and must be caught reading past it.
#![allow(
    unsafe_code,
    reason = "the faults are deliberate, and in child processes"
)]
#![allow(unexpected_cfgs, reason = "scripts/test-on sets `address_sanitizer`")]

use crate::support::pages::{Edge, Fenced};
use chasse::{Backend, ChaCha20Poly1305};
use std::hint::black_box;

const LEN: usize = 1024;

/// Seals the `LEN` bytes at `start`.
///
/// # Safety
/// Unless they are all readable, the process must be one that is there to crash.
unsafe fn seal(backend: Backend, start: *const u8) {
    let (cipher, output) = (
        ChaCha20Poly1305::with_backend(&[1; 32], backend),
        &mut [0; LEN],
    );
    // SAFETY: passed on to the caller.
    let input = unsafe { std::slice::from_raw_parts(black_box(start), LEN) };
    black_box(cipher.seal_into(&[2; 12], &[], input, output)).unwrap();
}

fn segfaults(backend: Backend, start: *const u8) -> bool {
    extern "C" fn exit_with(signal: libc::c_int) {
        // SAFETY: ending the process is always sound.
        unsafe { libc::_exit(signal) }
    }
    let mut status = 0;
    // SAFETY: the child takes no lock and allocates nothing, and it ends here whatever it reads.
    unsafe {
        let child = libc::fork();
        if child == 0 {
            libc::signal(libc::SIGSEGV, exit_with as *const () as libc::sighandler_t);
            seal(backend, start);
            libc::_exit(0);
        }
        assert_eq!(libc::waitpid(child, &mut status, 0), child);
    }
    assert!(libc::WIFEXITED(status));
    libc::WEXITSTATUS(status) == libc::SIGSEGV
}

#[test]
fn guard_pages_catch_one_byte() {
    let mut page = Fenced::new();
    for backend in Backend::available() {
        for (edge, outwards) in [(Edge::Start, -1), (Edge::End, 1)] {
            let start = page.place(edge, &[0; LEN]).as_ptr();
            assert!(!segfaults(backend, start), "{backend}, {edge:?}");
            let strayed = start.wrapping_offset(outwards);
            assert!(segfaults(backend, strayed), "{backend}, {edge:?}");
        }
    }
}

/// Runs itself again for each back end, because a report ends the process.
#[cfg(address_sanitizer)]
#[test]
fn the_sanitizer_catches_one_byte() {
    const VARIABLE: &str = "CHASSE_OVERRUN_ON";
    if let Ok(name) = std::env::var(VARIABLE) {
        let short = black_box(vec![0; LEN - 1]);
        // SAFETY: this process is there to crash.
        return unsafe { seal(Backend::from_name(&name).unwrap(), short.as_ptr()) };
    }
    for backend in Backend::available() {
        let child = std::process::Command::new(std::env::current_exe().unwrap())
            .arg("the_sanitizer_catches_one_byte")
            .env(VARIABLE, backend.name())
            .env("ASAN_OPTIONS", "symbolize=0")
            .output();
        let report = String::from_utf8(child.unwrap().stderr).unwrap();
        assert!(
            report.contains("heap-buffer-overflow"),
            "{backend}: {report}"
        );
    }
}
