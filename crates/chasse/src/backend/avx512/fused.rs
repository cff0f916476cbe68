//! Passes with the MAC's lanes woven in. The first also hides the wait for the powers of r.

use core::hint::black_box;

use super::limbs44::{Group, HasIfma, Numbers};
use super::poly1305::{self, GROUP, PAIR, Powers};
use super::states::States;
use super::tuning::Tuning;
use super::twin;
use super::zmm::HasAvx512;
use crate::kernel::machine::simd::{Simd, Stages};
use crate::kernel::machine::vector::Vector;
use crate::kernel::pass::layout::{self, RowStages, Run, Sink};
use crate::kernel::pass::sinks::Xor;
use crate::kernel::pass::{round, weave};
use crate::leaf::block::{BLOCK_LEN, Block, Input};
use crate::leaf::mac::{MAC_BLOCK_LEN, Mac, MacBlock, MacKey, Sum};
use crate::leaf::text::Work;

const PASS_LEN: usize = 16 * BLOCK_LEN;
const ROWS_LEN: usize = 4 * BLOCK_LEN;
const PASS_BLOCKS: usize = PASS_LEN / MAC_BLOCK_LEN;

/// The bytes of stack that `crypt` takes, as in `Machine::STACK`.
pub(super) const STACK: usize = 2560;

/// A pass has nine double rounds to weave in. A pair takes one, and the powers take three.
const DOUBLES: usize = 9;
const FIRST_PAIRS: usize = DOUBLES - 3;

/// Implements `Simd::crypt_in_lanes`.
///
/// ```text
/// first pass:    computes the powers of r, and hashes the pairs that are ready
/// twin passes:   on AMD's cores, if the text is long
/// other passes:  each hashes its own length, if that much is ready
/// last pass:     likewise, for a ragged end, in one group of rows
/// at the end:    the remaining groups, and then the one or two closing groups
/// ```
///
/// If all the blocks are ready, the MAC *leads*. Then by the time that a pass writes, the MAC has
/// hashed what it overwrites, or else all but the closing groups. Those are read at the start.
#[inline(always)]
pub(super) fn crypt<M: Simd + HasAvx512 + HasIfma>(
    machine: M,
    first: &Input<'_>,
    mut all: Work<'_>,
    ready: usize,
    mac: &mut Mac,
    last_block: &mut Block,
) {
    let (len, count) = (all.len(), all.blocks().len());
    let mut work = all.peek(len, count);
    let (leads, opening) = (ready == count, poly1305::first_count(count));
    let has_odd_group = (count - opening).is_multiple_of(PAIR);
    let closing = if has_odd_group { PAIR } else { GROUP };
    let early_ending = leads.then(|| *last_pair(work.blocks()));

    let last_row = layout::last_row(machine, Run::starting_at(*first));
    let mut words = layout::words::<M::Wide>(machine, first.key, last_row);
    for column in 0..4 {
        round::quarter(&mut words, column, 0);
    }
    let stages = &mut Pinned(&mut words);
    weave::diagonal_round(stages);
    let powers = &Powers::new(
        machine,
        &mac.key,
        #[inline(always)]
        |power| {
            power.pin();
            weave::bare(stages, 1);
        },
    );
    // The sums start when a group is ready, before this pass or after it. Any numbers do till then.
    let (mut sums, mut pairs) = (powers.low.numbers(), 0);
    if ready >= GROUP {
        sums = Numbers::load_first(machine, mac.sum, work.blocks(), opening);
        pairs = ((ready.min(count - closing) - opening) / PAIR).min(FIRST_PAIRS);
        work.take(0, opening);
    }
    let pass = work.take(len.min(PASS_LEN), pairs * PAIR);
    sums = weave_pairs(machine, stages, FIRST_PAIRS, powers, sums, pass.blocks());
    // As in `pass::keyed`, reading the input again is cheaper than keeping it.
    let first = black_box(first);
    let last_row = layout::last_row(machine, Run::starting_at(*first));
    let initial = layout::words(machine, first.key, last_row);
    let keystream = layout::keystream(&initial, words);
    write(machine, pass, &keystream, last_block);
    if ready < GROUP {
        sums = Numbers::load_first(machine, mac.sum, work.blocks(), opening);
        work.take(0, opening);
    }

    // The whole pairs that are ready after `done` bytes, up to a pass's length.
    let share = |done: usize, work: &Work<'_>| {
        let hashed = count - work.blocks().len();
        let most = (ready + done / MAC_BLOCK_LEN).min(count - closing) - hashed;
        most.min(PASS_BLOCKS) / PAIR * PAIR
    };
    if work.len() > ROWS_LEN {
        let states = &States::new(*first);
        // Unoptimised, twin passes would gain nothing and take 16 KiB more stack.
        if !cfg!(unoptimised) && work.len() >= twin::PAYS_FROM && Tuning::Twins.is_chosen() {
            let most = work.peek(work.len(), work.blocks().len() - closing);
            let (xored, hashed);
            (sums, xored, hashed) =
                twin::crypt(machine, states, most, leads, &mac.key, powers, sums);
            work.take(xored, hashed);
        }

        while work.len() > ROWS_LEN {
            let done = len - work.len();
            let pass = work.take(work.len().min(PASS_LEN), share(done, &work));
            let mut words = states.begin(machine, done / BLOCK_LEN);
            let stages = &mut Pinned(&mut words);
            weave::diagonal_round(stages);
            sums = weave_pairs(machine, stages, DOUBLES, powers, sums, pass.blocks());
            let keystream = states.end(machine, done / BLOCK_LEN, words);
            write(machine, pass, &keystream, last_block);
        }
    }
    if work.len() > 0 {
        let done = len - work.len();
        let pass = work.take(work.len(), share(done, &work));
        let run = Run::starting_at(first.skip(done / BLOCK_LEN));
        let (initial, blocks) = (layout::initial_groups(machine, run), pass.blocks());
        let mut stages = RowStages::<M, M::Wide, 1>(machine, initial);
        sums = weave_pairs(machine, &mut stages, DOUBLES + 1, powers, sums, blocks);
        write(machine, pass, &stages.keystream(initial)[0], last_block);
    }

    let hashed = count - work.blocks().len();
    Xor::new(all.peek(len, 0).into_text(), last_block).finish(machine);

    let (blocks, is_paced) = (all.blocks(), poly1305::is_paced());
    let (singles, pairs) = poly1305::singles_and_pairs(&blocks[hashed..count - closing], is_paced);
    let [r8, r16] = powers.steady();
    sums = poly1305::after_pairs(machine, [r8, r16], sums, pairs);
    let ending = early_ending.as_ref().unwrap_or(last_pair(blocks));
    let closing_singles = &ending[PAIR - closing..if is_paced { PAIR } else { GROUP }];
    // Unrolled, this would take the core over its limit on size.
    for blocks in black_box(&[singles, closing_singles][..]) {
        sums = poly1305::after_singles(machine, r8, sums, blocks);
    }
    let columns = match is_paced {
        true => sums.times(powers.low),
        false => powers.weighted(sums, Group::load(machine, &ending.as_chunks().0[1])),
    };
    mac.sum = columns.carry().total();
}

/// XORs the whole blocks of a pass's text, which ends within the last block unless the pass is in rows.
#[cfg_attr(not(unoptimised), inline(always))]
fn write<M: Simd>(machine: M, pass: Work<'_>, keystream: &[M::Wide], last_block: &mut Block) {
    assert!(keystream.len() < 16 || pass.len() > PASS_LEN - BLOCK_LEN);
    Xor::new(pass.into_text(), last_block).take(machine, keystream);
}

#[inline(always)]
fn last_pair(blocks: &[MacBlock]) -> &[MacBlock; PAIR] {
    blocks.last_chunk().expect("there is nearly a pass of them")
}

/// Runs `doubles` double rounds, and returns `sums` after the pairs in `blocks`, which are no more.
#[cfg_attr(not(unoptimised), inline(always))]
fn weave_pairs(
    machine: impl HasIfma,
    stages: &mut impl Stages,
    doubles: usize,
    powers: &Powers,
    mut sums: Numbers,
    blocks: &[MacBlock],
) -> Numbers {
    let (sum, key) = (&mut { Sum::ZERO }, &MacKey::ZERO);
    for [earlier, later] in poly1305::pairs(blocks) {
        let columns = Numbers::load(machine, later).columns();
        let earlier = Numbers::load(machine, earlier);
        stages.stage::<0>(sum, key, &[]);
        let columns = columns.add_product_in_memory(earlier, &powers.low);
        stages.stage::<1>(sum, key, &[]);
        let columns = columns.add_product_in_memory(sums, &powers.high);
        weave::diagonal_round(stages);
        sums = columns.carry();
    }
    weave::bare(stages, doubles - blocks.len() / PAIR);
    sums
}

/// The word layout's stages, each of which stays in its place among the lanes' instructions.
struct Pinned<'a, V>(&'a mut [V; 16]);

impl<V: Vector> Stages for Pinned<'_, V> {
    #[cfg_attr(not(unoptimised), inline(always))]
    fn stage<const STAGE: usize>(&mut self, _: &mut Sum, _: &MacKey, _: &[MacBlock]) {
        round::stage::<_, STAGE>(self.0);
        for word in &mut self.0[4..8] {
            *word = word.pinned();
        }
    }
}
