//! What the kernels need of a vector.

use crate::backend::Text;
use crate::kernel::round::Word;
use crate::kernel::{BLOCK_LEN, Block, bytes};

/// The most words in any back end's vector.
pub(crate) const MAX_LANES: usize = 16;

/// One, two or four *rows* of four 32-bit words, little-endian in memory.
///
/// Making one takes a `Cpu`, so holding one proves that its instructions exist.
pub(crate) trait Vector: Word {
    type Cpu: Copy;

    const ROWS: usize;
    const LANES: usize = 4 * Self::ROWS;
    const BYTES: usize = 16 * Self::ROWS;
    /// The length of one pass's keystream.
    const PASS_LEN: usize = Self::LANES * BLOCK_LEN;

    /// `word` in every lane.
    fn splat(cpu: Self::Cpu, word: u32) -> Self;

    /// `word` in the first lane, and zero in the others.
    fn first_word(cpu: Self::Cpu, word: u32) -> Self;

    /// `row` in every row.
    fn splat_row(cpu: Self::Cpu, row: u128) -> Self;

    /// The first `ROWS` of `rows`.
    fn gather_rows(cpu: Self::Cpu, rows: [&[u8; 16]; 4]) -> Self;

    /// The first `BYTES` of `bytes`.
    fn load(cpu: Self::Cpu, bytes: &[u8]) -> Self;

    /// Overwrites the first `BYTES` of `bytes`.
    fn store(self, bytes: &mut [u8]);

    /// In each row, word `i` becomes what word `(i + BY) % 4` was. `BY` is 1, 2 or 3.
    fn turn<const BY: usize>(self) -> Self;

    /// Transposes the 4×4 words that the vectors hold in each row.
    fn transpose_words(vectors: [Self; 4]) -> [Self; 4];

    /// From vectors whose row `i` belongs to block `i`, to the blocks in memory order.
    fn order_blocks(rows: [Self; 4]) -> [Self; 4];

    /// The same vector, which must be computed by now. Otherwise the compiler may gather a double
    /// round's stages in one place and its woven steps in another.
    #[inline(always)]
    fn pinned(self) -> Self {
        self
    }

    /// Writes `text`'s input XOR this vector to its output. `text` is shorter than a vector.
    #[inline(always)]
    fn xor_partial(self, text: Text<'_>) {
        let mut keystream = [0; BLOCK_LEN];
        self.store(&mut keystream);
        bytes::xor(text, &keystream[..Self::BYTES - 1]);
    }
}

/// Writes `text`'s input XOR the start of `keystream` to its output.
#[inline(always)]
pub(crate) fn xor<V: Vector>(cpu: V::Cpu, mut text: Text<'_>, keystream: &[V]) {
    for &vector in keystream {
        if text.len() < V::BYTES {
            if !text.is_empty() {
                vector.xor_partial(text);
            }
            return;
        }
        V::load(cpu, text.input())
            .xor(vector)
            .store(text.output_mut());
        text = text.split_at(V::BYTES).1;
    }
    debug_assert!(text.is_empty());
}

/// As `xor`, and if that uses only part of its last block, leaves the block in `last_block`.
#[inline(always)]
pub(crate) fn xor_and_keep<V: Vector>(
    cpu: V::Cpu,
    text: Text<'_>,
    keystream: &[V],
    last_block: &mut Block,
) {
    if !text.len().is_multiple_of(BLOCK_LEN) {
        *last_block = first_block(from_block(keystream, text.len() / BLOCK_LEN));
    }
    xor(cpu, text, keystream);
}

/// `keystream` without its first `blocks` blocks.
#[inline(always)]
pub(crate) fn from_block<V: Vector>(keystream: &[V], blocks: usize) -> &[V] {
    &keystream[blocks * (BLOCK_LEN / V::BYTES)..]
}

#[inline(always)]
pub(crate) fn first_block<V: Vector>(keystream: &[V]) -> Block {
    let mut block = [0; BLOCK_LEN];
    for i in 0..BLOCK_LEN / V::BYTES {
        keystream[i].store(&mut block[i * V::BYTES..]);
    }
    block
}
