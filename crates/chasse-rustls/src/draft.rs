//! The TLS 1.2 suites of draft-agl-tls-chacha20poly1305-04, from 2013.
//!
//! RFC 7905 replaced them, so they are only for peers that know nothing newer.
//! Their secrets cannot be extracted, as kernel TLS lacks their construction.
//!
//! The draft's third suite, `0xcc15`, protects records in the same way, but it
//! needs a finite-field (DHE) key exchange, which rustls's providers lack.

use rustls::crypto::CryptoProvider;
use rustls::{CipherSuite, SupportedCipherSuite};

use crate::{suite_cache, tls12};

/// The draft's ECDHE-RSA suite, `0xcc13`.
pub const ECDHE_RSA: CipherSuite = CipherSuite::Unknown(0xcc13);

/// The draft's ECDHE-ECDSA suite, `0xcc14`.
pub const ECDHE_ECDSA: CipherSuite = CipherSuite::Unknown(0xcc14);

/// Returns `provider` with [`ECDHE_ECDSA`] and [`ECDHE_RSA`] after all its other suites.
///
/// Each takes its handshake from the RFC 7905 suite that succeeded it, and is
/// left out if the provider lacks that one.
///
/// ```
/// use chasse_rustls::{accelerate, draft};
///
/// # #[allow(deprecated)]
/// # let provider = rustls::crypto::ring::default_provider();
/// let provider = draft::add_suites(accelerate(provider));
/// assert!(provider.cipher_suites.iter().any(|suite| suite.suite() == draft::ECDHE_RSA));
/// ```
#[must_use]
pub fn add_suites(mut provider: CryptoProvider) -> CryptoProvider {
    let suites = &mut provider.cipher_suites;
    for (id, successor) in [
        (
            ECDHE_ECDSA,
            CipherSuite::TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256,
        ),
        (
            ECDHE_RSA,
            CipherSuite::TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256,
        ),
    ] {
        let find = |wanted| suites.iter().copied().find(|suite| suite.suite() == wanted);
        if let (None, Some(suite @ SupportedCipherSuite::Tls12(base))) = (find(id), find(successor))
        {
            suites.push(suite_cache::get_or_leak(suite, id, || {
                tls12::suite::<8>(base, id)
            }));
        }
    }
    provider
}
