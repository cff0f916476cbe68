//! Joining the sums of a message's parts, through powers of r.

use super::limbs26::{self, Limbs};
use super::state::{Mac, Sum};

/// Carries `mac` on over a second part of its message, of n = `second_blocks` blocks, from that
/// part's own sum: h·rⁿ + `second`. Branches depend on n alone.
#[inline(never)] // so that the caller can wipe its stack
pub(crate) fn join(mac: &mut Mac, second: &Sum, second_blocks: usize) {
    let mut result = limbs26::split(mac.sum);
    let mut power = limbs26::split(mac.key.r());
    let mut exponent = second_blocks;
    while exponent > 0 {
        if exponent & 1 == 1 {
            result = multiply(result, power);
        }
        power = multiply(power, power);
        exponent >>= 1;
    }
    let second = limbs26::split(*second);
    mac.sum = limbs26::merge(core::array::from_fn(|i| result[i] + second[i]));
}

// Every limb comes from `split`, and a column is at most five products, each times five.
const _: () = {
    let limb = limbs26::MASK | (Sum::MAX_TOP + 1) << 24;
    assert!(5 * 5 * limb * limb <= limbs26::MERGE_LIMIT);
};

fn multiply(a: Limbs, b: Limbs) -> Limbs {
    let mut columns = [0; 5];
    for i in 0..5 {
        for j in 0..5 {
            columns[(i + j) % 5] += a[i] * if i + j < 5 { b[j] } else { 5 * b[j] };
        }
    }
    limbs26::split(limbs26::merge(columns))
}
