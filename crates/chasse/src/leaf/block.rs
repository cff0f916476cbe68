//! A block of keystream, and what it is computed from.

/// The length of every key, in bytes.
pub const KEY_LEN: usize = 32;

pub(crate) const BLOCK_LEN: usize = 64;

pub(crate) type Block = [u8; BLOCK_LEN];

/// How much keystream a message that comes in pieces keeps between them.
pub(crate) const WINDOW_LEN: usize = 8 * BLOCK_LEN;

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
    pub fn doubles(self) -> usize {
        self.0 as usize / 2
    }
}

/// The part of a message's block 0 that keys Poly1305, given its keystream from the start.
#[inline(always)]
pub(crate) fn mac_key(keystream: &[u8]) -> &[u8; KEY_LEN] {
    &keystream.as_chunks().0[0]
}

/// The part of a block that masks a QUIC header.
#[inline(always)]
pub(crate) fn header_mask(block: &Block) -> [u8; 5] {
    block.as_chunks().0[0]
}

/// HChaCha is a block's first and last rows without the final addition, so this subtracts it.
#[inline(always)]
pub(crate) fn hchacha(block: &Block, row: u128, subkey: &mut [u8; KEY_LEN]) {
    let (sums, row) = (block.as_chunks().0, row.to_le_bytes());
    let words = subkey.as_chunks_mut().0;
    let subtract = |a, b| {
        u32::from_le_bytes(a)
            .wrapping_sub(u32::from_le_bytes(b))
            .to_le_bytes()
    };
    for i in 0..4 {
        words[i] = subtract(sums[i], CONSTANTS.as_chunks().0[i]);
        words[4 + i] = subtract(sums[12 + i], row.as_chunks().0[i]);
    }
}
