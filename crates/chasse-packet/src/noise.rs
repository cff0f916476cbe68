//! ChaChaPoly and XChaChaPoly for [`snow`], the Noise Protocol library.
//!
//! snow keeps the nonces and enforces Noise's limits: 65,535 bytes for a message, and
//! no message under nonce 2^64 − 1, which is reserved for rekeying.

use alloc::boxed::Box;

use chasse::{Aead, KEY_LEN, TAG_LEN};
use snow::params::{CipherChoice, DHChoice, HashChoice};
use snow::resolvers::CryptoResolver;
use snow::types::{Cipher, Dh, Hash, Random};

const CHACHA: &str = "ChaChaPoly";
const XCHACHA: &str = "XChaChaPoly";

/// Supplies snow's two ChaCha ciphers. Pair it with a resolver for everything else:
///
/// ```
/// use snow::resolvers::{BoxedCryptoResolver, FallbackResolver};
///
/// // `others` is usually `Box::new(snow::resolvers::DefaultResolver)`.
/// fn builder(others: BoxedCryptoResolver) -> Result<snow::Builder<'static>, snow::Error> {
///     let resolver = FallbackResolver::new(Box::new(chasse_packet::noise::Resolver), others);
///     let pattern = "Noise_XX_25519_ChaChaPoly_BLAKE2s".parse()?;
///     Ok(snow::Builder::with_resolver(pattern, Box::new(resolver)))
/// }
/// ```
///
/// snow accepts `XChaChaPoly` in a pattern only with its `use-xchacha20poly1305` feature.
#[derive(Clone, Copy, Debug, Default)]
pub struct Resolver;

impl CryptoResolver for Resolver {
    fn resolve_rng(&self) -> Option<Box<dyn Random>> {
        None
    }

    fn resolve_dh(&self, _: &DHChoice) -> Option<Box<dyn Dh>> {
        None
    }

    fn resolve_hash(&self, _: &HashChoice) -> Option<Box<dyn Hash>> {
        None
    }

    fn resolve_cipher(&self, choice: &CipherChoice) -> Option<Box<dyn Cipher>> {
        // By name, because snow's XChaChaPoly variant exists only under one of its features.
        let chosen = |name: &str| {
            name.parse()
                .is_ok_and(|named: CipherChoice| named == *choice)
        };
        let unset_key = &[0; KEY_LEN];
        if chosen(CHACHA) {
            Some(Box::new(NoiseCipher {
                name: CHACHA,
                aead: Aead::<12>::new(unset_key),
            }))
        } else if chosen(XCHACHA) {
            Some(Box::new(NoiseCipher {
                name: XCHACHA,
                aead: Aead::<24>::new(unset_key),
            }))
        } else {
            None
        }
    }
}

struct NoiseCipher<const NONCE_LEN: usize> {
    name: &'static str,
    aead: Aead<NONCE_LEN>,
}

fn nonce<const NONCE_LEN: usize>(counter: u64) -> [u8; NONCE_LEN] {
    let mut nonce = [0; NONCE_LEN];
    nonce[NONCE_LEN - 8..].copy_from_slice(&counter.to_le_bytes());
    nonce
}

impl<const NONCE_LEN: usize> Cipher for NoiseCipher<NONCE_LEN> {
    fn name(&self) -> &'static str {
        self.name
    }

    fn set(&mut self, key: &[u8; KEY_LEN]) {
        self.aead = Aead::new(key);
    }

    /// The trait has no error to return. snow checks the room in `out` beforehand; a
    /// direct caller who leaves too little gets 0, which no message's length is.
    fn encrypt(&self, counter: u64, aad: &[u8], plaintext: &[u8], out: &mut [u8]) -> usize {
        let sealed_len = plaintext.len() + TAG_LEN;
        let Some((text, tag)) = out
            .get_mut(..sealed_len)
            .and_then(|out| out.split_last_chunk_mut())
        else {
            return 0;
        };
        self.aead
            .seal_into(&nonce(counter), aad, plaintext, text)
            .map_or(0, |computed| {
                *tag = computed;
                sealed_len
            })
    }

    fn decrypt(
        &self,
        counter: u64,
        aad: &[u8],
        sealed: &[u8],
        out: &mut [u8],
    ) -> Result<usize, snow::Error> {
        let (text, tag) = sealed.split_last_chunk().ok_or(snow::Error::Decrypt)?;
        let out = out.get_mut(..text.len()).ok_or(snow::Error::Decrypt)?;
        self.aead
            .open_into(&nonce(counter), aad, text, out, tag)
            .map_err(|_| snow::Error::Decrypt)?;
        Ok(text.len())
    }
}
