//! The passes that the other kernels are made of. They are large, so each is out of line, and a
//! program has one copy of it for each back end.
//!
//! Every one absorbs all the MAC blocks that it is given, before it writes anything.

use super::layout::{self, Run};
use super::round::{Word, quarter};
use super::simd::{Simd, is_unwoven};
use super::vector::{self, Buffer, Vector};
use crate::leaf::block::{BLOCK_LEN, Input, Rounds};
use crate::leaf::mac::{MAC_BLOCK_LEN, Mac, MacBlock};
use crate::leaf::text::{Text, Work};

/// Room for one of a machine's passes.
pub(crate) type PassBuffer<M> = <<M as Simd>::Wide as Vector>::Pass;

/// How many of the `pending` bytes of a text of `len` bytes to give the next pass to hash.
#[inline(always)]
pub(crate) fn share<M: Simd>(pending: usize, len: usize) -> usize {
    if is_unwoven::<M>(len) {
        return 0;
    }
    (pending / MAC_BLOCK_LEN).min(M::WOVEN_BLOCKS) * MAC_BLOCK_LEN
}

/// One whole pass from these `initial` words. This one is inlined, so that the words can be made in
/// the registers that the rounds want them in.
#[inline(always)]
pub(crate) fn from_words<M: Simd>(
    machine: M,
    initial: &[M::Wide; 16],
    rounds: Rounds,
    work: Work<'_>,
    mac: &mut Mac,
) {
    let mut words = *initial;
    for column in 0..4 {
        quarter(&mut words, column, 0);
    }
    machine.rounds(&mut words, rounds.doubles(), mac, work.blocks());
    vector::xor_vectors(
        machine,
        work.into_text(),
        &layout::keystream(initial, words),
    );
}

/// One whole pass of `run`.
#[inline(always)]
pub(crate) fn whole<M: Simd>(machine: M, run: Run<'_>, work: Work<'_>, mac: &mut Mac) {
    machine.call(
        #[inline(always)]
        move || from_words(machine, &layout::words(machine, run), run.rounds, work, mac),
    );
}

/// At least the first `len` bytes of `run`, up to a pass, in the cheapest layout for them. `buffer`
/// must hold zeros.
#[inline(always)]
pub(crate) fn fill<M: Simd>(
    machine: M,
    run: Run<'_>,
    len: usize,
    buffer: &mut PassBuffer<M>,
    mac: &mut Mac,
    blocks: &[MacBlock],
) {
    if len > layout::most_in_rows::<M>() * BLOCK_LEN {
        return whole(
            machine,
            run,
            Work::new(Text::in_place(buffer.bytes()), blocks),
            mac,
        );
    }
    machine.call(
        #[inline(always)]
        move || layout::rows(machine, run, len, buffer.bytes(), mac, blocks),
    );
}

/// Whole passes of ChaCha20, each of which hashes exactly its own length.
#[inline(always)]
pub(crate) fn steady_woven<M: Simd>(machine: M, first: Input<'_>, work: Work<'_>, mac: &mut Mac) {
    machine.call(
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
    machine.call(
        #[inline(always)]
        move || {
            let run = Run {
                first,
                gap: 0,
                rounds,
            };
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
    let mut initial = layout::words::<M::Wide>(machine, run);
    let mut hoisted = initial;
    for column in 1..4 {
        quarter(&mut hoisted, column, 0);
    }
    while work.len() >= M::PASS_LEN {
        let pass = work.take(M::PASS_LEN, blocks);
        let mut words = hoisted;
        words[12] = initial[12];
        quarter(&mut words, 0, 0);
        machine.rounds(&mut words, run.rounds.doubles(), mac, pass.blocks());
        vector::xor_vectors(
            machine,
            pass.into_text(),
            &layout::keystream(&initial, words),
        );
        initial[12] = initial[12].add(M::Wide::splat(machine, M::LANES as u32));
    }
}
