//! Which suites of a provider are swapped, and in what order they end up.

use rustls::crypto::CryptoProvider;
use rustls::{CipherSuite, SupportedCipherSuite};

use crate::{suite_cache, tls13};

/// Returns `provider` with chasse behind each of its ChaCha20-Poly1305 suites.
///
/// Hashes, key exchange, signatures and the other suites remain the provider's.
/// So does its policy: no suite is added or removed, and one that opts out of
/// QUIC stays out. A provider without ChaCha, such as a FIPS one, is unchanged.
///
/// On a CPU without AES instructions the ChaCha suites move to the front. A
/// server follows its own order only if [`ignore_client_order`] is set. To prefer
/// ChaCha on any CPU, also sort the suites for which [`is_accelerated`] holds first.
///
/// [`ignore_client_order`]: rustls::ServerConfig::ignore_client_order
#[must_use]
pub fn accelerate(mut provider: CryptoProvider) -> CryptoProvider {
    for suite in &mut provider.cipher_suites {
        if !is_accelerated(*suite) {
            *suite = swapped(*suite);
        }
    }
    if !cpu_has_aes_gcm() {
        // The sort is stable, so each group keeps the provider's order.
        provider
            .cipher_suites
            .sort_by_key(|suite| !is_standard_chacha(suite.suite()));
    }
    provider
}

/// Whether chasse protects the records of `suite`.
///
/// Comparing suites with `==` cannot tell, as it looks at their numbers alone.
///
/// ```
/// # fn log(connection: &rustls::ServerConnection) {
/// if let Some(suite) = connection.negotiated_cipher_suite() {
///     println!("{suite:?}, by chasse: {}", chasse_rustls::is_accelerated(suite));
/// }
/// # }
/// ```
#[must_use]
pub fn is_accelerated(suite: SupportedCipherSuite) -> bool {
    suite_cache::contains(suite)
}

fn swapped(suite: SupportedCipherSuite) -> SupportedCipherSuite {
    let id = suite.suite();
    if !is_standard_chacha(id) {
        return suite;
    }
    match suite {
        SupportedCipherSuite::Tls13(base) => {
            suite_cache::get_or_leak(suite, id, || tls13::suite(base))
        }
        #[cfg(feature = "tls12")]
        SupportedCipherSuite::Tls12(base) => {
            suite_cache::get_or_leak(suite, id, || crate::tls12::suite::<12>(base, id))
        }
        // Another crate may have turned on TLS 1.2 in rustls.
        #[cfg(not(feature = "tls12"))]
        #[allow(unreachable_patterns)]
        _ => suite,
    }
}

/// TLS 1.3's suite, or one of the seven in RFC 7905, which all protect records alike.
fn is_standard_chacha(id: CipherSuite) -> bool {
    matches!(u16::from(id), 0x1303 | 0xcca8..=0xccae)
}

/// AES-GCM outruns ChaCha only with instructions for both AES and carry-less multiplication.
fn cpu_has_aes_gcm() -> bool {
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    return is_x86_feature_detected!("aes") && is_x86_feature_detected!("pclmulqdq");
    // Rust's name "aes" covers PMULL too.
    #[cfg(target_arch = "aarch64")]
    return std::arch::is_aarch64_feature_detected!("aes");
    // Stable Rust cannot ask elsewhere, but these two have them from their baseline on.
    #[cfg(not(any(target_arch = "x86", target_arch = "x86_64", target_arch = "aarch64")))]
    return cfg!(any(
        target_arch = "s390x",
        all(target_arch = "powerpc64", target_endian = "little")
    ));
}
