//! A packet's parts.

use core::array;
use core::cell::RefCell;

use chasse::TAG_LEN;

use crate::Error;

pub(crate) const HEADER_LEN: usize = 16;
/// A whole packet is at most 65,535 bytes long.
pub(crate) const MAX_TEXT_LEN: usize = 65_535 - HEADER_LEN - TAG_LEN;

pub(crate) type Header = [u8; HEADER_LEN];

/// The cipher's inputs for one packet, apart from its text.
#[derive(Clone, Copy, Default)]
pub(crate) struct Envelope {
    /// The part of the nonce that differs for each packet.
    pub(crate) number: u64,
    pub(crate) aad: [u8; 12],
    pub(crate) aad_len: usize,
}

impl Envelope {
    #[inline]
    pub(super) fn aad(&self) -> &[u8] {
        &self.aad[..self.aad_len]
    }
}

/// A whole packet, long enough for its header and tag, ready for a sequence's sender or receiver.
pub(crate) struct Framed<'s, 'b, S> {
    pub(super) sequence: &'s RefCell<S>,
    pub(super) envelope: Envelope,
    pub(super) packet: &'b mut [u8],
}

#[inline]
pub(super) fn text_and_tag(packet: &mut [u8]) -> Result<(&mut [u8], &mut [u8; TAG_LEN]), Error> {
    packet
        .get_mut(HEADER_LEN..)
        .and_then(|body| body.split_last_chunk_mut())
        .ok_or(Error::TooShort)
}

/// The `N` header bytes from `offset`.
#[inline]
pub(crate) fn field<const N: usize>(header: &Header, offset: usize) -> [u8; N] {
    array::from_fn(|i| header[offset + i])
}
