//! The passes that the other kernels are made of. The woven ones are large, so each is out of line,
//! and a program has one copy of it for each back end.
//!
//! Each single pass absorbs all the MAC blocks that it is given, before it writes anything.

use core::hint::black_box;

use super::layout::{self, Run, Sink};
use super::round::quarter;
use super::sinks::Xor;
use crate::kernel::machine::simd::{Schedule, Simd, is_unwoven};
use crate::kernel::machine::vector::{self, Vector};
use crate::kernel::machine::{Depth, Word, call_and_wipe};
use crate::leaf::block::{BLOCK_LEN, Input, KEY_LEN, Rounds};
use crate::leaf::mac::{MAC_BLOCK_LEN, Mac, MacBlock};
use crate::leaf::text::{Text, Work};

/// The first blocks of `pending`, which is part of a text of `len` bytes: as many as a pass hides.
#[inline(always)]
pub(crate) fn share<M: Simd>(pending: &[u8], len: usize) -> &[MacBlock] {
    let blocks = pending.as_chunks().0;
    let most = if is_unwoven::<M>(len) {
        0
    } else {
        M::WOVEN_BLOCKS
    };
    &blocks[..blocks.len().min(most)]
}

/// Runs all the rounds on `words`.
#[cfg_attr(not(unoptimised), inline(always))]
pub(crate) fn mixed<M: Simd>(
    machine: M,
    mut words: [M::Wide; 16],
    rounds: Rounds,
    schedule: impl Schedule,
) -> [M::Wide; 16] {
    for column in 0..4 {
        quarter(&mut words, column, 0);
    }
    machine.rounds(&mut words, rounds.doubles(), schedule);
    words
}

/// The keystream of a whole pass whose lanes all have one key.
#[cfg_attr(not(unoptimised), inline(always))]
pub(crate) fn keyed<M: Simd>(
    machine: M,
    key: &[u8; KEY_LEN],
    last_row: [M::Wide; 4],
    rounds: Rounds,
    mac: &mut Mac,
    blocks: &[MacBlock],
) -> [M::Wide; 16] {
    let words = mixed(
        machine,
        layout::words(machine, key, last_row),
        rounds,
        (mac, blocks),
    );
    // Left to itself, the compiler keeps the key's eight vectors on the stack, to be wiped. Reading
    // the key again is cheaper.
    layout::keystream(&layout::words(machine, black_box(key), last_row), words)
}

/// Gives `sink` at least the first `len` bytes of `run`, up to a pass, in the cheapest layout for
/// them. It is inlined, for callers that have nothing to hash.
#[inline(always)]
pub(crate) fn bare<M: Simd>(
    machine: M,
    run: Run<'_>,
    len: usize,
    sink: &mut (impl Sink<M> + ?Sized),
) {
    let mac = &mut { Mac::BLANK };
    if layout::is_in_rows::<M>(len) {
        return layout::rows(machine, run, len, mac, &[], sink);
    }
    let last_row = layout::last_row(machine, run);
    sink.take(
        machine,
        &keyed(machine, run.first.key, last_row, run.rounds, mac, &[]),
    );
}

/// One pass of ChaCha20, whole or nearly so: for more than [`layout::most_in_rows`] blocks.
#[inline(always)]
pub(crate) fn whole<M: Simd>(machine: M, first: Input<'_>, work: Work<'_>, mac: &mut Mac) {
    machine.call(
        #[inline(always)]
        move || {
            let last_row = layout::last_row(machine, Run::starting_at(first));
            let keystream = keyed(
                machine,
                first.key,
                last_row,
                Rounds::TWENTY,
                mac,
                work.blocks(),
            );
            assert!(!layout::is_in_rows::<M>(work.len()));
            let last_block = &mut [0; BLOCK_LEN];
            let mut sink = Xor::new(work.into_text(), last_block);
            sink.take(machine, &keystream);
            sink.finish(machine);
        },
    );
}

/// Up to a pass of ChaCha20, in the cheapest layout for the text.
#[inline(always)]
pub(crate) fn partial<M: Simd>(
    machine: M,
    first: Input<'_>,
    text: Text<'_>,
    mac: &mut Mac,
    blocks: &[MacBlock],
) {
    if !layout::is_in_rows::<M>(text.len()) {
        return whole(machine, first, Work::new(text, blocks), mac);
    }
    machine.call(
        #[inline(always)]
        move || {
            let (len, last_block) = (text.len(), &mut [0; BLOCK_LEN]);
            let mut sink = Xor::new(text, last_block);
            layout::rows(
                machine,
                Run::starting_at(first),
                len,
                mac,
                blocks,
                &mut sink,
            );
            sink.finish(machine);
        },
    );
}

/// Whole passes of ChaCha20, each of which hashes exactly its own length. The steady loops go
/// deeper than the others, so they wipe their own stack.
#[inline(always)]
pub(crate) fn steady_woven<M: Simd>(machine: M, first: Input<'_>, work: Work<'_>, mac: &mut Mac) {
    call_and_wipe(
        machine,
        Depth::HeldPass,
        #[inline(always)]
        move || {
            let blocks = M::PASS_LEN / MAC_BLOCK_LEN;
            steady(machine, Run::starting_at(first), work, mac, blocks);
        },
    );
}

/// Whole passes with nothing to hash.
#[inline(always)]
pub(crate) fn steady_bare<M: Simd>(machine: M, first: Input<'_>, rounds: Rounds, text: Text<'_>) {
    call_and_wipe(
        machine,
        Depth::HeldPass,
        #[inline(always)]
        move || {
            let run = Run::of(first, rounds);
            steady(machine, run, Work::new(text, &[]), &mut { Mac::BLANK }, 0);
        },
    );
}

/// The same on [`Simd::Unwoven`], whose passes may be twice as long. Then `machine` runs an odd one.
#[inline(always)]
pub(crate) fn steady_unwoven<M: Simd>(
    machine: M,
    first: Input<'_>,
    rounds: Rounds,
    text: Text<'_>,
) {
    let wide_len = text.len() - text.len() % M::Unwoven::PASS_LEN;
    let (wide, odd) = text.split_at(wide_len);
    steady_bare(machine.unwoven(), first, rounds, wide);
    if M::Unwoven::PASS_LEN > M::PASS_LEN && !odd.is_empty() {
        steady_bare(machine, first.skip(wide_len / BLOCK_LEN), rounds, odd);
    }
}

/// Pass after pass of one keystream, each hashing `blocks` blocks. That is a constant, so the loop
/// has no choices to make.
///
/// The passes differ only in the counter, which is in the first column. So the first round's other
/// three quarters are computed once.
#[inline(always)]
fn steady<M: Simd>(machine: M, run: Run<'_>, mut work: Work<'_>, mac: &mut Mac, blocks: usize) {
    let mut initial =
        layout::words::<M::Wide>(machine, run.first.key, layout::last_row(machine, run));
    let mut hoisted = initial;
    for column in 1..4 {
        quarter(&mut hoisted, column, 0);
    }
    while work.len() >= M::PASS_LEN {
        let pass = work.take(M::PASS_LEN, blocks);
        let mut words = hoisted;
        words[12] = initial[12];
        quarter(&mut words, 0, 0);
        machine.rounds(&mut words, run.rounds.doubles(), (&mut *mac, pass.blocks()));
        vector::xor_vectors(
            machine,
            pass.into_text(),
            &layout::keystream(&initial, words),
        );
        initial[12] = initial[12].add(M::Wide::splat(machine, M::LANES as u32));
    }
}
