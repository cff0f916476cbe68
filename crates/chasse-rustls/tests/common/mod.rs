//! Our suites beside ring's, which the tests take as the reference.

use rustls::crypto::cipher::AeadKey;
use rustls::crypto::ring;
use rustls::{CipherSuite, SupportedCipherSuite};

pub const IV: [u8; 12] = *b"twelve bytes";

pub fn key() -> AeadKey {
    AeadKey::from(*b"thirty-two bytes of key material")
}

pub fn pattern(len: usize) -> Vec<u8> {
    (0..len).map(|i| (i % 251) as u8).collect()
}

pub fn ours_and_rings(id: CipherSuite) -> [SupportedCipherSuite; 2] {
    #[expect(
        deprecated,
        reason = "ring lacks post-quantum key exchange, but builds quickly"
    )]
    let rings = ring::default_provider();
    let pair = [chasse_rustls::accelerate(rings.clone()), rings].map(|provider| {
        let mut suites = provider.cipher_suites.into_iter();
        suites.find(|suite| suite.suite() == id).unwrap()
    });
    assert_eq!(pair.map(chasse_rustls::is_accelerated), [true, false]);
    pair
}
