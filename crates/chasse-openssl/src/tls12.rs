//! A TLS 1.2 or DTLS record (RFC 7905), which OpenSSL announces with the
//! `tlsaad` parameter and then hands over in a single update.

use chasse::{ChaCha20Poly1305, TAG_LEN};

use crate::algorithm::{Direction, Text};
use crate::failure::{Failure, Result};

/// Sequence number (8 bytes), type, version (2) and the plaintext's length (2).
#[derive(Clone, Copy)]
pub struct Header([u8; 13]);

impl Header {
    pub fn parse(bytes: &[u8], direction: Direction) -> Result<Self> {
        let mut header = Self(bytes.try_into().map_err(|_| Failure::TlsHeader)?);
        if direction == Direction::Decrypt {
            // The length on the wire counts the tag; the authenticated one does not.
            let len = header.plaintext_len().checked_sub(TAG_LEN as u16);
            header.0[11..].copy_from_slice(&len.ok_or(Failure::TlsHeader)?.to_be_bytes());
        }
        Ok(header)
    }

    pub fn record_len(&self) -> usize {
        usize::from(self.plaintext_len()) + TAG_LEN
    }

    /// Encrypts all but the last 16 bytes, which take the tag.
    pub fn seal(
        &self,
        cipher: &ChaCha20Poly1305,
        iv: &[u8; 12],
        record: Text,
    ) -> Result<[u8; TAG_LEN]> {
        let nonce = self.nonce(iv);
        let (input, output) = split(record);
        let (output, slot) = output.split_last_chunk_mut().ok_or(Failure::TlsRecord)?;
        *slot = match input {
            None => cipher.seal_in_place(&nonce, &self.0, output)?,
            Some(input) => cipher.seal_into(&nonce, &self.0, &input[..output.len()], output)?,
        };
        Ok(*slot)
    }

    /// A forged record leaves zeros, in place too, as the built-in cipher does.
    pub fn open(&self, cipher: &ChaCha20Poly1305, iv: &[u8; 12], record: Text) -> Result {
        let nonce = self.nonce(iv);
        let (input, output) = split(record);
        let (output, tag) = output.split_last_chunk_mut().ok_or(Failure::TlsRecord)?;
        let verdict = match input.and_then(<[u8]>::split_last_chunk) {
            None => cipher.open_in_place(&nonce, &self.0, output, tag),
            Some((input, tag)) => cipher.open_into(&nonce, &self.0, input, output, tag),
        };
        Ok(verdict.inspect_err(|_| output.fill(0))?)
    }

    fn plaintext_len(&self) -> u16 {
        u16::from_be_bytes([self.0[11], self.0[12]])
    }

    fn nonce(&self, iv: &[u8; 12]) -> [u8; 12] {
        let mut nonce = *iv;
        for (byte, sequence) in nonce[4..].iter_mut().zip(&self.0) {
            *byte ^= sequence;
        }
        nonce
    }
}

fn split<'a>(record: Text<'a>) -> (Option<&'a [u8]>, &'a mut [u8]) {
    match record {
        Text::InPlace(buffer) => (None, buffer),
        Text::Apart(input, output) => (Some(input), output),
    }
}
