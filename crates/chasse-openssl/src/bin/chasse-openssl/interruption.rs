//! Puts off the signals that would end the command, until its temporary files are gone.
#![expect(unsafe_code, reason = "the standard library has no calls for signals")]

use std::sync::atomic::{AtomicI32, Ordering};

use anyhow::{Result, ensure};
use libc::{SIG_IGN, c_int, sighandler_t};

const SIGNALS: [c_int; 9] = {
    use libc::*;
    [
        SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU, SIGXFSZ,
    ]
};

static CAUGHT: AtomicI32 = AtomicI32::new(0);

extern "C" fn note(signal: c_int) {
    CAUGHT.store(signal, Ordering::Relaxed);
}

/// Runs `work`, and then dies of any signal that came meanwhile, so that a calling script stops.
pub fn deferred<T>(work: impl FnOnce() -> T) -> T {
    // SAFETY: `note` only stores to an atomic, and the other handlers are the ones that were there.
    let set = |signal, handler| unsafe { libc::signal(signal, handler) };
    let before = SIGNALS.map(|signal| {
        let before = set(signal, note as *const () as sighandler_t);
        // `nohup` and a script's `&` ignore some, and mean it.
        if before == SIG_IGN {
            set(signal, SIG_IGN);
        }
        (signal, before)
    });
    let outcome = work();
    for (signal, handler) in before {
        set(signal, handler);
    }
    if let signal @ 1.. = CAUGHT.load(Ordering::Relaxed) {
        // SAFETY: it takes no pointer.
        unsafe { libc::raise(signal) };
    }
    outcome
}

/// Fails once a signal has come, for work that can still be given up.
pub fn check() -> Result<()> {
    ensure!(CAUGHT.load(Ordering::Relaxed) == 0, "interrupted");
    Ok(())
}
