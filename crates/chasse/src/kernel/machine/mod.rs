//! What every back end provides, with or without vectors.

#[cfg(vector_kernels)]
pub(crate) mod simd;
#[cfg(vector_kernels)]
pub(crate) mod vector;

use crate::leaf::mac::{self, Mac, MacBlock, MacKey, Sum};
use crate::leaf::secret::{Call, wipe_stack};

/// One or more 32-bit words, each operated on alone.
pub(crate) trait Word: Copy {
    fn add(self, other: Self) -> Self;
    fn xor(self, other: Self) -> Self;
    fn rotate_16(self) -> Self;
    fn rotate_12(self) -> Self;
    fn rotate_8(self) -> Self;
    fn rotate_7(self) -> Self;
}

/// How deep a call goes into the stack, which is how much of it has to be wiped afterwards.
#[derive(Clone, Copy)]
#[cfg_attr(not(vector_kernels), allow(dead_code))]
pub(crate) enum Depth {
    /// It runs steps, or computes one or two blocks and keeps neither.
    Small,
    /// It computes less than a pass, and keeps a block at most.
    Rows,
    /// It keeps all of those blocks until the MAC is done.
    HeldRows,
    /// It calls passes, and has no keystream of its own.
    Passes,
    /// It keeps a pass of keystream, or as much else, besides.
    HeldPass,
    /// It keeps a whole queue, or as much else.
    Tables,
}

/// A back end. A value proves that the CPU has its features.
pub(crate) trait Machine: Call {
    /// From this many bytes on, `absorb_long` beats inlined steps.
    const ABSORB_FROM: usize = usize::MAX;

    /// The bytes of stack that each [`Depth`] takes in a release build. The test that scans the
    /// dead stack fails if one is too small.
    const STACK: [usize; 6];

    /// What lends its stores to wipe that stack. Back ends that have the same stores share the code.
    #[inline(always)]
    fn wiper(self) -> impl Call {
        self
    }

    /// [`mac::step`] on a whole block, unless the back end has a faster one.
    #[inline(always)]
    fn mac_step(self, sum: Sum, key: &MacKey, block: &MacBlock) -> Sum {
        mac::step(sum, key, u128::from_le_bytes(*block), 1)
    }

    /// Absorbs at least `ABSORB_FROM` bytes, out of line. If that goes deeper than
    /// [`Depth::Small`], it wipes its own stack.
    #[inline(always)]
    fn absorb_long(self, mac: &mut Mac, blocks: &[MacBlock]) {
        mac.sum = steps(self, mac.sum, &mac.key, blocks);
    }
}

/// Calls `work`, and then wipes the stack that it used.
#[inline(always)]
pub(crate) fn call_and_wipe<M: Machine, T>(
    machine: M,
    depth: Depth,
    work: impl FnOnce() -> T,
) -> T {
    let result = machine.call(work);
    wipe_stack(machine.wiper(), M::STACK[depth as usize]);
    result
}

/// Absorbs `blocks` one by one.
#[cfg_attr(not(unoptimised), inline(always))]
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
