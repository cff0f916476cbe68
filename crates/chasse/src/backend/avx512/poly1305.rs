//! Poly1305 in eight lanes.
//!
//! Each lane sums every eighth block, with the latest not yet multiplied. A step takes sixteen
//! blocks for one carry: h·r¹⁶ + earlier·r⁸ + later. The end multiplies each lane by its own power.

use super::ifma::Ifma;
use super::limbs44::{Multiplier, Numbers};
use crate::kernel::mac::{MacBlock, MacKey, Sum};
use crate::kernel::simd::Machine;
use crate::kernel::simd::hasher::{Hasher, Pending, absorb_scalar};

pub(super) struct EightLanes {
    cpu: Ifma,
    sums: Numbers,
    r8: Multiplier,
    r16: Multiplier,
    /// r¹ to r⁸, and r⁹ to r¹⁶.
    powers: [Numbers; 2],
}

#[inline(always)]
pub(super) fn absorb(cpu: Ifma, sum: Sum, key: &MacKey, blocks: &[MacBlock]) -> Sum {
    if size_of_val(blocks) < Ifma::ABSORB_FROM {
        return absorb_scalar(cpu, sum, key, blocks);
    }
    let mut pending = blocks.iter();
    EightLanes::start(cpu, sum, key, &mut pending).finish(key, pending)
}

impl EightLanes {
    #[inline(always)]
    fn absorb_sixteen(&mut self, blocks: &[MacBlock; 16]) {
        let eights = blocks.as_chunks().0;
        let (earlier, later) = (
            Numbers::load(self.cpu, &eights[0]),
            Numbers::load(self.cpu, &eights[1]),
        );
        self.sums = later
            .columns()
            .add_product(earlier, self.r8)
            .add_product(self.sums, self.r16)
            .carry();
    }

    #[inline(always)]
    fn absorb_sixteens(&mut self, pending: &mut Pending<'_>) {
        while let Some(blocks) = take(pending) {
            self.absorb_sixteen(blocks);
        }
    }
}

impl Hasher<Ifma> for EightLanes {
    const START_BLOCKS: usize = 8;

    #[inline(always)]
    fn start(cpu: Ifma, sum: Sum, key: &MacKey, pending: &mut Pending<'_>) -> Self {
        // Each multiplication doubles the run of powers: lane i ends with r^(i + 1).
        let r = Numbers::splat(
            cpu,
            Sum {
                low: key.r0,
                high: key.r1,
                top: 0,
            },
            0xff,
        );
        let two = r.spread(0, 0b1010_1010).times(r.multiplier()).carry();
        let four = two.spread(1, 0b1100_1100).times(two.multiplier()).carry();
        let eight = four.spread(3, 0b1111_0000).times(four.multiplier()).carry();
        let r8 = eight.spread(7, 0xff);
        let sixteen = r8.times(eight.multiplier()).carry();

        let first = take(pending).expect("the caller provides the starting blocks");
        Self {
            cpu,
            sums: Numbers::load(cpu, first).add(Numbers::splat(cpu, sum, 1)),
            r8: r8.multiplier(),
            r16: sixteen.spread(7, 0xff).multiplier(),
            powers: [eight, sixteen],
        }
    }

    #[inline(always)]
    fn step(&mut self, _: usize, _: &MacKey, _: &mut Pending<'_>) {}

    #[inline(always)]
    fn before_rounds(&mut self, pending: &mut Pending<'_>) {
        let Some(pass) = take::<64>(pending) else {
            return self.absorb_sixteens(pending);
        };
        // The compiler leaves a loop rolled, at seven more instructions a turn.
        let sixteens = pass.as_chunks().0;
        self.absorb_sixteen(&sixteens[0]);
        self.absorb_sixteen(&sixteens[1]);
        self.absorb_sixteen(&sixteens[2]);
        self.absorb_sixteen(&sixteens[3]);
    }

    #[inline(always)]
    fn catch_up(&mut self, _: &MacKey, pending: &mut Pending<'_>) {
        if let Some(blocks) = take(pending) {
            self.sums = Numbers::load(self.cpu, blocks)
                .columns()
                .add_product(self.sums, self.r8)
                .carry();
        }
    }

    #[inline(always)]
    fn finish(mut self, key: &MacKey, mut pending: Pending<'_>) -> Sum {
        self.absorb_sixteens(&mut pending);
        self.catch_up(key, &mut pending);

        // With n blocks left, block i of them takes r^(n − i), and lane i's sum r^(n + 8 − i).
        let left = pending.len() as i64;
        let last = Numbers::load_some(self.cpu, pending.as_slice());
        let columns = last.times(Numbers::look_up(self.powers, left - 1).multiplier());
        columns
            .add_product(
                self.sums,
                Numbers::look_up(self.powers, left + 7).multiplier(),
            )
            .carry()
            .total()
    }
}

#[inline(always)]
fn take<'a, const N: usize>(pending: &mut Pending<'a>) -> Option<&'a [MacBlock; N]> {
    let (blocks, rest) = pending.as_slice().split_first_chunk()?;
    *pending = rest.iter();
    Some(blocks)
}
