//! The two calls whose flash and stack are measured. Each includes setting up the key.
#![no_std]

use chasse::{ChaCha20Poly1305, Error};

#[inline(never)]
pub fn seal(
    key: &[u8; 32],
    nonce: &[u8; 12],
    aad: &[u8],
    text: &mut [u8],
) -> Result<[u8; 16], Error> {
    ChaCha20Poly1305::new(key).seal_in_place(nonce, aad, text)
}

#[inline(never)]
pub fn open(
    key: &[u8; 32],
    nonce: &[u8; 12],
    aad: &[u8],
    text: &mut [u8],
    tag: &[u8; 16],
) -> Result<(), Error> {
    ChaCha20Poly1305::new(key).open_in_place(nonce, aad, text, tag)
}
