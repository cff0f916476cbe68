//! Keys and nonces from the operating system.

#[cfg(feature = "alloc")]
use alloc::vec::Vec;

use crate::leaf::block::KEY_LEN;
use crate::leaf::error::Error;

/// A new key from the operating system's generator. Wiping it is up to the caller.
pub fn generate_key() -> Result<[u8; KEY_LEN], Error> {
    random()
}

fn random<const N: usize>() -> Result<[u8; N], Error> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).map_err(|_| Error::Random)?;
    Ok(bytes)
}

#[cfg(feature = "alloc")]
impl crate::aead::XChaCha20Poly1305 {
    /// Seals under a fresh random nonce, and returns `nonce ‖ ciphertext ‖ tag`:
    /// 40 bytes more than the plaintext.
    pub fn seal_with_random_nonce(&self, aad: &[u8], plaintext: &[u8]) -> Result<Vec<u8>, Error> {
        let nonce = random()?;
        self.seal_after(&nonce, &nonce, aad, plaintext)
    }
}
