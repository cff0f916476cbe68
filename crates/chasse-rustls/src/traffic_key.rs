//! One direction's key and IV. It keeps no state, so a call takes the same time for any number.

use chasse::hazmat::Secret;
use chasse::{Aead, Backend, KEY_LEN, TAG_LEN};
use rustls::Error;
use rustls::crypto::cipher::AeadKey;

pub(crate) fn key_bytes(key: &AeadKey) -> &[u8; KEY_LEN] {
    key.as_ref()
        .try_into()
        .expect("rustls derives keys of the length that the suite asks for")
}

pub(crate) struct TrafficKey<const NONCE_LEN: usize> {
    key: Secret<KEY_LEN>,
    backend: Backend,
    iv: Secret<NONCE_LEN>,
}

impl<const NONCE_LEN: usize> TrafficKey<NONCE_LEN> {
    /// An empty `iv` stands for zeros, which makes the nonce the bare sequence number.
    pub(crate) fn new(key: &AeadKey, iv: &[u8]) -> Self {
        let mut full_iv = Secret::ZERO;
        full_iv[..iv.len()].copy_from_slice(iv);
        Self {
            key: Secret(*key_bytes(key)),
            backend: Backend::detect(),
            iv: full_iv,
        }
    }

    /// None for the 2013 draft, whose construction `chasse::sequence` lacks.
    pub(crate) fn key_and_iv(&self) -> Option<(&[u8; KEY_LEN], &[u8; 12])> {
        Some((&self.key, self.iv[..].try_into().ok()?))
    }

    /// The IV XOR the big-endian sequence number. Multipath QUIC's needs 96 bits.
    fn nonce(&self, sequence: u128) -> [u8; NONCE_LEN] {
        let mut iv = [0; 16];
        iv[16 - NONCE_LEN..].copy_from_slice(&*self.iv);
        let nonce = (u128::from_be_bytes(iv) ^ sequence).to_be_bytes();
        std::array::from_fn(|i| nonce[16 - NONCE_LEN + i])
    }

    #[inline]
    pub(crate) fn seal(
        &self,
        sequence: u128,
        aad: &[u8],
        text: &mut [u8],
    ) -> Result<[u8; TAG_LEN], Error> {
        Aead::with_backend(&self.key, self.backend)
            .seal_in_place(&self.nonce(sequence), aad, text)
            .map_err(|_| Error::EncryptError)
    }

    /// Opens `ciphertext ‖ tag` in place, and returns the plaintext at its start.
    #[inline]
    pub(crate) fn open<'a>(
        &self,
        sequence: u128,
        aad: &[u8],
        body: &'a mut [u8],
    ) -> Result<&'a [u8], Error> {
        let (text, tag) = body.split_last_chunk_mut().ok_or(Error::DecryptError)?;
        let verdict = Aead::with_backend(&self.key, self.backend).open_in_place(
            &self.nonce(sequence),
            aad,
            text,
            tag,
        );
        verdict.map(|()| &*text).map_err(|_| Error::DecryptError)
    }
}
