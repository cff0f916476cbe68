//! One pass of keystream, in either of two layouts.
//!
//! ```text
//! words: vector i holds word i of every block.     For whole passes: no shuffles between rounds.
//! rows:  four vectors, a *group*, hold the four    For less than a pass: a quarter of the work
//!        rows of one block in each of their rows.  for each group.
//! ```
//!
//! Both return vectors of keystream in memory order.

use super::Machine;
use super::hasher::Pending;
use super::vector::{MAX_LANES, Vector};
use crate::kernel::mac::{MacBlock, MacKey, Sum};
use crate::kernel::round::{Word, half_quarter, quarter};
use crate::kernel::{CONSTANTS, Input, Rounds};

/// Work to be done between a pass's stages.
pub(crate) trait Weave {
    /// Whether `defer_run` may have more to give after a run.
    #[allow(dead_code, reason = "only some back ends interleave")]
    const HAS_MANY_RUNS: bool = false;

    /// Called for slots 0 to 3 in each double round, and then twice for slot [`AFTER_ROUNDS`].
    fn step(&mut self, slot: usize);

    /// Called first in the word layout, while the vector registers are still free.
    #[inline(always)]
    fn before_rounds(&mut self) {}

    /// As `step`, but may leave a scalar step to the caller, who can then interleave it finely.
    #[allow(dead_code, reason = "only some back ends interleave")]
    #[inline(always)]
    fn step_or_defer(&mut self, slot: usize) -> Option<ScalarStep<'_>> {
        self.step(slot);
        None
    }

    /// In place of slots 0 to 3: hands over scalar steps for at most `doubles` double rounds, if
    /// `PACE` to each suits this work. A loop over them needs no checks.
    #[allow(dead_code, reason = "only some back ends interleave")]
    #[inline(always)]
    fn defer_run<const PACE: usize>(&mut self, _doubles: usize) -> Option<ScalarRun<'_, PACE>> {
        None
    }
}

/// Blocks that are to be absorbed into a sum, grouped by double round.
#[allow(dead_code, reason = "only some back ends interleave")]
pub(crate) struct ScalarRun<'a, const PACE: usize> {
    pub sum: &'a mut Sum,
    pub key: &'a MacKey,
    pub groups: &'a [[MacBlock; PACE]],
}

impl<'a, const PACE: usize> ScalarRun<'a, PACE> {
    /// Takes at most `doubles` groups from `pending`, if it has any.
    #[inline(always)]
    pub fn take<'p: 'a>(
        sum: &'a mut Sum,
        key: &'a MacKey,
        pending: &mut Pending<'p>,
        doubles: usize,
    ) -> Option<Self> {
        let (groups, rest) = match pending.as_slice().split_at_checked(PACE * doubles) {
            // The usual case needs no division.
            Some((blocks, rest)) => (blocks.as_chunks().0, rest),
            None => pending.as_slice().as_chunks(),
        };
        *pending = rest.iter();
        (!groups.is_empty()).then_some(Self { sum, key, groups })
    }
}

/// A block that is to be absorbed into a sum.
pub(crate) struct ScalarStep<'a> {
    pub sum: &'a mut Sum,
    pub key: &'a MacKey,
    pub block: &'a MacBlock,
}

impl ScalarStep<'_> {
    #[inline(always)]
    pub fn run(self, machine: impl Machine) {
        *self.sum = machine.mac_step(*self.sum, self.key, self.block);
    }
}

pub(crate) const AFTER_ROUNDS: usize = 4;

/// Nothing to weave.
impl Weave for () {
    #[inline(always)]
    fn step(&mut self, _: usize) {}
}

/// Which blocks a pass computes.
#[derive(Clone, Copy)]
pub(crate) struct Blocks<'a> {
    first: Input<'a>,
    /// How many are left out between the first block and the second.
    gap: u32,
    rounds: Rounds,
}

impl<'a> Blocks<'a> {
    /// `first` and those that follow it.
    #[inline(always)]
    pub fn starting_at(first: Input<'a>, rounds: Rounds) -> Self {
        Self {
            first,
            gap: 0,
            rounds,
        }
    }

    /// `first`, and those that follow `gap` blocks after it.
    #[inline(always)]
    pub fn with_gap(first: Input<'a>, gap: usize) -> Self {
        Self {
            first,
            gap: gap as u32,
            rounds: Rounds::TWENTY,
        }
    }

    /// Closes the gap for the first block, whose counter is in the first lane in both layouts.
    #[inline(always)]
    fn close_gap<V: Vector>(self, cpu: V::Cpu, counters: V) -> V {
        counters.add(V::first_word(cpu, self.gap.wrapping_neg()))
    }
}

/// Runs `$body` with `$keystream` bound to a `Ragged` with at least `$len` bytes of `$blocks`.
/// That is at most a pass, and the cheapest layout for it is chosen.
///
/// It is a macro since each layout has its own type, and a closure might not be inlined.
macro_rules! with_keystream {
    ($M:ty, $machine:expr, $blocks:expr, $len:expr, $weave:expr, |$keystream:ident| $body:expr) => {{
        use $crate::kernel::simd::vector::{Ragged, Vector};
        use $crate::kernel::simd::{Machine, pass};
        type Narrow<M> = <M as Machine>::Narrow;
        type Wide<M> = <M as Machine>::Wide;
        let (cpu, len) = ($machine.cpu(), $len);
        let (narrow, wide) = (<Narrow<$M>>::ROWS, <Wide<$M>>::ROWS);
        if len <= narrow * $crate::kernel::BLOCK_LEN {
            let vectors = pass::rows::<Narrow<$M>, 1>(cpu, $blocks, $weave);
            let $keystream = Ragged::new(vectors.as_flattened(), 0);
            $body
        } else if len <= 2 * narrow * $crate::kernel::BLOCK_LEN {
            let vectors = pass::rows::<Narrow<$M>, 2>(cpu, $blocks, $weave);
            let $keystream = Ragged::new(vectors.as_flattened(), narrow);
            $body
        } else if wide > narrow && len <= 2 * wide * $crate::kernel::BLOCK_LEN {
            let vectors = pass::rows::<Wide<$M>, 2>(cpu, $blocks, $weave);
            let $keystream = Ragged::new(vectors.as_flattened(), 2 * narrow);
            $body
        } else if len <= 3 * wide * $crate::kernel::BLOCK_LEN {
            let vectors = pass::rows::<Wide<$M>, 3>(cpu, $blocks, $weave);
            let $keystream = Ragged::new(vectors.as_flattened(), 2 * wide);
            $body
        } else {
            let vectors = pass::Words::<$M>::new($machine, $blocks).pass($machine, $weave);
            let $keystream = Ragged::new(&vectors, 3 * wide);
            $body
        }
    }};
}

/// `GROUPS` groups in the row layout.
#[inline(always)]
pub(crate) fn rows<V: Vector, const GROUPS: usize>(
    cpu: V::Cpu,
    blocks: Blocks<'_>,
    weave: &mut impl Weave,
) -> [[V; 4]; GROUPS] {
    let key = blocks.first.key.as_chunks().0;
    let mut initial = [[
        V::splat_row(cpu, u128::from_le_bytes(CONSTANTS)),
        V::splat_row(cpu, u128::from_le_bytes(key[0])),
        V::splat_row(cpu, u128::from_le_bytes(key[1])),
        V::splat_row(cpu, blocks.first.skip(blocks.gap as usize).row),
    ]; GROUPS];
    for (index, group) in initial.iter_mut().enumerate() {
        group[3] = group[3].add(V::load(cpu, ROW_COUNTERS[index * V::ROWS..].as_flattened()));
    }
    initial[0][3] = blocks.close_gap(cpu, initial[0][3]);

    let mut groups = initial;
    for _ in 0..blocks.rounds.doubles() {
        row_stage::<V, 0>(&mut groups);
        weave.step(0);
        row_stage::<V, 1>(&mut groups);
        weave.step(1);
        row_stage::<V, 2>(&mut groups);
        weave.step(2);
        row_stage::<V, 3>(&mut groups);
        weave.step(3);
    }
    for (group, initial) in groups.iter_mut().zip(&initial) {
        *group = V::order_blocks(add_rows(*group, *initial));
    }
    groups
}

/// After each round, turning three rows lines the diagonals up as columns, or back. Row b stays
/// put, as it is the last to be ready.
#[inline(always)]
fn row_stage<V: Vector, const STAGE: usize>(groups: &mut [[V; 4]]) {
    for group in groups {
        let [a, b, c, d] = half_quarter(*group, STAGE % 2 == 1);
        let b = b.pinned();
        *group = match STAGE {
            1 => [a.turn::<3>(), b, c.turn::<1>(), d.turn::<2>()],
            3 => [a.turn::<1>(), b, c.turn::<3>(), d.turn::<2>()],
            _ => [a, b, c, d],
        };
    }
}

#[inline(always)]
fn add_rows<V: Vector>(x: [V; 4], y: [V; 4]) -> [V; 4] {
    [
        x[0].add(y[0]),
        x[1].add(y[1]),
        x[2].add(y[2]),
        x[3].add(y[3]),
    ]
}

/// Row `i` adds `i` to a counter.
static ROW_COUNTERS: [[u8; 16]; MAX_LANES] = {
    let mut rows = [[0; 16]; MAX_LANES];
    let mut i = 0;
    while i < MAX_LANES {
        rows[i][0] = i as u8;
        i += 1;
    }
    rows
};

/// Where the word layout keeps a pass's `block`. Transposing sends lane `4·row + group` to that
/// row of that group, where block `rows·group + row` belongs.
#[inline(always)]
pub(crate) const fn lane_of(block: usize, rows: usize) -> usize {
    4 * (block % rows) + block / rows
}

/// The block in each lane.
const fn lane_counters(rows: usize) -> [[u8; 4]; MAX_LANES] {
    let mut lanes = [[0; 4]; MAX_LANES];
    let mut block = 0;
    while block < 4 * rows {
        lanes[lane_of(block, rows)][0] = block as u8;
        block += 1;
    }
    lanes
}

/// Unrelated ChaCha20 blocks for one pass.
pub(crate) struct Scattered<'a> {
    pub inputs: [&'a Input<'a>; MAX_LANES],
    /// What to add to each input's counter, by lane.
    pub counters: [[u8; 4]; MAX_LANES],
}

impl<'a> Scattered<'a> {
    pub const BLANK: Self = Self {
        inputs: [&Input::BLANK; MAX_LANES],
        counters: [[0; 4]; MAX_LANES],
    };

    /// The first of `inputs`, as they are.
    #[inline(always)]
    pub fn of(inputs: &'a [Input<'a>]) -> Self {
        let mut blocks = Self::BLANK;
        for (index, slot) in blocks.inputs.iter_mut().enumerate() {
            *slot = inputs.get(index).unwrap_or(&Input::BLANK);
        }
        blocks
    }
}

/// The input of a pass in the word layout.
pub(crate) struct Words<M: Machine> {
    initial: [M::Wide; 16],
    rounds: Rounds,
}

impl<M: Machine> Words<M> {
    #[inline(always)]
    pub fn new(machine: M, blocks: Blocks<'_>) -> Self {
        let cpu = machine.cpu();
        let (constants, key) = (CONSTANTS.as_chunks().0, blocks.first.key.as_chunks().0);
        let row = blocks.first.skip(blocks.gap as usize).row;
        let mut initial = [M::Wide::splat(cpu, 0); 16];
        for i in 0..4 {
            initial[i] = M::Wide::splat(cpu, u32::from_le_bytes(constants[i]));
            initial[4 + i] = M::Wide::splat(cpu, u32::from_le_bytes(key[i]));
            initial[8 + i] = M::Wide::splat(cpu, u32::from_le_bytes(key[4 + i]));
            initial[12 + i] = M::Wide::splat(cpu, (row >> (32 * i)) as u32);
        }
        let lanes = M::Wide::load(cpu, const { &lane_counters(M::Wide::ROWS) }.as_flattened());
        initial[12] = blocks.close_gap(cpu, initial[12].add(lanes));
        Self {
            initial,
            rounds: blocks.rounds,
        }
    }

    #[inline(always)]
    pub fn gather(machine: M, blocks: &Scattered<'_>) -> Self {
        let cpu = machine.cpu();
        let mut initial = [M::Wide::splat_row(cpu, u128::from_le_bytes(CONSTANTS)); 16];
        for group in 0..4 {
            let mut rows = [[CONSTANTS; 4]; 3];
            let inputs = &blocks.inputs[group * M::Wide::ROWS..][..M::Wide::ROWS];
            for (row, input) in inputs.iter().enumerate() {
                let key = input.key.as_chunks().0;
                [rows[0][row], rows[1][row], rows[2][row]] =
                    [key[0], key[1], input.row.to_le_bytes()];
            }
            for (index, rows) in rows.iter().enumerate() {
                initial[4 + 4 * index + group] = M::Wide::gather_rows(cpu, rows.each_ref());
            }
        }
        for four in initial.as_chunks_mut().0 {
            *four = M::Wide::transpose_words(*four);
        }
        initial[12] = initial[12].add(M::Wide::load(cpu, blocks.counters.as_flattened()));
        Self {
            initial,
            rounds: Rounds::TWENTY,
        }
    }

    /// Moves every lane on by `blocks`.
    #[inline(always)]
    pub fn advance(&mut self, machine: M, blocks: usize) {
        self.initial[12] = self.initial[12].add(M::Wide::splat(machine.cpu(), blocks as u32));
    }

    #[inline(always)]
    pub fn pass(&self, machine: M, weave: &mut impl Weave) -> [M::Wide; 16] {
        weave.before_rounds();
        let mut x = self.initial;
        machine.rounds(&mut x, self.rounds.doubles(), weave);
        self.finish(x, weave)
    }

    #[inline(always)]
    fn finish(&self, mut x: [M::Wide; 16], weave: &mut impl Weave) -> [M::Wide; 16] {
        weave.step(AFTER_ROUNDS);
        weave.step(AFTER_ROUNDS);
        for (four, initial) in x
            .as_chunks_mut()
            .0
            .iter_mut()
            .zip(self.initial.as_chunks().0)
        {
            *four = M::Wide::transpose_words(add_rows(*four, *initial));
        }
        let mut keystream = x;
        for (g, group) in keystream.as_chunks_mut().0.iter_mut().enumerate() {
            *group = M::Wide::order_blocks([x[g], x[4 + g], x[8 + g], x[12 + g]]);
        }
        keystream
    }
}

/// Pass after pass of one keystream. They differ only in the counter, so three of the first
/// round's four quarters are computed once.
pub(crate) struct Passes<M: Machine> {
    words: Words<M>,
    /// The words after those three quarters.
    ahead: [M::Wide; 16],
}

impl<M: Machine> Passes<M> {
    #[inline(always)]
    pub fn new(machine: M, first: Input<'_>, rounds: Rounds) -> Self {
        let words = Words::new(machine, Blocks::starting_at(first, rounds));
        let mut ahead = words.initial;
        quarter(&mut ahead, 1, 0);
        quarter(&mut ahead, 2, 0);
        quarter(&mut ahead, 3, 0);
        Self { words, ahead }
    }

    #[inline(always)]
    pub fn next(&mut self, machine: M, weave: &mut impl Weave) -> [M::Wide; 16] {
        weave.before_rounds();
        let mut x = self.ahead;
        x[12] = self.words.initial[12];
        weave.step(0);
        quarter(&mut x, 0, 0);
        weave.step(1);
        machine.later_rounds(&mut x, self.words.rounds.doubles(), weave);
        let keystream = self.words.finish(x, weave);
        self.words.advance(machine, M::Wide::LANES);
        keystream
    }
}

/// `doubles` double rounds.
#[inline(always)]
pub(crate) fn rounds<M: Machine>(
    machine: M,
    x: &mut [M::Wide; 16],
    doubles: u32,
    weave: &mut impl Weave,
) {
    machine.stage::<0>(x);
    weave.step(0);
    machine.stage::<1>(x);
    weave.step(1);
    machine.later_rounds(x, doubles, weave);
}

/// `doubles` double rounds, less the first column round.
#[inline(always)]
pub(crate) fn later_rounds<M: Machine>(
    machine: M,
    x: &mut [M::Wide; 16],
    doubles: u32,
    weave: &mut impl Weave,
) {
    pinned_stage::<M, 2>(machine, x, weave);
    pinned_stage::<M, 3>(machine, x, weave);
    for _ in 1..doubles {
        pinned_stage::<M, 0>(machine, x, weave);
        pinned_stage::<M, 1>(machine, x, weave);
        pinned_stage::<M, 2>(machine, x, weave);
        pinned_stage::<M, 3>(machine, x, weave);
    }
}

/// A stage ends with words 4 to 7, so pinning those pins all of it.
#[inline(always)]
fn pinned_stage<M: Machine, const STAGE: usize>(
    machine: M,
    x: &mut [M::Wide; 16],
    weave: &mut impl Weave,
) {
    machine.stage::<STAGE>(x);
    for word in &mut x[4..8] {
        *word = word.pinned();
    }
    weave.step(STAGE);
}
