//! Poly1305 in 64-bit limbs.

use super::state::{MacKey, Sum};

/// (h + `block` + 2¹²⁸·`marker`)·r, where `marker` is 0 or 1.
///
/// With h = (h0, h1, h2) after the addition, and 2¹²⁸·r1 ≡ s1:
///
/// ```text
/// h·r ≡ (h0·r0 + h1·s1) + 2⁶⁴·(h0·r1 + h1·r0 + h2·s1) + 2¹²⁸·h2·r0
/// ```
///
/// What lies above 2¹³⁰ comes from the middle term and the last alone, so it is folded back while
/// the first is still being multiplied, and one carry chain ends the step.
#[inline(always)]
pub(crate) fn step(sum: Sum, key: &MacKey, block: u128, marker: u64) -> Sum {
    debug_assert!(sum.top <= Sum::MAX_TOP);
    let (h, carry) = pair(sum.low, sum.high).overflowing_add(block);
    let (h0, h1, h2) = (
        h as u64,
        (h >> 64) as u64,
        sum.top + marker + u64::from(carry),
    );

    let middle = product(h0, key.r1) + product(h1, key.r0);
    let upper = (middle >> 64) as u64 + h2 * key.r0;
    let lower = product(h0, key.r0) + product(h1, key.s1) + pair(0, h2 * key.s1);
    let (h, carry) = lower.overflowing_add(pair((upper >> 2) + (upper & !3), middle as u64));
    Sum {
        low: h as u64,
        high: (h >> 64) as u64,
        top: (upper & 3) + u64::from(carry),
    }
}

// No sum in `step` overflows, for any key, block and entering sum. Constant evaluation rejects
// overflow, so this repeats them on the largest values. The leaving top is at most 3 + 1.
const _: () = {
    let (limb, h2) = (u64::MAX, Sum::MAX_TOP + 2);
    let (r0, r1) = (MacKey::R0_MASK, MacKey::R1_MASK);
    let s1 = r1 + r1 / 4;
    let upper = ((product(limb, r1) + product(limb, r0)) >> 64) as u64 + h2 * r0;
    let _fold = upper / 4 + upper;
    let _lower = product(limb, r0) + product(limb, s1) + pair(0, h2 * s1);
    assert!(Sum::MAX_TOP > 3);
};

/// (h mod p) + pad, modulo 2¹²⁸.
#[inline(always)]
pub(crate) fn tag(sum: Sum, key: &MacKey) -> u128 {
    // h ≥ p exactly when h + 5 reaches 2¹³⁰, and subtracting p adds 5 to the low 128 bits.
    let h = pair(sum.low, sum.high);
    let excess = (sum.top + u64::from(h.overflowing_add(5).1)) >> 2;
    h.wrapping_add(pair(key.pad[0], key.pad[1]))
        .wrapping_add(u128::from(5 * excess))
}

#[inline(always)]
const fn pair(low: u64, high: u64) -> u128 {
    low as u128 | (high as u128) << 64
}

#[inline(always)]
const fn product(a: u64, b: u64) -> u128 {
    a as u128 * b as u128
}
