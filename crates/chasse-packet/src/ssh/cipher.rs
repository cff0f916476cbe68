//! OpenSSH's construction: one ChaCha20 key for the length, one for the rest, and
//! Poly1305 over both ciphertexts with neither padding nor lengths.

use core::fmt;

use chasse::hazmat::ChaCha20Legacy;
use chasse::{Poly1305, TAG_LEN};
use subtle::ConstantTimeEq;
use zeroize::Zeroizing;

use super::{KEY_LEN, LENGTH_LEN};
use crate::Error;

const BLOCK_LEN: u128 = 64;

#[derive(Clone)]
pub(super) struct Cipher {
    body_key: Zeroizing<[u8; chasse::KEY_LEN]>,
    length_key: Zeroizing<[u8; chasse::KEY_LEN]>,
}

impl Cipher {
    pub(super) fn new(key: &[u8; KEY_LEN]) -> Self {
        let mut cipher = Self {
            body_key: Zeroizing::default(),
            length_key: Zeroizing::default(),
        };
        cipher.body_key.copy_from_slice(&key[..chasse::KEY_LEN]);
        cipher.length_key.copy_from_slice(&key[chasse::KEY_LEN..]);
        cipher
    }

    /// Whether either half of the two keys is the same.
    pub(super) fn shares_a_key_with(&self, other: &Self) -> bool {
        (self.body_key.ct_eq(&*other.body_key) | self.length_key.ct_eq(&*other.length_key)).into()
    }

    /// Encrypts or decrypts the length field.
    pub(super) fn crypt_length(&self, sequence_number: u32, field: &mut [u8]) -> Result<(), Error> {
        stream(&self.length_key, sequence_number)
            .apply_keystream(field)
            .map_err(too_long)
    }

    /// Encrypts `packet`, length field and all, and returns its tag.
    pub(super) fn seal(
        &self,
        sequence_number: u32,
        packet: &mut [u8],
    ) -> Result<[u8; TAG_LEN], Error> {
        self.crypt_length(sequence_number, &mut packet[..LENGTH_LEN])?;
        let (mut mac, mut body_stream) = self.start(sequence_number)?;
        body_stream
            .apply_keystream(&mut packet[LENGTH_LEN..])
            .map_err(too_long)?;
        mac.update(packet);
        Ok(mac.finish())
    }

    /// Checks the tag, and only then decrypts what follows the length field.
    pub(super) fn open(
        &self,
        sequence_number: u32,
        packet: &mut [u8],
        tag: &[u8; TAG_LEN],
    ) -> Result<(), Error> {
        let (mut mac, mut body_stream) = self.start(sequence_number)?;
        mac.update(packet);
        mac.verify(tag).map_err(|_| Error::Authentication)?;
        body_stream
            .apply_keystream(&mut packet[LENGTH_LEN..])
            .map_err(too_long)
    }

    /// Undoes the decryption of [`Self::open`].
    pub(super) fn restore(&self, sequence_number: u32, packet: &mut [u8]) -> Result<(), Error> {
        let (_, mut body_stream) = self.start(sequence_number)?;
        body_stream
            .apply_keystream(&mut packet[LENGTH_LEN..])
            .map_err(too_long)
    }

    /// The MAC, keyed by block 0, and the body's keystream, from block 1.
    fn start(&self, sequence_number: u32) -> Result<(Poly1305, ChaCha20Legacy), Error> {
        let mut body_stream = stream(&self.body_key, sequence_number);
        let mut mac_key = Zeroizing::new([0; chasse::KEY_LEN]);
        body_stream
            .write_keystream(&mut *mac_key)
            .map_err(too_long)?;
        body_stream.seek(BLOCK_LEN).map_err(too_long)?;
        Ok((Poly1305::new(&mac_key), body_stream))
    }
}

fn stream(key: &[u8; chasse::KEY_LEN], sequence_number: u32) -> ChaCha20Legacy {
    ChaCha20Legacy::new(key, &u64::from(sequence_number).to_be_bytes())
}

/// Running out of keystream is the only way for a stream to fail.
fn too_long(_: chasse::Error) -> Error {
    Error::TooLong
}

impl fmt::Debug for Cipher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cipher").finish_non_exhaustive()
    }
}
