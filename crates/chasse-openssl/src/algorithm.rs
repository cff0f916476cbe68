//! What the boundary asks of an algorithm, in safe types.

use std::ffi::CStr;

use chasse::{Backend, KEY_LEN, Text};

use crate::failure::{Failure, Result};
use crate::sys::Param;

/// The state behind an `EVP_CIPHER_CTX` or an `EVP_MAC_CTX`.
pub trait Algorithm: Clone {
    const NAME: &CStr;
    const SETTABLE: &[Param];

    fn new(backend: Backend) -> Self;

    /// Unknown parameters succeed: libssl sends every cipher the same ones.
    fn set(&mut self, param: &Param) -> Result;
}

pub trait Cipher: Algorithm {
    const IV_LEN: usize;
    const IS_AEAD: bool;
    const GETTABLE: &[Param];

    /// A key or IV that is left out keeps its value.
    fn init(
        &mut self,
        direction: Direction,
        key: Option<&[u8; KEY_LEN]>,
        iv: Option<&[u8]>,
    ) -> Result;

    fn update_aad(&mut self, aad: &[u8]) -> Result;

    /// Returns the length of the output.
    fn update(&mut self, text: Text) -> Result<usize>;

    fn finish(&mut self) -> Result;

    /// Unknown parameters stay unanswered.
    fn get(&self, param: &mut Param) -> Result;
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Encrypt,
    Decrypt,
}

pub fn key_from(bytes: &[u8]) -> Result<&[u8; KEY_LEN]> {
    bytes.try_into().map_err(|_| Failure::KeyLength)
}
