//! A TLS 1.2 or DTLS record (RFC 7905), which OpenSSL announces with the
//! `tlsaad` parameter and then hands over in a single update.

use chasse::{ChaCha20Poly1305, TAG_LEN, Text};

use crate::algorithm::Direction;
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
        let (text, mut slot) = self.split(record)?;
        let tag = cipher.seal_text(&self.nonce(iv), &self.0, text)?;
        slot.output_mut().copy_from_slice(&tag);
        Ok(tag)
    }

    /// A forged record leaves zeros, in place too, as the built-in cipher does.
    pub fn open(&self, cipher: &ChaCha20Poly1305, iv: &[u8; 12], record: Text) -> Result {
        let (mut text, tag) = self.split(record)?;
        let tag = tag.input().try_into().map_err(|_| Failure::TlsRecord)?;
        let verdict = cipher.open_text(&self.nonce(iv), &self.0, text.reborrow(), tag);
        Ok(verdict.inspect_err(|_| text.output_mut().fill(0))?)
    }

    /// The text, and the tag or the room for it.
    fn split<'a>(&self, record: Text<'a>) -> Result<(Text<'a>, Text<'a>)> {
        record
            .split_at_checked(self.plaintext_len().into())
            .ok_or(Failure::TlsRecord)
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
