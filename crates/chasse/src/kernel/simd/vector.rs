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

/// Keystream for a text that may end anywhere after its first `whole_blocks`.
#[derive(Clone, Copy)]
pub(crate) struct Ragged<'a, V> {
    vectors: &'a [V],
    /// A constant once inlined, so that these blocks need no checks.
    whole_blocks: usize,
}

impl<'a, V: Vector> Ragged<'a, V> {
    #[inline(always)]
    pub fn new(vectors: &'a [V], whole_blocks: usize) -> Self {
        Self {
            vectors,
            whole_blocks,
        }
    }

    /// Splits off the first block.
    #[inline(always)]
    pub fn split_first(self) -> (Block, Self) {
        let rest = Self {
            vectors: from_block(self.vectors, 1),
            whole_blocks: self.whole_blocks.saturating_sub(1),
        };
        (first_block(self.vectors), rest)
    }

    /// Writes `text`'s input XOR the keystream to its output.
    #[inline(always)]
    pub fn xor(self, cpu: V::Cpu, text: Text<'_>) {
        let (whole, rest) = text.split_at(self.whole_blocks * BLOCK_LEN);
        xor(cpu, whole, self.vectors);
        xor(cpu, rest, from_block(self.vectors, self.whole_blocks));
    }

    /// As `xor`, and if that uses only part of its last block, leaves the block in `last_block`.
    #[inline(always)]
    pub fn xor_and_keep(self, cpu: V::Cpu, text: Text<'_>, last_block: &mut Block) {
        let len = text.len();
        self.xor(cpu, text);
        if !len.is_multiple_of(BLOCK_LEN) {
            // Constant indices leave the vectors in registers.
            for index in self.whole_blocks..size_of_val(self.vectors) / BLOCK_LEN {
                if index == len / BLOCK_LEN {
                    *last_block = first_block(from_block(self.vectors, index));
                }
            }
        }
    }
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
