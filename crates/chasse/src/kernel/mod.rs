//! The algorithms, written once in safe code. The back ends instantiate them.
//!
//! Everything generic here is `#[inline(always)]` and free of closures, so that it flattens into
//! an entry point that has the CPU features enabled. One missed inline turns every intrinsic
//! behind it into a call.

pub(crate) mod bytes;
pub(crate) mod job;
pub(crate) mod mac;
pub(crate) mod round;
pub(crate) mod serial;
#[cfg(vector_kernels)]
pub(crate) mod simd;

use crate::KEY_LEN;

pub(crate) const BLOCK_LEN: usize = 64;

pub(crate) type Block = [u8; BLOCK_LEN];

/// The state's first row.
pub(crate) const CONSTANTS: [u8; 16] = *b"expand 32-byte k";

/// What a keystream block is computed from.
#[derive(Clone, Copy)]
pub(crate) struct Input<'a> {
    pub key: &'a [u8; KEY_LEN],
    /// Words 12 to 15, little-endian. Kernels count in word 12 alone, and callers see to it that
    /// no block they use lies past its wrap.
    pub row: u128,
}

impl Input<'_> {
    pub const BLANK: Self = Self {
        key: &[0; KEY_LEN],
        row: 0,
    };

    /// The input `blocks` further on.
    #[inline(always)]
    pub fn skip(self, blocks: usize) -> Self {
        let counter = (self.row as u32).wrapping_add(blocks as u32);
        Self {
            key: self.key,
            row: self.row & !u128::from(u32::MAX) | u128::from(counter),
        }
    }
}

/// 8, 12 or 20.
#[derive(Clone, Copy)]
pub(crate) struct Rounds(u32);

impl Rounds {
    pub const TWENTY: Self = Self::new(20);

    pub const fn new(rounds: usize) -> Self {
        assert!(
            matches!(rounds, 8 | 12 | 20),
            "ChaCha has 8, 12 or 20 rounds"
        );
        Self(rounds as u32)
    }

    /// How many pairs of a column round and a diagonal round.
    #[inline(always)]
    pub fn doubles(self) -> u32 {
        self.0 / 2
    }
}

/// The part of a message's block 0 that keys Poly1305.
#[inline(always)]
pub(crate) fn mac_key(block: &Block) -> &[u8; KEY_LEN] {
    &block.as_chunks().0[0]
}

/// The part of a block that masks a QUIC header.
#[inline(always)]
pub(crate) fn header_mask(block: &Block) -> [u8; 5] {
    block.as_chunks().0[0]
}
