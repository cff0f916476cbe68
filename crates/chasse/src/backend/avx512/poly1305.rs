//! Poly1305 in eight lanes of 44-bit limbs.
//!
//! Each lane sums every eighth block, with the latest not yet multiplied. The blocks that don't fill
//! a *group* of eight go first, as if zeros came before them, so the last group is always whole. Two
//! groups make a *pair*, which takes only one carry.
//!
//! ```text
//! first group:  sums = its blocks, with the entering sum added to the first
//! a pair:       sums = sums·r¹⁶ + earlier·r⁸ + later
//! odd group:    sums = sums·r⁸ + its blocks
//! last group:   the total over the lanes of sums·(r¹⁶ … r⁹) + its blocks·(r⁸ … r)
//! ```

use super::limbs44::{Columns, Group, HasIfma, Multiplier, Numbers};
use super::tuning::Tuning;
use crate::kernel::machine::{Machine, steps};
use crate::leaf::mac::{self, Mac, MacBlock, MacKey, Sum};

pub(super) const GROUP: usize = 8;
pub(super) const PAIR: usize = 2 * GROUP;

pub(super) type Pair = [[MacBlock; GROUP]; 2];

/// The bytes of stack that `sum` takes, as in `Machine::STACK`.
pub(super) const STACK: usize = 768;

/// This many steps fit in the wait for the powers of r, and cost less than a group.
const MOST_STEPS: usize = 3;

/// For each block of the last two groups, in its lane, the power of r that it is multiplied by. So
/// the first lanes have r⁸ and r¹⁶.
pub(super) struct Powers {
    pub low: Multiplier,
    pub high: Multiplier,
}

impl Powers {
    /// Each multiplication waits for the one before, so `meanwhile` is given each of three results.
    #[cfg_attr(not(unoptimised), inline(always))]
    pub fn new(machine: impl HasIfma, key: &MacKey, mut meanwhile: impl FnMut(Numbers)) -> Self {
        // The lanes want exponents 8 4 7 3 6 2 5 1, and each mask has one bit of those less one.
        // A step squares r in a third of the time that the lanes would take.
        let square = mac::step(key.r(), key, 0, 0);
        let two = Numbers::splat(machine, key.r(), 0b1100_1100).plus(machine, square, 0b0011_0011);
        let four = two.spread(0b0000_1111).times(two.multiplier()).carry();
        meanwhile(four);
        let eight = four.spread(0b0101_0101).times(four.multiplier()).carry();
        meanwhile(eight);
        let low = eight.multiplier();
        let sixteen = eight.spread(0xff).times(low).carry();
        meanwhile(sixteen);
        let high = sixteen.multiplier();
        Self { low, high }
    }

    /// r⁸ and r¹⁶ in every lane.
    #[cfg_attr(not(unoptimised), inline(always))]
    pub fn steady(&self) -> [Multiplier; 2] {
        [self.low.first(), self.high.first()]
    }

    /// What each lane adds to the one sum, after the `last` group.
    #[cfg_attr(not(unoptimised), inline(always))]
    pub fn weighted(&self, sums: Numbers, last: Group) -> Columns {
        last.numbers().times(self.low).add_product(sums, self.high)
    }
}

/// Whether groups should go singly, even the last. Each then waits for the carry of the one before,
/// which spaces the multiplications out enough for Ice Lake to keep its clock.
#[inline(always)]
pub(super) fn is_paced() -> bool {
    Tuning::Woven.is_chosen()
}

/// `sums` after one group.
#[cfg_attr(not(unoptimised), inline(always))]
fn after_group(r8: Multiplier, sums: Numbers, group: Group) -> Numbers {
    group.numbers().columns().add_product(sums, r8).carry()
}

/// `sums` after the groups in `blocks`, one by one.
#[cfg_attr(not(unoptimised), inline(always))]
pub(super) fn after_singles(
    machine: impl HasIfma,
    r8: Multiplier,
    mut sums: Numbers,
    blocks: &[MacBlock],
) -> Numbers {
    for group in blocks.as_chunks().0 {
        sums = after_group(r8, sums, Group::load(machine, group));
    }
    sums
}

/// `sums` after the pairs in `blocks`.
#[cfg_attr(not(unoptimised), inline(always))]
pub(super) fn after_pairs(
    machine: impl HasIfma,
    [r8, r16]: [Multiplier; 2],
    mut sums: Numbers,
    blocks: &[MacBlock],
) -> Numbers {
    for [earlier, later] in pairs(blocks) {
        sums = Numbers::load(machine, later)
            .columns()
            .add_product(Numbers::load(machine, earlier), r8)
            .add_product(sums, r16)
            .carry();
    }
    sums
}

/// Divides whole groups into those that go singly, and pairs.
#[inline(always)]
pub(super) fn singles_and_pairs(blocks: &[MacBlock], is_paced: bool) -> (&[MacBlock], &[MacBlock]) {
    blocks.split_at(match is_paced {
        true => blocks.len(),
        false => blocks.len() % PAIR,
    })
}

#[inline(always)]
pub(super) fn pairs(blocks: &[MacBlock]) -> &[Pair] {
    debug_assert!(blocks.len().is_multiple_of(PAIR));
    blocks.as_chunks().0.as_chunks().0
}

/// How many of `count` blocks are in the first group.
#[inline(always)]
pub(super) fn first_count(count: usize) -> usize {
    (count - 1) % GROUP + 1
}

/// The sum after the first `count` of `blocks` and then the `last` group, with no pass to hide in.
/// `count` is more than `MOST_STEPS`, and there is at least a group of `blocks`.
///
/// Pacing slows the MAC to speed the rest of the call. So a MAC that `is_alone` is paced only if it
/// is short enough to gain by not computing r¹⁶.
#[cfg_attr(not(unoptimised), inline(always))]
pub(super) fn sum(
    machine: impl HasIfma + Machine,
    mac: &Mac,
    blocks: &[MacBlock],
    count: usize,
    last: Group,
    is_alone: bool,
) -> Sum {
    let powers = Powers::new(machine, &mac.key, |_| {});
    let (stepped, blocks) = blocks.split_at(match count % GROUP {
        odd @ ..=MOST_STEPS => odd,
        _ => 0,
    });
    let (sum, count) = (
        steps(machine, mac.sum, &mac.key, stepped),
        count - stepped.len(),
    );
    let first = first_count(count);
    let sums = Numbers::load_first(machine, sum, blocks, first);
    let is_paced = (!is_alone || count <= GROUP + PAIR) && is_paced();
    let (r8, (singles, pairs)) = (
        powers.low.first(),
        singles_and_pairs(&blocks[first..count], is_paced),
    );
    let sums = after_singles(machine, r8, sums, singles);
    let columns = match is_paced {
        true => after_group(r8, sums, last).times(powers.low),
        false => powers.weighted(after_pairs(machine, powers.steady(), sums, pairs), last),
    };
    columns.carry().total()
}
