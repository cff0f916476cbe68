//! The suites built so far.
//!
//! rustls wants suites to be `'static`, and ours are built at run time from
//! another provider's. Leaking each just once lets a program build providers
//! for as long as it runs.

use std::ptr;
use std::sync::{Mutex, MutexGuard, PoisonError};

use rustls::{CipherSuite, SupportedCipherSuite};

struct Entry {
    base: SupportedCipherSuite,
    ours: SupportedCipherSuite,
}

/// Our suite numbered `id` that takes its handshake from `base`.
pub(crate) fn get_or_leak<S: 'static>(
    base: SupportedCipherSuite,
    id: CipherSuite,
    build: impl FnOnce() -> S,
) -> SupportedCipherSuite
where
    SupportedCipherSuite: From<&'static S>,
{
    let mut entries = entries();
    let known = entries
        .iter()
        .find(|entry| identical(entry.base, base) && entry.ours.suite() == id);
    if let Some(entry) = known {
        return entry.ours;
    }
    let ours = SupportedCipherSuite::from(&*Box::leak(Box::new(build())));
    entries.push(Entry { base, ours });
    ours
}

pub(crate) fn contains(suite: SupportedCipherSuite) -> bool {
    entries().iter().any(|entry| identical(entry.ours, suite))
}

fn entries() -> MutexGuard<'static, Vec<Entry>> {
    static ENTRIES: Mutex<Vec<Entry>> = Mutex::new(Vec::new());
    // A panic cannot leave half an entry behind.
    ENTRIES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// By address, because two providers' suites of one number are `==`.
fn identical(a: SupportedCipherSuite, b: SupportedCipherSuite) -> bool {
    #[cfg(feature = "tls12")]
    if let (SupportedCipherSuite::Tls12(a), SupportedCipherSuite::Tls12(b)) = (a, b) {
        return ptr::eq(a, b);
    }
    a.tls13().zip(b.tls13()).is_some_and(|(a, b)| ptr::eq(a, b))
}
