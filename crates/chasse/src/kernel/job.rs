//! A packet of a batch, as the lane scheduler sees it.
#![cfg_attr(not(vector_kernels), allow(dead_code))]

use core::cell::Cell;

use super::mac::{MAC_BLOCK_LEN, MacKey, Sum};
use crate::TAG_LEN;

/// The most jobs in one call.
pub(crate) const WINDOW: usize = 32;

/// Bit `i` is set if job `i` failed authentication.
pub(crate) type Rejected = u32;

const _: () = assert!(WINDOW <= Rejected::BITS as usize);

/// One RFC 8439 message, worked on in place, and the scheduler's notes on it.
///
/// While the job runs, the tag's place holds the text's padding. So the text is always whole MAC
/// blocks, to the cipher as well.
#[repr(C)] // with the key first, one register points to both
pub(crate) struct Job<'a> {
    pub key: MacKey,
    pub sum: Cell<Sum>,
    pub aad: &'a [u8],
    /// The text, then the tag's place.
    pub buffer: &'a mut [u8],
    /// How many MAC blocks may be woven by now, or were, once the queue has moved on.
    pub ready: Cell<usize>,
    /// What was in the tag's place.
    pub received: u128,
}

impl<'a> Job<'a> {
    #[inline(always)]
    pub fn new(aad: &'a [u8], buffer: &'a mut [u8]) -> Self {
        Self {
            key: MacKey::ZERO,
            sum: Cell::new(Sum::ZERO),
            aad,
            buffer,
            ready: Cell::new(0),
            received: 0,
        }
    }

    #[inline(always)]
    pub fn text_len(&self) -> usize {
        self.buffer.len() - TAG_LEN
    }

    /// How many MAC blocks the padded text has.
    #[inline(always)]
    pub fn mac_blocks(&self) -> usize {
        (self.buffer.len() - 1) / MAC_BLOCK_LEN
    }

    /// Puts `value` in the tag's place, and returns what was there.
    #[inline(always)]
    pub fn replace_tag(&mut self, value: u128) -> u128 {
        let place = self.buffer.last_chunk_mut().expect("a job has a tag");
        u128::from_le_bytes(core::mem::replace(place, value.to_le_bytes()))
    }
}

/// A message with at most [`SmallJob::MAX_LEN`] bytes of text, worked on in place.
#[derive(Default)]
pub(crate) struct SmallJob<'a> {
    pub aad: &'a [u8],
    /// The text, then the tag's place.
    pub buffer: &'a mut [u8],
}

impl SmallJob<'_> {
    pub const MAX_LEN: usize = super::BLOCK_LEN;

    #[inline(always)]
    pub fn text_len(&self) -> usize {
        let len = self.buffer.len().wrapping_sub(TAG_LEN);
        assert!(len <= Self::MAX_LEN);
        len
    }

    #[inline(always)]
    pub fn tag_mut(&mut self) -> &mut [u8; TAG_LEN] {
        self.buffer.last_chunk_mut().expect("a job has a tag")
    }
}
