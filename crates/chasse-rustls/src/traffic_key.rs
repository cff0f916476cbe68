//! One direction's key and IV, and the sealing and opening that every protocol version shares.

use std::iter;

use chasse::{Aead, KEY_LEN, TAG_LEN};
use rustls::Error;
use rustls::crypto::cipher::{AeadKey, OutboundChunks, PrefixedPayload};

/// The most plaintext that one TLS record may carry.
pub(crate) const MAX_FRAGMENT_LEN: usize = 1 << 14;

pub(crate) fn key_bytes(key: &AeadKey) -> &[u8; KEY_LEN] {
    key.as_ref()
        .try_into()
        .expect("rustls derives keys of the length that the suite asks for")
}

pub(crate) struct TrafficKey<const NONCE_LEN: usize> {
    cipher: Aead<NONCE_LEN>,
    iv: [u8; NONCE_LEN],
}

impl<const NONCE_LEN: usize> TrafficKey<NONCE_LEN> {
    /// An empty `iv` stands for zeros, which makes the nonce the bare sequence number.
    pub(crate) fn new(key: &AeadKey, iv: &[u8]) -> Self {
        let mut full_iv = [0; NONCE_LEN];
        full_iv[..iv.len()].copy_from_slice(iv);
        Self {
            cipher: Aead::new(key_bytes(key)),
            iv: full_iv,
        }
    }

    /// The IV XOR the big-endian sequence number. Multipath QUIC's needs 96 bits.
    fn nonce(&self, sequence: u128) -> [u8; NONCE_LEN] {
        let sequence = sequence.to_be_bytes();
        let sequence = &sequence[sequence.len() - NONCE_LEN..];
        std::array::from_fn(|i| self.iv[i] ^ sequence[i])
    }

    /// Seals `content ‖ trailer` from where it lies into a new record body.
    pub(crate) fn seal_record(
        &self,
        sequence: u64,
        aad: &[u8],
        content: &OutboundChunks<'_>,
        trailer: &[u8],
    ) -> Result<PrefixedPayload, Error> {
        let text_len = content.len() + trailer.len();
        let mut body = PrefixedPayload::with_capacity(text_len + TAG_LEN);
        // rustls offers no way to write into the body's spare capacity.
        body.extend(iter::repeat_n(&0, text_len));

        let nonce = self.nonce(sequence.into());
        let mut seal = |pieces: &[&[u8]]| {
            self.cipher
                .seal_vectored_into(&nonce, aad, pieces, body.as_mut())
        };
        let tag = match *content {
            OutboundChunks::Single(chunk) => seal(&[chunk, trailer]),
            OutboundChunks::Multiple { chunks, start, end } => {
                let pieces: Vec<_> = window(chunks, start, end).chain([trailer]).collect();
                seal(&pieces)
            }
        };
        body.extend_from_slice(&tag.map_err(|_| Error::EncryptError)?);
        Ok(body)
    }

    pub(crate) fn seal_in_place(
        &self,
        sequence: u128,
        aad: &[u8],
        text: &mut [u8],
    ) -> Result<[u8; TAG_LEN], Error> {
        self.cipher
            .seal_in_place(&self.nonce(sequence), aad, text)
            .map_err(|_| Error::EncryptError)
    }

    /// Opens `ciphertext ‖ tag` in place, and returns the plaintext at its start.
    pub(crate) fn open_in_place<'a>(
        &self,
        sequence: u128,
        aad: &[u8],
        body: &'a mut [u8],
    ) -> Result<&'a [u8], Error> {
        let (text, tag) = body.split_last_chunk_mut().ok_or(Error::DecryptError)?;
        self.cipher
            .open_in_place(&self.nonce(sequence), aad, text, tag)
            .map_err(|_| Error::DecryptError)?;
        Ok(text)
    }
}

/// The non-empty pieces that make up bytes `start..end` of the joined `chunks`.
fn window<'a>(chunks: &[&'a [u8]], start: usize, end: usize) -> impl Iterator<Item = &'a [u8]> {
    let mut offset = 0;
    chunks
        .iter()
        .map_while(move |chunk| {
            let to = end.checked_sub(offset)?.min(chunk.len());
            let from = start.saturating_sub(offset).min(to);
            offset += chunk.len();
            Some(&chunk[from..to])
        })
        .filter(|piece| !piece.is_empty())
}
