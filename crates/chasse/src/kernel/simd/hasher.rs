//! Poly1305 in a form that can be woven into a pass.

use core::slice;

use super::Machine;
use super::pass::Weave;
use super::vector::Vector;
use crate::kernel::bytes;
use crate::kernel::mac::{MacBlock, MacKey, Sum, lengths_block, tag};

/// Blocks that are yet to be absorbed.
pub(crate) type Pending<'a> = slice::Iter<'a, MacBlock>;

/// A running sum, held in whatever form suits the back end.
pub(crate) trait Hasher<M>: Sized {
    /// `start` needs this many blocks, and `catch_up` absorbs this many, or one if it is 0.
    const START_BLOCKS: usize;

    fn start(machine: M, sum: Sum, key: &MacKey, pending: &mut Pending<'_>) -> Self;

    /// Absorbs what suits this slot of a pass, if that much is pending. A whole pass's slots must
    /// be enough for a pass's worth of text.
    fn step(&mut self, slot: usize, key: &MacKey, pending: &mut Pending<'_>);

    /// Absorbs the least that it can, which must be pending.
    fn catch_up(&mut self, key: &MacKey, pending: &mut Pending<'_>);

    /// Absorbs all that is pending.
    fn finish(self, key: &MacKey, pending: Pending<'_>) -> Sum;
}

/// A hasher and its input, for the length of one pass.
pub(crate) struct Woven<'a, M: Machine> {
    pub hasher: M::Hasher,
    pub key: &'a MacKey,
    pub pending: Pending<'a>,
}

impl<M: Machine> Weave for Woven<'_, M> {
    #[inline(always)]
    fn step(&mut self, slot: usize) {
        self.hasher.step(slot, self.key, &mut self.pending);
    }
}

/// One block at a time, on the integer multiplier.
pub(crate) struct Scalar<M> {
    machine: M,
    sum: Sum,
}

/// Whether a scalar step belongs in this slot. A pass has 32 of them for 8 lanes or more, and 20
/// for 4 lanes, where its text is 16 blocks.
#[inline(always)]
pub(crate) const fn is_scalar_slot<M: Machine>(slot: usize) -> bool {
    if M::Wide::LANES == 4 {
        slot == 0 || slot == 2
    } else {
        slot != 3
    }
}

impl<M: Machine> Hasher<M> for Scalar<M> {
    const START_BLOCKS: usize = 0;

    #[inline(always)]
    fn start(machine: M, sum: Sum, _: &MacKey, _: &mut Pending<'_>) -> Self {
        Self { machine, sum }
    }

    #[inline(always)]
    fn step(&mut self, slot: usize, key: &MacKey, pending: &mut Pending<'_>) {
        if is_scalar_slot::<M>(slot) {
            self.catch_up(key, pending);
        }
    }

    #[inline(always)]
    fn catch_up(&mut self, key: &MacKey, pending: &mut Pending<'_>) {
        if let Some(block) = pending.next() {
            self.sum = self.machine.mac_step(self.sum, key, block);
        }
    }

    #[inline(always)]
    fn finish(self, key: &MacKey, pending: Pending<'_>) -> Sum {
        absorb_scalar(self.machine, self.sum, key, pending.as_slice())
    }
}

#[inline(always)]
pub(crate) fn absorb_scalar<M: Machine>(
    machine: M,
    mut sum: Sum,
    key: &MacKey,
    blocks: &[MacBlock],
) -> Sum {
    for block in blocks {
        sum = machine.mac_step(sum, key, block);
    }
    sum
}

/// Absorbs `blocks` in the faster way for their number.
#[inline(always)]
pub(crate) fn absorb<M: Machine>(machine: M, sum: Sum, key: &MacKey, blocks: &[MacBlock]) -> Sum {
    if size_of_val(blocks) < M::ABSORB_FROM {
        absorb_scalar(machine, sum, key, blocks)
    } else {
        machine.backend().absorb(sum, key, blocks)
    }
}

/// The sum over the associated data and its padding.
#[inline(always)]
pub(crate) fn absorb_aad<M: Machine>(machine: M, key: &MacKey, aad: &[u8]) -> Sum {
    let sum = absorb(machine, Sum::ZERO, key, aad.as_chunks().0);
    Tail::of(aad).absorb(machine, sum, key)
}

/// The unfinished block at the end of some data, padded, and the data's length.
#[derive(Clone, Copy)]
pub(crate) struct Tail {
    block: MacBlock,
    len: usize,
}

impl Tail {
    #[inline(always)]
    pub fn of(data: &[u8]) -> Self {
        Self {
            block: bytes::load_partial(data.as_chunks::<16>().1).to_le_bytes(),
            len: data.len(),
        }
    }

    #[inline(always)]
    fn absorb<M: Machine>(self, machine: M, sum: Sum, key: &MacKey) -> Sum {
        if self.len.is_multiple_of(16) {
            sum
        } else {
            machine.mac_step(sum, key, &self.block)
        }
    }

    /// The RFC 8439 tag, given the sum up to this tail of the ciphertext.
    #[inline(always)]
    pub fn tag<M: Machine>(self, machine: M, sum: Sum, key: &MacKey, aad_len: usize) -> u128 {
        let sum = self.absorb(machine, sum, key);
        tag(
            machine.mac_step(sum, key, &lengths_block(aad_len as u64, self.len as u64)),
            key,
        )
    }
}
