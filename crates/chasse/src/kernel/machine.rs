//! What every back end provides, with or without vectors.

use crate::leaf::mac::{self, Mac, MacBlock, MacKey, Sum};
use crate::leaf::secret::wipe_stack;

/// How much stack a call may leave secrets in, from least to most.
#[derive(Clone, Copy)]
#[cfg_attr(not(vector_kernels), allow(dead_code))]
pub(crate) enum Depth {
    /// It runs steps, and XORs keystream that it already has.
    Steps,
    /// It computes one or two blocks.
    TwoBlocks,
    /// It computes up to six, and makes no further call.
    Rows,
    /// It runs passes, or the MAC in lanes.
    Passes,
    /// It keeps a queue there too.
    Batch,
}

/// A back end. A value proves that the CPU has its features.
pub(crate) trait Machine: Copy {
    /// From this many bytes on, `absorb_long` beats inlined steps.
    const ABSORB_FROM: usize = usize::MAX;

    /// The bytes of stack that each [`Depth`] takes in a release build. The test that scans the
    /// dead stack fails if one is too small.
    const STACK: [usize; 5];

    /// Runs `work` out of line, with the CPU's features enabled. Each closure in the source becomes
    /// one function, however many kernels reach it, and only if a program does.
    fn call<T>(self, work: impl FnOnce() -> T) -> T;

    /// [`mac::step`] on a whole block, unless the back end has a faster one.
    #[inline(always)]
    fn mac_step(self, sum: Sum, key: &MacKey, block: &MacBlock) -> Sum {
        mac::step(sum, key, u128::from_le_bytes(*block), 1)
    }

    /// Absorbs at least `ABSORB_FROM` bytes, out of line.
    #[inline(always)]
    fn absorb_long(self, mac: &mut Mac, blocks: &[MacBlock]) {
        mac.sum = steps(self, mac.sum, &mac.key, blocks);
    }
}

/// Calls `work`, and then wipes the stack that it used. Every way into a back end goes through here.
#[inline(always)]
pub(crate) fn call_and_wipe<M: Machine, T>(
    machine: M,
    depth: Depth,
    work: impl FnOnce() -> T,
) -> T {
    let result = machine.call(work);
    wipe_stack(M::STACK[depth as usize]);
    result
}

/// Absorbs `blocks` one by one.
#[inline(always)]
pub(crate) fn steps(machine: impl Machine, mut sum: Sum, key: &MacKey, blocks: &[MacBlock]) -> Sum {
    for block in blocks {
        sum = machine.mac_step(sum, key, block);
    }
    sum
}

/// Whether `absorb` takes `len` bytes in inlined steps.
#[inline(always)]
pub(crate) fn takes_steps<M: Machine>(len: usize) -> bool {
    M::ABSORB_FROM == usize::MAX || len < M::ABSORB_FROM
}

/// Absorbs `blocks` in the faster way for their number.
#[inline(always)]
pub(crate) fn absorb<M: Machine>(machine: M, mac: &mut Mac, blocks: &[MacBlock]) {
    if takes_steps::<M>(size_of_val(blocks)) {
        mac.sum = steps(machine, mac.sum, &mac.key, blocks);
    } else {
        machine.absorb_long(mac, blocks);
    }
}

/// Calls `work`, which does nothing deeper than `absorb` `len` bytes, and wipes its stack.
#[inline(always)]
pub(crate) fn call_to_absorb<M: Machine, T>(machine: M, len: usize, work: impl FnOnce() -> T) -> T {
    let result = machine.call(work);
    if takes_steps::<M>(len) {
        wipe_stack(M::STACK[Depth::Steps as usize]);
    } else {
        wipe_stack(M::STACK[Depth::Passes as usize]);
    }
    result
}
