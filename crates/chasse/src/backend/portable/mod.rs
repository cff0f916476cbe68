//! Plain Rust, one block at a time: for every CPU, and small enough for microcontrollers.

use super::{Kernels, Text};
use crate::kernel::mac::{self, MacBlock, MacKey, Sum};
use crate::kernel::round::{Word, stage};
use crate::kernel::{BLOCK_LEN, Block, CONSTANTS, Input, Rounds, bytes};

pub(super) static KERNELS: Kernels = Kernels {
    name: "portable",
    is_supported: || true,
    block,
    xor_keystream,
    absorb,
    fused: None,
    lanes: None,
};

impl Word for u32 {
    #[inline(always)]
    fn add(self, other: Self) -> Self {
        self.wrapping_add(other)
    }

    #[inline(always)]
    fn xor(self, other: Self) -> Self {
        self ^ other
    }

    #[inline(always)]
    fn rotate_16(self) -> Self {
        self.rotate_left(16)
    }

    #[inline(always)]
    fn rotate_12(self) -> Self {
        self.rotate_left(12)
    }

    #[inline(always)]
    fn rotate_8(self) -> Self {
        self.rotate_left(8)
    }

    #[inline(always)]
    fn rotate_7(self) -> Self {
        self.rotate_left(7)
    }
}

pub(super) fn block(input: Input<'_>, rounds: Rounds, block: &mut Block) {
    block[..16].copy_from_slice(&CONSTANTS);
    block[16..48].copy_from_slice(input.key);
    block[48..].copy_from_slice(&input.row.to_le_bytes());
    let words = block.as_chunks_mut().0;

    let mut x: [u32; 16] = core::array::from_fn(|i| u32::from_le_bytes(words[i]));
    for _ in 0..rounds.doubles() {
        stage::<_, 0>(&mut x);
        stage::<_, 1>(&mut x);
        stage::<_, 2>(&mut x);
        stage::<_, 3>(&mut x);
    }
    for (word, mixed) in words.iter_mut().zip(x) {
        *word = u32::from_le_bytes(*word).add(mixed).to_le_bytes();
    }
}

pub(super) fn xor_keystream(
    mut input: Input<'_>,
    rounds: Rounds,
    mut text: Text<'_>,
    last_block: &mut Block,
) {
    while !text.is_empty() {
        let len = text.len().min(BLOCK_LEN);
        let piece;
        (piece, text) = text.split_at(len);
        block(input, rounds, last_block);
        bytes::xor(piece, last_block);
        input = input.skip(1);
    }
}

pub(super) fn absorb(mut sum: Sum, key: &MacKey, blocks: &[MacBlock]) -> Sum {
    for block in blocks {
        sum = mac::step(sum, key, u128::from_le_bytes(*block), 1);
    }
    sum
}
