//! The two ways to lay ChaCha states out in vectors.
//!
//! ```text
//! words: vector i holds word i of every block.     For whole passes: no shuffles between rounds.
//! rows:  four vectors, a *group*, hold the four    For less than a pass: a quarter of the work
//!        rows of one block in each of their rows.  for each group.
//! ```

use super::round::half_quarter;
use super::weave;
use crate::kernel::machine::simd::{Simd, Stages};
use crate::kernel::machine::vector::{MAX_LANES, Vector};
use crate::kernel::machine::{Machine, Word};
use crate::leaf::block::{BLOCK_LEN, CONSTANTS, Input, KEY_LEN, Rounds};
use crate::leaf::mac::{Mac, MacBlock, MacKey, Sum};

/// Blocks of one keystream: `first`, and then those that begin `gap` blocks after it.
#[derive(Clone, Copy)]
pub(crate) struct Run<'a> {
    pub first: Input<'a>,
    pub gap: usize,
    pub rounds: Rounds,
}

impl<'a> Run<'a> {
    /// The blocks from `first` on, with no gap.
    #[inline(always)]
    pub fn of(first: Input<'a>, rounds: Rounds) -> Self {
        Self {
            first,
            gap: 0,
            rounds,
        }
    }

    /// The same for ChaCha20.
    #[inline(always)]
    pub fn starting_at(first: Input<'a>) -> Self {
        Self::of(first, Rounds::TWENTY)
    }

    /// Closes the gap for the first block, whose counter is in the first lane in both layouts.
    #[inline(always)]
    fn close_gap<V: Vector>(self, machine: V::Machine, counters: V) -> V {
        counters.add(V::first_word(machine, (self.gap as u32).wrapping_neg()))
    }
}

/// Row `i` adds `i` to a counter.
static ROW_COUNTERS: [[u8; 16]; MAX_LANES] = lane_numbers();
/// Lane `i` holds `i`.
static LANE_COUNTERS: [[u8; 4]; MAX_LANES] = lane_numbers();

const fn lane_numbers<const WIDTH: usize>() -> [[u8; WIDTH]; MAX_LANES] {
    let (mut numbers, mut lane) = ([[0; WIDTH]; MAX_LANES], 0);
    while lane < MAX_LANES {
        numbers[lane][0] = lane as u8;
        lane += 1;
    }
    numbers
}

/// The most blocks that the row layout is the faster for.
pub(crate) const fn most_in_rows<M: Simd>() -> usize {
    3 * M::Wide::ROWS
}

/// Whether `len` bytes of keystream are within [`most_in_rows`].
#[inline(always)]
pub(crate) fn is_in_rows<M: Simd>(len: usize) -> bool {
    len <= most_in_rows::<M>() * BLOCK_LEN
}

/// Takes keystream while it is still in registers. A closure won't do, since each layout has its
/// own type of vector.
pub(crate) trait Sink<M> {
    /// `keystream` is in memory order.
    fn take<V: Vector<Machine = M>>(&mut self, machine: M, keystream: &[V]);
}

/// Gives `sink` at least the first `len` bytes of `run`, in the fewest groups that hold them, and
/// absorbs `blocks` first. `len` is within [`most_in_rows`].
#[inline(always)]
pub(crate) fn rows<M: Simd>(
    machine: M,
    run: Run<'_>,
    len: usize,
    mac: &mut Mac,
    blocks: &[MacBlock],
    sink: &mut (impl Sink<M> + ?Sized),
) {
    let (narrow, wide) = (M::Narrow::ROWS * BLOCK_LEN, M::Wide::ROWS * BLOCK_LEN);
    if len <= narrow {
        sink.take(
            machine,
            groups::<M, M::Narrow, 1>(machine, run, mac, blocks).as_flattened(),
        );
    } else if wide > narrow && len <= wide {
        sink.take(
            machine,
            groups::<M, M::Wide, 1>(machine, run, mac, blocks).as_flattened(),
        );
    } else if len <= 2 * wide {
        sink.take(
            machine,
            groups::<M, M::Wide, 2>(machine, run, mac, blocks).as_flattened(),
        );
    } else {
        sink.take(
            machine,
            groups::<M, M::Wide, 3>(machine, run, mac, blocks).as_flattened(),
        );
    }
}

#[cfg_attr(not(unoptimised), inline(always))]
fn groups<M: Simd, V: Vector<Machine = M>, const GROUPS: usize>(
    machine: M,
    run: Run<'_>,
    mac: &mut Mac,
    blocks: &[MacBlock],
) -> [[V; 4]; GROUPS] {
    let initial = initial_groups(machine, run);
    mixed_groups(machine, initial, run.rounds, mac, blocks)
}

/// The first blocks of `run`, before the rounds.
#[cfg_attr(not(unoptimised), inline(always))]
pub(crate) fn initial_groups<M: Simd, V: Vector<Machine = M>, const GROUPS: usize>(
    machine: M,
    run: Run<'_>,
) -> [[V; 4]; GROUPS] {
    let key = run.first.key.as_chunks().0;
    let mut initial = [[
        V::splat_row(machine, u128::from_le_bytes(CONSTANTS)),
        V::splat_row(machine, u128::from_le_bytes(key[0])),
        V::splat_row(machine, u128::from_le_bytes(key[1])),
        V::splat_fresh_row(machine, run.first.skip(run.gap).row),
    ]; GROUPS];
    add_counters(machine, &mut initial, &ROW_COUNTERS);
    initial[0][3] = run.close_gap(machine, initial[0][3]);
    initial
}

/// Adds to each block's last row its own row of `counters`.
#[inline(always)]
pub(crate) fn add_counters<V: Vector>(
    machine: V::Machine,
    groups: &mut [[V; 4]],
    counters: &[[u8; 16]; MAX_LANES],
) {
    for (index, group) in groups.iter_mut().enumerate() {
        let counters = counters[index * V::ROWS..].as_flattened();
        group[3] = group[3].add(V::load(machine, counters));
    }
}

/// The keystream of the `initial` groups, in memory order. It absorbs `blocks` meanwhile.
#[cfg_attr(not(unoptimised), inline(always))]
pub(crate) fn mixed_groups<M: Simd, V: Vector<Machine = M>, const GROUPS: usize>(
    machine: M,
    initial: [[V; 4]; GROUPS],
    rounds: Rounds,
    mac: &mut Mac,
    blocks: &[MacBlock],
) -> [[V; 4]; GROUPS] {
    // These rounds wait on their own results, and three steps take about as long.
    let mut stages = RowStages(machine, initial);
    let doubles = rounds.doubles();
    mac.sum = weave::double_rounds::<3>(machine, &mut stages, doubles, mac.sum, &mac.key, blocks);
    stages.keystream(initial)
}

pub(crate) struct RowStages<M, V, const GROUPS: usize>(pub M, pub [[V; 4]; GROUPS]);

impl<M, V: Vector, const GROUPS: usize> RowStages<M, V, GROUPS> {
    /// The keystream in memory order, once the rounds are done.
    #[cfg_attr(not(unoptimised), inline(always))]
    pub fn keystream(self, mut initial: [[V; 4]; GROUPS]) -> [[V; 4]; GROUPS] {
        for (group, mixed) in initial.iter_mut().zip(self.1) {
            *group = V::order_blocks(add_four(*group, mixed));
        }
        initial
    }
}

impl<M: Machine, V: Vector, const GROUPS: usize> Stages for RowStages<M, V, GROUPS> {
    /// After each round, turning three rows lines the diagonals up as columns, or back. Row b stays
    /// put, as it is the last to be ready.
    #[inline(always)]
    fn stage<const STAGE: usize>(&mut self, sum: &mut Sum, key: &MacKey, group: &[MacBlock]) {
        for rows in &mut self.1 {
            let [a, b, c, d] = half_quarter(*rows, STAGE % 2 == 1);
            let b = b.pinned();
            *rows = match STAGE {
                1 => [a.turn::<3>(), b, c.turn::<1>(), d.turn::<2>()],
                3 => [a.turn::<1>(), b, c.turn::<3>(), d.turn::<2>()],
                _ => [a, b, c, d],
            };
        }
        if let Some(block) = group.get(STAGE) {
            *sum = self.0.mac_step(*sum, key, block);
        }
    }
}

/// Words 12 to 15 of a pass of `run`.
#[cfg_attr(not(unoptimised), inline(always))]
pub(crate) fn last_row<V: Vector>(machine: V::Machine, run: Run<'_>) -> [V; 4] {
    let mut words = splat_words(machine, run.first.skip(run.gap).row);
    words[0] = run.close_gap(
        machine,
        V::load(machine, LANE_COUNTERS.as_flattened()).add(words[0]),
    );
    words
}

/// `counter` in the first lane, and one more in each of the next.
#[cfg(avx512_backends)]
#[inline(always)]
pub(crate) fn counters<V: Vector>(machine: V::Machine, counter: u32) -> V {
    V::load(machine, LANE_COUNTERS.as_flattened()).add(V::splat(machine, counter))
}

/// The four words of `row`, each in every lane.
#[inline(always)]
pub(crate) fn splat_words<V: Vector>(machine: V::Machine, row: u128) -> [V; 4] {
    let mut words = [V::splat(machine, 0); 4];
    for (index, word) in words.iter_mut().enumerate() {
        *word = V::splat(machine, (row >> (32 * index)) as u32);
    }
    words
}

/// The initial words of a pass whose lanes all have one key.
#[cfg_attr(not(unoptimised), inline(always))]
pub(crate) fn words<V: Vector>(
    machine: V::Machine,
    key: &[u8; KEY_LEN],
    last_row: [V; 4],
) -> [V; 16] {
    let (constants, key) = (CONSTANTS.as_chunks().0, key.as_chunks().0);
    let mut words = [last_row[0]; 16];
    for i in 0..4 {
        words[i] = V::splat(machine, u32::from_le_bytes(constants[i]));
        words[4 + i] = V::splat(machine, u32::from_le_bytes(key[i]));
        words[8 + i] = V::splat(machine, u32::from_le_bytes(key[4 + i]));
        words[12 + i] = last_row[i];
    }
    words
}

/// The initial words of a pass whose lanes have unrelated inputs.
#[cfg_attr(not(unoptimised), inline(always))]
pub(crate) fn gathered_words<V: Vector>(
    machine: V::Machine,
    inputs: &[&Input<'_>; MAX_LANES],
) -> [V; 16] {
    let mut words = [V::splat_row(machine, u128::from_le_bytes(CONSTANTS)); 16];
    // Before transposing, vector `column` of each four holds lanes `column`, `column` + 4…
    for column in 0..4 {
        let mut rows = [[CONSTANTS; 4]; 3];
        for row in 0..V::ROWS {
            let input = inputs[4 * row + column];
            let key = input.key.as_chunks().0;
            [rows[0][row], rows[1][row], rows[2][row]] = [key[0], key[1], input.row.to_le_bytes()];
        }
        for (index, rows) in rows.iter().enumerate() {
            words[4 + 4 * index + column] = V::gather_rows(machine, rows.each_ref());
        }
    }
    for four in words.as_chunks_mut().0 {
        *four = V::transpose_words(*four);
    }
    words
}

/// A pass's keystream in memory order, from its words before and after the rounds.
#[cfg_attr(not(unoptimised), inline(always))]
pub(crate) fn keystream<V: Vector>(initial: &[V; 16], mut words: [V; 16]) -> [V; 16] {
    for (four, initial) in words
        .as_chunks_mut()
        .0
        .iter_mut()
        .zip(initial.as_chunks().0)
    {
        *four = V::transpose_words(add_four(*four, *initial));
    }
    let (mut keystream, per_block) = (words, BLOCK_LEN / V::BYTES);
    for column in 0..4 {
        let rows = [
            words[column],
            words[4 + column],
            words[8 + column],
            words[12 + column],
        ];
        // These are the blocks of lanes `column`, `column` + 4…
        for (index, vector) in V::order_blocks(rows).iter().enumerate() {
            let lane = column + 4 * (index / per_block);
            keystream[lane * per_block + index % per_block] = *vector;
        }
    }
    keystream
}

#[cfg_attr(not(unoptimised), inline(always))]
fn add_four<V: Word>(x: [V; 4], y: [V; 4]) -> [V; 4] {
    [
        x[0].add(y[0]),
        x[1].add(y[1]),
        x[2].add(y[2]),
        x[3].add(y[3]),
    ]
}
