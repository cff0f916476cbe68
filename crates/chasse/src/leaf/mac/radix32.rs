//! Poly1305 in 32-bit limbs, for CPUs without a 64-bit multiplier.
//!
//! Carries come from shifts of 64-bit sums, never from comparisons, which some compile to branches.

use super::state::{MacKey, Sum};

/// (h + `block` + 2¹²⁸·`marker`)·r, where `marker` is 0 or 1.
///
/// Clamping makes r's upper three limbs multiples of 4, so 2¹²⁸·rᵢ ≡ 5·rᵢ/4 = sᵢ.
#[inline(always)]
pub(crate) fn step(sum: Sum, key: &MacKey, block: u128, marker: u64) -> Sum {
    debug_assert!(sum.top <= Sum::MAX_TOP);
    let m = limbs(block as u64, (block >> 64) as u64);
    let ([h0, h1, h2, h3], carry) = add(limbs(sum.low, sum.high), m, 0);
    let h4 = sum.top as u32 + marker as u32 + carry;

    let [d0, d1, d2, d3] = columns([h0, h1, h2, h3, h4], limbs(key.r0, key.r1));
    let upper = h4 * key.r0 as u32 + (d3 >> 32) as u32;
    let d0 = d0 + (upper >> 2) as u64 + (upper & !3) as u64;
    let d1 = d1 + (d0 >> 32);
    let d2 = d2 + (d1 >> 32);
    let d3 = d3 as u32 as u64 + (d2 >> 32);
    Sum {
        low: d0 as u32 as u64 | d1 << 32,
        high: d2 as u32 as u64 | d3 << 32,
        top: (upper & 3) as u64 + (d3 >> 32),
    }
}

/// The product's four lower columns; the fifth is h4·r0.
#[inline(always)]
const fn columns([h0, h1, h2, h3, h4]: [u32; 5], [r0, r1, r2, r3]: [u32; 4]) -> [u64; 4] {
    let (s1, s2, s3) = (r1 + (r1 >> 2), r2 + (r2 >> 2), r3 + (r3 >> 2));
    [
        mul(h0, r0) + mul(h1, s3) + mul(h2, s2) + mul(h3, s1),
        mul(h0, r1) + mul(h1, r0) + mul(h2, s3) + mul(h3, s2) + (h4 * s1) as u64,
        mul(h0, r2) + mul(h1, r1) + mul(h2, r0) + mul(h3, s3) + (h4 * s2) as u64,
        mul(h0, r3) + mul(h1, r2) + mul(h2, r1) + mul(h3, r0) + (h4 * s3) as u64,
    ]
}

// No sum in `step` overflows, for any key, block and entering sum. Constant evaluation rejects
// overflow, so this repeats them on the largest values.
const _: () = {
    let (limb, h4) = (u32::MAX, Sum::MAX_TOP as u32 + 2);
    let r = limbs(MacKey::R0_MASK, MacKey::R1_MASK);
    let [d0, d1, d2, d3] = columns([limb, limb, limb, limb, h4], r);
    let upper = (h4 * r[0] + (d3 >> 32) as u32) as u64;
    let d2 = d2 + ((d1 + ((d0 + upper / 4 + upper) >> 32)) >> 32);
    assert!(3 + ((limb as u64 + (d2 >> 32)) >> 32) <= Sum::MAX_TOP);
};

/// (h mod p) + pad, modulo 2¹²⁸.
#[inline(always)]
pub(crate) fn tag(sum: Sum, key: &MacKey) -> u128 {
    // h ≥ p exactly when h + 5 reaches 2¹³⁰, and subtracting p adds 5 to the low 128 bits.
    let h = limbs(sum.low, sum.high);
    let excess = (sum.top as u32 + add(h, [0; 4], 5).1) >> 2;
    let [a, b, c, d] = add(h, limbs(key.pad[0], key.pad[1]), 5 * excess).0;
    u128::from(a) | u128::from(b) << 32 | u128::from(c) << 64 | u128::from(d) << 96
}

/// The sum of all three, and what it carries out.
#[inline(always)]
fn add(mut a: [u32; 4], b: [u32; 4], mut carry: u32) -> ([u32; 4], u32) {
    for (a, b) in a.iter_mut().zip(b) {
        let sum = u64::from(*a) + u64::from(b) + u64::from(carry);
        (*a, carry) = (sum as u32, (sum >> 32) as u32);
    }
    (a, carry)
}

#[inline(always)]
const fn limbs(low: u64, high: u64) -> [u32; 4] {
    [
        low as u32,
        (low >> 32) as u32,
        high as u32,
        (high >> 32) as u32,
    ]
}

#[inline(always)]
const fn mul(a: u32, b: u32) -> u64 {
    a as u64 * b as u64
}
