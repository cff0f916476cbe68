//! QUIC's packet protection through rustls's keys, without header protection.
// rustls deprecates its ring provider, which many programs still use.
#![allow(deprecated)]

use rustls::CipherSuite::TLS13_CHACHA20_POLY1305_SHA256 as CHACHA;
use rustls::crypto::{CryptoProvider, ring};
use rustls::quic::PacketKey;

use super::rival::{Buffer, HEADER_LEN, Rival, TAG_LEN, key};

/// The key that seals and the key that opens, each with its count of packets.
pub struct Keys([(Box<dyn PacketKey>, u64); 2]);

impl Keys {
    pub fn ours() -> Self {
        Self::of(chasse_rustls::accelerate(ring::default_provider()))
    }

    pub fn rings() -> Self {
        Self::of(ring::default_provider())
    }

    fn of(provider: CryptoProvider) -> Self {
        let suite = provider
            .cipher_suites
            .iter()
            .find(|it| it.suite() == CHACHA);
        let quic = suite.and_then(|suite| suite.tls13()?.quic).unwrap();
        Self([0; 2].map(|count| {
            (
                quic.packet_key(key::<32>(0).into(), key::<12>(1).into()),
                count,
            )
        }))
    }
}

impl Rival for Keys {
    fn seal(&mut self, buffers: &mut [Buffer], len: usize) {
        let (key, count) = &mut self.0[0];
        for buffer in buffers {
            *count += 1;
            let (header, body) = buffer.0.split_at_mut(HEADER_LEN);
            let tag = key.encrypt_in_place(*count, header, &mut body[..len]);
            body[len..][..TAG_LEN].copy_from_slice(tag.unwrap().as_ref());
        }
    }

    fn open(&mut self, buffers: &mut [Buffer], len: usize) {
        let (key, count) = &mut self.0[1];
        for buffer in buffers {
            *count += 1;
            let (header, body) = buffer.0.split_at_mut(HEADER_LEN);
            key.decrypt_in_place(*count, header, &mut body[..len + TAG_LEN])
                .unwrap();
        }
    }
}
