//! Joining the sums of a message's parts, through powers of r.

use super::limbs26::{self, Limbs};
use super::{MacKey, Sum};

/// The sum over two parts of a message, from each part's own: `first`·rⁿ + `second`, where the
/// second part has n = `second_blocks` blocks. Branches depend on n alone.
pub(crate) fn join(key: &MacKey, first: Sum, second: Sum, second_blocks: usize) -> Sum {
    let mut result = limbs26::split(first);
    let mut power = limbs26::split(Sum {
        low: key.r0,
        high: key.r1,
        top: 0,
    });
    let mut exponent = second_blocks;
    while exponent > 0 {
        if exponent & 1 == 1 {
            result = multiply(result, power);
        }
        power = multiply(power, power);
        exponent >>= 1;
    }
    let second = limbs26::split(second);
    limbs26::merge(core::array::from_fn(|i| result[i] + second[i]))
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
