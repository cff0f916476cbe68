//! Poly1305 in a form that can be woven into a pass.

use core::slice;

use super::Machine;
use super::pass::{ScalarRun, ScalarStep, Weave};
use super::vector::Vector;
use crate::kernel::bytes;
use crate::kernel::mac::{Mac, MacBlock, MacKey, Sum, lengths_block, tag};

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

    /// See [`Weave::before_rounds`].
    #[inline(always)]
    fn before_rounds(&mut self, _: &mut Pending<'_>) {}

    /// See [`Weave::step_or_defer`].
    #[inline(always)]
    fn step_or_defer<'a, 'p: 'a>(
        &'a mut self,
        slot: usize,
        key: &'a MacKey,
        pending: &mut Pending<'p>,
    ) -> Option<ScalarStep<'a>> {
        self.step(slot, key, pending);
        None
    }

    /// See [`Weave::defer_run`].
    #[inline(always)]
    fn defer_run<'a, 'p: 'a, const PACE: usize>(
        &'a mut self,
        _doubles: usize,
        _: &'a MacKey,
        _: &mut Pending<'p>,
    ) -> Option<ScalarRun<'a, PACE>> {
        None
    }

    /// Says whether more is pending than the remaining passes would absorb at the usual pace.
    #[inline(always)]
    fn set_behind(&mut self, _: bool) {}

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

    #[inline(always)]
    fn before_rounds(&mut self) {
        self.hasher.before_rounds(&mut self.pending);
    }

    #[inline(always)]
    fn step_or_defer(&mut self, slot: usize) -> Option<ScalarStep<'_>> {
        self.hasher.step_or_defer(slot, self.key, &mut self.pending)
    }

    #[inline(always)]
    fn defer_run<const PACE: usize>(&mut self, doubles: usize) -> Option<ScalarRun<'_, PACE>> {
        self.hasher.defer_run(doubles, self.key, &mut self.pending)
    }
}

/// One block at a time, on the integer multiplier.
pub(crate) struct Scalar<M> {
    machine: M,
    sum: Sum,
    /// Steps in a double round.
    pace: usize,
}

impl<M: Machine> Hasher<M> for Scalar<M> {
    const START_BLOCKS: usize = 0;

    #[inline(always)]
    fn start(machine: M, sum: Sum, _: &MacKey, _: &mut Pending<'_>) -> Self {
        Self {
            machine,
            sum,
            pace: 3,
        }
    }

    #[inline(always)]
    fn step(&mut self, slot: usize, key: &MacKey, pending: &mut Pending<'_>) {
        let machine = self.machine;
        if let Some(step) = self.step_or_defer(slot, key, pending) {
            step.run(machine);
        }
    }

    /// With 4 lanes a pass has 16 blocks of text and 20 steps. With 8 it has 32 of each, evenly
    /// spread, or 42 steps when behind.
    #[inline(always)]
    fn step_or_defer<'a, 'p: 'a>(
        &'a mut self,
        slot: usize,
        key: &'a MacKey,
        pending: &mut Pending<'p>,
    ) -> Option<ScalarStep<'a>> {
        let is_used = if M::Wide::LANES == 4 {
            slot == 0 || slot == 2
        } else {
            slot != 3 || self.pace > 3
        };
        if !is_used {
            return None;
        }
        Some(ScalarStep {
            sum: &mut self.sum,
            key,
            block: pending.next()?,
        })
    }

    #[inline(always)]
    fn defer_run<'a, 'p: 'a, const PACE: usize>(
        &'a mut self,
        doubles: usize,
        key: &'a MacKey,
        pending: &mut Pending<'p>,
    ) -> Option<ScalarRun<'a, PACE>> {
        if PACE > self.pace {
            return None;
        }
        ScalarRun::take(&mut self.sum, key, pending, doubles)
    }

    #[inline(always)]
    fn set_behind(&mut self, is_behind: bool) {
        self.pace = 3 + usize::from(is_behind);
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
    let (blocks, mut sum) = (aad.as_chunks().0, Sum::ZERO);
    if !blocks.is_empty() {
        sum = absorb(machine, sum, key, blocks);
    }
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

    /// The RFC 8439 tag, given the sum up to this tail of the ciphertext. `unfinished` is as for
    /// `Backend::seal`.
    #[inline(always)]
    pub fn tag<M: Machine>(
        self,
        machine: M,
        sum: Sum,
        key: &MacKey,
        aad_len: usize,
        unfinished: Option<&mut Mac>,
    ) -> u128 {
        if let Some(unfinished) = unfinished {
            (unfinished.key, unfinished.sum) = (*key, sum);
            return 0;
        }
        let sum = self.absorb(machine, sum, key);
        tag(
            machine.mac_step(sum, key, &lengths_block(aad_len as u64, self.len as u64)),
            key,
        )
    }
}
