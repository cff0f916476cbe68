//! A packet of a batch, as the lane scheduler sees it.
#![cfg_attr(not(vector_kernels), allow(dead_code))]

use super::Input;
use crate::TAG_LEN;

/// The most jobs in one call.
pub(crate) const WINDOW: usize = 32;

/// Bit `i` is set if job `i` failed authentication.
pub(crate) type Rejected = u32;

const _: () = assert!(WINDOW <= Rejected::BITS as usize);

/// One RFC 8439 message, worked on in place.
pub(crate) struct Job<'a> {
    /// Block 0.
    pub input: Input<'a>,
    pub aad: &'a [u8],
    pub text: &'a mut [u8],
    pub tag: &'a mut [u8],
}

impl<'a> Job<'a> {
    /// `buffer` ends in the tag.
    #[inline]
    pub fn new(input: Input<'a>, aad: &'a [u8], buffer: &'a mut [u8]) -> Self {
        let (text, tag) = buffer.split_at_mut(buffer.len() - TAG_LEN);
        Self {
            input,
            aad,
            text,
            tag,
        }
    }
}

impl Default for Job<'_> {
    #[inline]
    fn default() -> Self {
        Self {
            input: Input::BLANK,
            aad: &[],
            text: &mut [],
            tag: &mut [],
        }
    }
}
