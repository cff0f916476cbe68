//! Poly1305 in eight lanes of 44-bit limbs.
//!
//! Each lane sums every eighth block, with the latest not yet multiplied. A turn of the loop takes
//! sixteen blocks for one carry: h·r¹⁶ + earlier·r⁸ + later. The end multiplies each lane by its
//! own power.

use super::limbs44::{HasIfma, Multiplier, Numbers};
use crate::leaf::mac::{Mac, MacBlock};

/// Absorbs `blocks`, of which there must be at least eight.
#[inline(always)]
pub(super) fn absorb(cpu: impl HasIfma, mac: &mut Mac, blocks: &[MacBlock]) {
    // Each multiplication doubles the run of powers: lane i ends with r^(i + 1).
    let r = Numbers::splat(cpu, mac.key.r(), 0xff);
    let two = r.spread(0, 0b1010_1010).times(r.multiplier()).carry();
    let four = two.spread(1, 0b1100_1100).times(two.multiplier()).carry();
    let eight = four.spread(3, 0b1111_0000).times(four.multiplier()).carry();
    let r8 = eight.spread(7, 0xff);
    let sixteen = r8.times(eight.multiplier()).carry();
    let strides = [r8.multiplier(), sixteen.spread(7, 0xff).multiplier()];

    let (eights, left) = blocks.as_chunks();
    let mut sums = Numbers::load(cpu, &eights[0]).add(Numbers::splat(cpu, mac.sum, 1));
    let (sixteens, odd) = eights[1..].as_chunks();
    for blocks in sixteens {
        sums = absorb_sixteen(cpu, sums, &strides, blocks);
    }
    if let [blocks] = odd {
        sums = Numbers::load(cpu, blocks)
            .columns()
            .add_product(sums, strides[0])
            .carry();
    }

    // With n blocks left, block i of them takes r^(n − i), and lane i's sum r^(n + 8 − i).
    let (powers, n) = ([eight, sixteen], left.len() as i64);
    mac.sum = Numbers::load_some(cpu, left)
        .times(Numbers::look_up(powers, n - 1).multiplier())
        .add_product(sums, Numbers::look_up(powers, n + 7).multiplier())
        .carry()
        .total();
}

#[inline(always)]
fn absorb_sixteen(
    cpu: impl HasIfma,
    sums: Numbers,
    [r8, r16]: &[Multiplier; 2],
    [earlier, later]: &[[MacBlock; 8]; 2],
) -> Numbers {
    Numbers::load(cpu, later)
        .columns()
        .add_product(Numbers::load(cpu, earlier), *r8)
        .add_product(sums, *r16)
        .carry()
}
