//! Removes half-written files when the program is told to stop.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, Once, PoisonError};
use std::{fs, mem};

static NAMES: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

pub fn remove_on_interrupt(name: &Path) {
    static WATCH: Once = Once::new();
    let mut names = NAMES.lock().unwrap_or_else(PoisonError::into_inner);
    names.push(name.into());
    WATCH.call_once(watch);
}

fn remove_all() {
    let mut names = NAMES.lock().unwrap_or_else(PoisonError::into_inner);
    for name in mem::take(&mut *names) {
        // It may have been committed since.
        let _ = fs::remove_file(name);
    }
}

#[cfg(unix)]
fn watch() {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};

    // `nohup` and a script's `&` ignore some of these, and mean it.
    let heeded = [SIGHUP, SIGINT, SIGQUIT, SIGTERM].into_iter();
    let heeded = heeded.filter(|&signal| !is_ignored(signal));
    if let Ok(mut signals) = signal_hook::iterator::Signals::new(heeded) {
        std::thread::spawn(move || {
            for signal in &mut signals {
                remove_all();
                let _ = signal_hook::low_level::emulate_default_handler(signal);
            }
        });
    }
}

#[cfg(unix)]
#[expect(unsafe_code, reason = "no safe call reads a signal's disposition")]
fn is_ignored(signal: libc::c_int) -> bool {
    // SAFETY: zeros are a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}

#[cfg(windows)]
fn watch() {
    /// What a Unix shell reports after Ctrl-C.
    const INTERRUPTED: i32 = 130;
    let _ = ctrlc::set_handler(|| {
        remove_all();
        std::process::exit(INTERRUPTED);
    });
}
