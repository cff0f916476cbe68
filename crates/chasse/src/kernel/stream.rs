//! The bare cipher. `Backend`'s methods of the same names state the contracts.

use super::layout::{self, Run};
use super::machine::{Depth, call_and_wipe};
use super::pass::{self, PassBuffer};
use super::simd::{Simd, is_unwoven};
use super::vector::{self, Blocks, Buffer};
use crate::leaf::block::{BLOCK_LEN, Block, Input, Rounds};
use crate::leaf::mac::Mac;
use crate::leaf::text::Text;

/// Gives `with` the block.
#[inline(always)]
pub(crate) fn block<M: Simd, T>(
    machine: M,
    first: &Input<'_>,
    rounds: Rounds,
    with: impl FnOnce(&Block) -> T,
) -> T {
    call_and_wipe(
        machine,
        Depth::TwoBlocks,
        #[inline(always)]
        move || {
            let (run, mut block) = (
                Run {
                    first: *first,
                    gap: 0,
                    rounds,
                },
                [0; BLOCK_LEN],
            );
            layout::rows(
                machine,
                run,
                BLOCK_LEN,
                &mut block,
                &mut { Mac::BLANK },
                &[],
            );
            with(&block)
        },
    )
}

#[inline(always)]
pub(crate) fn xor_keystream<M: Simd>(
    machine: M,
    first: &Input<'_>,
    rounds: Rounds,
    text: &mut Text<'_>,
    last_block: &mut Block,
) {
    if text.len() <= 2 * BLOCK_LEN {
        xor_in_rows::<M, 2>(machine, Depth::TwoBlocks, first, rounds, text, last_block);
    } else if text.len() <= layout::most_in_rows::<M>().min(6) * BLOCK_LEN {
        xor_in_rows::<M, 6>(machine, Depth::Rows, first, rounds, text, last_block);
    } else {
        xor_in_passes(machine, first, rounds, text, last_block);
    }
}

#[inline(always)]
fn xor_in_rows<M: Simd, const BLOCKS: usize>(
    machine: M,
    depth: Depth,
    first: &Input<'_>,
    rounds: Rounds,
    text: &mut Text<'_>,
    last_block: &mut Block,
) {
    call_and_wipe(
        machine,
        depth,
        #[inline(always)]
        move || {
            let (run, mut buffer) = (
                Run {
                    first: *first,
                    gap: 0,
                    rounds,
                },
                Blocks::<BLOCKS>::ZEROS,
            );
            layout::rows(
                machine,
                run,
                text.len(),
                buffer.bytes(),
                &mut { Mac::BLANK },
                &[],
            );
            keep_last_block(text.len(), buffer.bytes(), last_block);
            vector::xor::<M::Narrow>(machine, text.reborrow(), buffer.bytes());
        },
    );
}

#[inline(always)]
fn xor_in_passes<M: Simd>(
    machine: M,
    first: &Input<'_>,
    rounds: Rounds,
    text: &mut Text<'_>,
    last_block: &mut Block,
) {
    call_and_wipe(
        machine,
        Depth::Passes,
        #[inline(always)]
        move || {
            let len = text.len();
            let (whole, ragged) = text.reborrow().split_at(len - len % M::PASS_LEN);
            let run = Run {
                first: first.skip(whole.len() / BLOCK_LEN),
                gap: 0,
                rounds,
            };
            if is_unwoven::<M>(whole.len()) {
                pass::steady_unwoven(machine, *first, rounds, whole);
            } else if !whole.is_empty() {
                pass::steady_bare(machine, *first, rounds, whole);
            }
            if !ragged.is_empty() {
                let mut buffer = PassBuffer::<M>::ZEROS;
                pass::fill(
                    machine,
                    run,
                    ragged.len(),
                    &mut buffer,
                    &mut { Mac::BLANK },
                    &[],
                );
                keep_last_block(ragged.len(), buffer.bytes(), last_block);
                vector::xor::<M::Narrow>(machine, ragged, buffer.bytes());
            }
        },
    );
}

#[inline(always)]
fn keep_last_block(len: usize, keystream: &[u8], last_block: &mut Block) {
    if !len.is_multiple_of(BLOCK_LEN) {
        *last_block = keystream.as_chunks().0[len / BLOCK_LEN];
    }
}
