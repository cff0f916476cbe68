//! Poly1305 in four lanes of five 26-bit limbs, for when there is no cipher to hide it in.
//!
//! Lane i sums blocks i, i + 4, i + 8…, so each step multiplies by r⁴, or by r⁸ for two at once.

use core::arch::asm;
use core::arch::x86_64::*;

use super::ymm::HasAvx2;
use crate::kernel::mac::limbs26::{self, MASK};
use crate::kernel::mac::{self, MacBlock, MacKey, Sum};
use crate::kernel::simd::Machine;
use crate::kernel::simd::hasher::absorb_scalar;

/// Limb i of each lane's number, in vector i.
type Limbs = [__m256i; 5];

/// A multiplier's limbs, and five times them for the products that wrap past 2¹³⁰.
struct Multiplier {
    limbs: Limbs,
    wrapped: Limbs,
}

/// `carry` works in two interleaved chains, from limb 3 and from limb 0.
const CARRY_ORDER: [usize; 7] = [3, 0, 4, 1, 2, 0, 3];

// Every limb stays under 2²⁷: a block's with the entering sum added, a power's, and a carried one.
// So the 32-bit multiplier sees all of each. Constant evaluation rejects overflow, so this runs
// the last sum and `carry` on the largest columns: two products, or four lanes of one, and a block.
const _: () = {
    const LIMIT: u64 = 1 << 27;
    assert!(2 * MASK < LIMIT && (Sum::MAX_TOP + 3) << 24 < LIMIT && 5 * LIMIT <= u32::MAX as u64);
    let product = 5 * LIMIT * (5 * LIMIT);
    assert!(4 * product < 1 << 63);
    let mut limbs = [2 * product + LIMIT; 5];
    let mut step = 0;
    while step < CARRY_ORDER.len() {
        let from = CARRY_ORDER[step];
        limbs[(from + 1) % 5] += (limbs[from] >> 26) * if from == 4 { 5 } else { 1 };
        limbs[from] = MASK;
        step += 1;
    }
    assert!(limbs[0] | limbs[1] | limbs[2] | limbs[3] | limbs[4] < LIMIT);
};

#[inline(always)]
pub(in crate::backend) fn absorb<M: Machine + HasAvx2>(
    machine: M,
    mut sum: Sum,
    key: &MacKey,
    mut blocks: &[MacBlock],
) -> Sum {
    if size_of_val(blocks) >= M::ABSORB_FROM {
        let fours;
        (fours, blocks) = blocks.as_chunks();
        sum = on_registers!(absorb_fours(sum, key, fours));
    }
    absorb_scalar(machine, sum, key, blocks)
}

#[target_feature(enable = "avx2,bmi2")]
fn absorb_fours(sum: Sum, key: &MacKey, fours: &[[MacBlock; 4]]) -> Sum {
    let Some((first, fours)) = fours.split_first() else {
        return sum;
    };
    let mut power = Sum {
        low: key.r0,
        high: key.r1,
        top: 0,
    };
    let mut powers = [limbs26::split(power); 8];
    for limbs in &mut powers[1..] {
        power = mac::step(power, key, 0, 0);
        *limbs = limbs26::split(power);
    }
    let (r4, r8) = (multiplier([&powers[3]; 4]), multiplier([&powers[7]; 4]));

    let mut h = load(first);
    for (limb, entering) in h.iter_mut().zip(limbs26::split(sum)) {
        *limb = _mm256_add_epi64(*limb, _mm256_set_epi64x(0, 0, 0, entering as i64));
    }
    let (eights, odd) = fours.as_chunks();
    for [earlier, later] in eights {
        h = carry(multiply_add(
            multiply_add(load(later), load(earlier), &r4),
            h,
            &r8,
        ));
    }
    if let [last] = odd {
        h = carry(multiply_add(load(last), h, &r4));
    }

    // `load` puts blocks 0, 2, 1 and 3 in the lanes.
    let last = multiplier([&powers[3], &powers[1], &powers[2], &powers[0]]);
    let mut total = [0; 5];
    for (total, lanes) in total
        .iter_mut()
        .zip(multiply_add([_mm256_setzero_si256(); 5], h, &last))
    {
        let pair = _mm_add_epi64(
            _mm256_castsi256_si128(lanes),
            _mm256_extracti128_si256::<1>(lanes),
        );
        *total = _mm_cvtsi128_si64(_mm_add_epi64(pair, _mm_unpackhi_epi64(pair, pair))) as u64;
    }
    limbs26::merge(total)
}

#[inline]
#[target_feature(enable = "avx2")]
fn multiplier([a, b, c, d]: [&limbs26::Limbs; 4]) -> Multiplier {
    let mut limbs = [_mm256_setzero_si256(); 5];
    let mut wrapped = limbs;
    for i in 0..5 {
        limbs[i] = _mm256_setr_epi64x(a[i] as i64, b[i] as i64, c[i] as i64, d[i] as i64);
        wrapped[i] = times_five(limbs[i]);
    }
    Multiplier { limbs, wrapped }
}

/// Four blocks with their end markers.
#[inline]
#[target_feature(enable = "avx2")]
fn load(blocks: &[MacBlock; 4]) -> Limbs {
    let at = blocks.as_ptr().cast::<__m256i>();
    // SAFETY: two unaligned loads of 32 bytes each cover the array exactly.
    let (first, second) = unsafe { (_mm256_loadu_si256(at), _mm256_loadu_si256(at.add(1))) };
    let (low, high) = (
        _mm256_unpacklo_epi64(first, second),
        _mm256_unpackhi_epi64(first, second),
    );
    [
        masked(low),
        masked(_mm256_srli_epi64::<26>(low)),
        masked(_mm256_or_si256(
            _mm256_srli_epi64::<52>(low),
            _mm256_slli_epi64::<12>(high),
        )),
        masked(_mm256_srli_epi64::<14>(high)),
        _mm256_or_si256(_mm256_srli_epi64::<40>(high), _mm256_set1_epi64x(1 << 24)),
    ]
}

/// `columns` + `h`·`r`, without carrying.
#[inline]
#[target_feature(enable = "avx2")]
fn multiply_add(mut columns: Limbs, h: Limbs, r: &Multiplier) -> Limbs {
    for i in 0..5 {
        for j in 0..5 {
            let factor = if i + j < 5 {
                &r.limbs[j]
            } else {
                &r.wrapped[j]
            };
            columns[(i + j) % 5] = _mm256_add_epi64(columns[(i + j) % 5], multiply(h[i], *factor));
        }
    }
    columns
}

/// The products of the lanes' low halves. In assembly, since LLVM drops the intrinsic's masking
/// where it can see the bounds, forgets them in the loop, and multiplies all 64 bits.
#[inline]
#[target_feature(enable = "avx2")]
fn multiply(a: __m256i, b: __m256i) -> __m256i {
    let product;
    // SAFETY: one AVX2 instruction on registers.
    unsafe {
        asm!(
            "vpmuludq {}, {}, {}",
            lateout(ymm_reg) product, in(ymm_reg) a, in(ymm_reg) b,
            options(pure, nomem, nostack, preserves_flags),
        );
    }
    product
}

#[inline]
#[target_feature(enable = "avx2")]
fn carry(mut limbs: Limbs) -> Limbs {
    for from in CARRY_ORDER {
        let over = _mm256_srli_epi64::<26>(limbs[from]);
        limbs[from] = masked(limbs[from]);
        let to = (from + 1) % 5;
        limbs[to] = _mm256_add_epi64(limbs[to], if to == 0 { times_five(over) } else { over });
    }
    limbs
}

#[inline]
#[target_feature(enable = "avx2")]
fn masked(x: __m256i) -> __m256i {
    _mm256_and_si256(x, _mm256_set1_epi64x(MASK as i64))
}

#[inline]
#[target_feature(enable = "avx2")]
fn times_five(x: __m256i) -> __m256i {
    _mm256_add_epi64(x, _mm256_slli_epi64::<2>(x))
}
