//! Poly1305's numbers in five 26-bit limbs, whose products fit in 64 bits with room for sums.

use super::state::Sum;

pub(crate) type Limbs = [u64; 5];

pub(crate) const MASK: u64 = (1 << 26) - 1;

/// The last limb is under 5·2²⁴, and the others under 2²⁶.
#[inline(always)]
pub(crate) fn split(Sum { low, high, top }: Sum) -> Limbs {
    [
        low & MASK,
        low >> 26 & MASK,
        (low >> 52 | high << 12) & MASK,
        high >> 14 & MASK,
        high >> 40 | top << 24,
    ]
}

/// The most that `merge` accepts in a limb.
pub(crate) const MERGE_LIMIT: u64 = 1 << 63;

// Constant evaluation rejects overflow, so this repeats `merge`'s sums on the largest limbs.
const _: () = {
    let (mut limb, mut carries) = (MERGE_LIMIT, 0);
    while carries < 4 {
        limb = MERGE_LIMIT + (limb >> 26);
        carries += 1;
    }
    assert!(limb >> 24 < 1 << 62);
};

/// Carries limbs of up to [`MERGE_LIMIT`].
#[inline(always)]
pub(crate) fn merge(mut limbs: Limbs) -> Sum {
    let mut bits = 0;
    for i in 0..4 {
        limbs[i + 1] += limbs[i] >> 26;
        bits |= u128::from(limbs[i] & MASK) << (26 * i);
    }
    Sum::folded(bits | u128::from(limbs[4]) << 104, limbs[4] >> 24)
}
