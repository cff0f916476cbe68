//! Eight numbers modulo 2¹³⁰ − 5, in limbs of 44, 44 and 42 bits, on the 52-bit multiplier.

use core::arch::asm;
use core::arch::x86_64::*;
use core::mem::transmute;

use super::zmm::pinned;
use crate::leaf::mac::{MacBlock, Sum};

/// A machine for a CPU with IFMA.
///
/// # Safety
///
/// A value may exist only on a CPU with AVX-512 F and IFMA.
pub(super) unsafe trait HasIfma: Copy {}

const MASK_44: u64 = (1 << 44) - 1;
const MASK_42: u64 = (1 << 42) - 1;

/// Eight blocks as they lie in memory. Made only from a machine.
#[derive(Clone, Copy)]
pub(super) struct Group(__m512i, __m512i);

/// Limb i of each lane's number, in vector i. Made only from a machine or another of these.
#[derive(Clone, Copy)]
pub(super) struct Numbers([__m512i; 3]);

/// Numbers with 20 times their upper limbs, for the products that wrap past 2¹³² ≡ 20.
/// Assembly reads the five vectors by offset.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Multiplier {
    limbs: [__m512i; 3],
    wrapped: [__m512i; 2],
}

/// A sum of products, not yet carried: each column's low 52 bits, and what lies above them.
#[derive(Clone, Copy)]
pub(super) struct Columns {
    low: [__m512i; 3],
    high: [__m512i; 3],
}

// Every `Numbers` is under LIMITS: a block with the entering sum added, and a carried result.
// Constant evaluation rejects overflow, so this runs two products, a block and `carry` on the
// largest values, and checks that the multiplier, which reads and keeps 52 bits, loses nothing.
const _: () = {
    const LIMITS: [u64; 3] = [1 << 45, 1 << 45, 1 << 43];
    const fn high(a: u64, b: u64) -> u64 {
        assert!(a < 1 << 52 && b < 1 << 52);
        ((a as u128 * b as u128) >> 52) as u64
    }
    const fn exact(a: u64, b: u64) -> u64 {
        assert!(a * b < 1 << 52);
        a * b
    }
    assert!(2 * MASK_44 < LIMITS[0] && (Sum::MAX_TOP + 3) << 40 < LIMITS[2]);

    let [x0, x1, x2] = LIMITS;
    let low = 2 * 3 * (1 << 52) + x0;
    let high_0 = 2 * (high(x0, x0) + high(x1, 20 * x2) + high(x2, 20 * x1));
    let high_1 = 2 * (high(x0, x1) + high(x1, x0) + high(x2, 20 * x2));
    let high_2 = 2 * (high(x0, x2) + high(x1, x1) + high(x2, x0));
    let (t0, t1, t2) = (
        low + exact(high_2, 20 << 8),
        low + exact(high_0, 1 << 8),
        low + exact(high_1, 1 << 8),
    );
    assert!(
        MASK_44 + exact(t2 >> 42, 5) < x0 && MASK_44 + (t0 >> 44) < x1 && MASK_42 + (t1 >> 44) < x2
    );
};

/// Which of eight blocks `Numbers::load` puts in each lane.
const LANE_BLOCKS: [i64; 8] = [0, 4, 1, 5, 2, 6, 3, 7];

/// For each count of blocks up to eight, the lanes that hold that many of a group's last.
static LAST_LANES: [u8; 9] = {
    let (mut masks, mut bit) = ([0; 9], 0);
    while bit < 9 * 8 {
        let (count, lane) = (bit / 8, bit % 8);
        masks[count] |= ((LANE_BLOCKS[lane] as usize + count >= 8) as u8) << lane;
        bit += 1;
    }
    masks
};

impl Group {
    #[cfg_attr(not(unoptimised), inline(always))]
    pub fn load(_: impl HasIfma, blocks: &[MacBlock; 8]) -> Self {
        let at = blocks.as_ptr().cast::<__m512i>();
        // SAFETY: the machine proves AVX-512, and two unaligned loads cover the array exactly.
        unsafe { Self(_mm512_loadu_si512(at), _mm512_loadu_si512(at.add(1))) }
    }

    /// Six blocks from memory, and then two from registers.
    #[cfg_attr(not(unoptimised), inline(always))]
    pub fn ending_in(_: impl HasIfma, blocks: &[MacBlock; 6], [a, b]: [u128; 2]) -> Self {
        let at = blocks.as_ptr();
        // SAFETY: the machine proves AVX-512, and two unaligned loads cover the array exactly.
        unsafe {
            let middle = _mm512_castsi256_si512(_mm256_loadu_si256(at.add(4).cast()));
            let end = _mm256_setr_epi64x(a as i64, (a >> 64) as i64, b as i64, (b >> 64) as i64);
            Self(
                _mm512_loadu_si512(at.cast()),
                _mm512_inserti64x4::<1>(middle, end),
            )
        }
    }

    /// The blocks with their end markers.
    #[cfg_attr(not(unoptimised), inline(always))]
    pub fn numbers(self) -> Numbers {
        let Self(first, second) = self;
        // SAFETY: `self` proves AVX-512.
        let (low, high) = unsafe {
            (
                _mm512_unpacklo_epi64(first, second),
                _mm512_unpackhi_epi64(first, second),
            )
        };
        Numbers::from_halves(low, high, 0xff)
    }
}

impl Numbers {
    /// `sum` in the lanes of `mask`, and zero in the others.
    #[cfg_attr(not(unoptimised), inline(always))]
    pub fn splat(_: impl HasIfma, Sum { low, high, top }: Sum, mask: u8) -> Self {
        let limbs = [
            low & MASK_44,
            (low >> 44 | high << 20) & MASK_44,
            high >> 24 | top << 40,
        ];
        // SAFETY: the machine proves AVX-512 and IFMA.
        Self(unsafe {
            [
                _mm512_maskz_set1_epi64(mask, limbs[0] as i64),
                _mm512_maskz_set1_epi64(mask, limbs[1] as i64),
                _mm512_maskz_set1_epi64(mask, limbs[2] as i64),
            ]
        })
    }

    /// Eight blocks with their end markers.
    #[cfg_attr(not(unoptimised), inline(always))]
    pub fn load(machine: impl HasIfma, blocks: &[MacBlock; 8]) -> Self {
        Group::load(machine, blocks).numbers()
    }

    /// The first `count` of `blocks`, from one to eight, as the end of a group that starts with
    /// zeros. `sum` is added to the first.
    ///
    /// A masked load would reach before the blocks, which is slow if that page is not in memory.
    #[cfg_attr(not(unoptimised), inline(always))]
    pub fn load_first(machine: impl HasIfma, sum: Sum, blocks: &[MacBlock], count: usize) -> Self {
        let blocks = blocks.first_chunk().expect("there is a whole group");
        let (lanes, later_lanes) = (LAST_LANES[count], LAST_LANES[count - 1]);
        let (Group(first, second), [a, b, c, d, e, f, g, h]) =
            (Group::load(machine, blocks), LANE_BLOCKS);
        // SAFETY: the machine proves AVX-512.
        let [low, high] = unsafe {
            let places = _mm512_setr_epi64(2 * a, 2 * b, 2 * c, 2 * d, 2 * e, 2 * f, 2 * g, 2 * h);
            let low = _mm512_add_epi64(places, _mm512_set1_epi64(2 * count as i64));
            let high = _mm512_add_epi64(low, _mm512_set1_epi64(1));
            // Only the low four bits of a place count, so this moves each block by 8 − `count`.
            [
                _mm512_maskz_permutex2var_epi64(lanes, first, low, second),
                _mm512_maskz_permutex2var_epi64(lanes, first, high, second),
            ]
        };
        Self::from_halves(low, high, lanes).plus(machine, sum, lanes ^ later_lanes)
    }

    /// From each block's two halves. The lanes of `marked` get an end marker.
    #[cfg_attr(not(unoptimised), inline(always))]
    fn from_halves(low: __m512i, high: __m512i, marked: u8) -> Self {
        // SAFETY: both callers have proof of AVX-512 and IFMA.
        Self(unsafe {
            let middle =
                _mm512_or_si512(_mm512_srli_epi64::<44>(low), _mm512_slli_epi64::<20>(high));
            let mask = _mm512_set1_epi64(MASK_44 as i64);
            let top = _mm512_or_si512(
                _mm512_srli_epi64::<24>(high),
                _mm512_maskz_set1_epi64(marked, 1 << 40),
            );
            [
                _mm512_and_si512(low, mask),
                _mm512_and_si512(middle, mask),
                top,
            ]
        })
    }

    /// Adds `sum` in the lanes of `mask`. Those must hold blocks or zeros, to stay within the limits.
    #[cfg_attr(not(unoptimised), inline(always))]
    pub fn plus(self, machine: impl HasIfma, sum: Sum, mask: u8) -> Self {
        let (Self(a), Self(b)) = (self, Self::splat(machine, sum, mask));
        // SAFETY: `self` proves AVX-512 and IFMA.
        Self(unsafe {
            [
                _mm512_add_epi64(a[0], b[0]),
                _mm512_add_epi64(a[1], b[1]),
                _mm512_add_epi64(a[2], b[2]),
            ]
        })
    }

    /// The first lane's number in the lanes of `mask`, and 1 in the others.
    #[cfg_attr(not(unoptimised), inline(always))]
    pub fn spread(self, mask: u8) -> Self {
        // SAFETY: `self` proves AVX-512 and IFMA.
        Self(unsafe {
            let one = _mm512_set1_epi64(1);
            [
                _mm512_mask_broadcastq_epi64(one, mask, _mm512_castsi512_si128(self.0[0])),
                _mm512_maskz_broadcastq_epi64(mask, _mm512_castsi512_si128(self.0[1])),
                _mm512_maskz_broadcastq_epi64(mask, _mm512_castsi512_si128(self.0[2])),
            ]
        })
    }

    #[cfg_attr(not(unoptimised), inline(always))]
    pub fn multiplier(self) -> Multiplier {
        // SAFETY: `self` proves AVX-512 and IFMA.
        let wrapped = unsafe {
            let (zero, twenty) = (_mm512_setzero_si512(), _mm512_set1_epi64(20));
            [
                _mm512_madd52lo_epu64(zero, self.0[1], twenty),
                _mm512_madd52lo_epu64(zero, self.0[2], twenty),
            ]
        };
        Multiplier {
            limbs: self.0,
            wrapped,
        }
    }

    #[cfg_attr(not(unoptimised), inline(always))]
    pub fn to_bytes(self) -> [u8; 192] {
        // SAFETY: vectors have no padding.
        unsafe { transmute(self.0) }
    }

    /// Undoes `to_bytes`. Any other bytes might not be within the limits.
    #[cfg_attr(not(unoptimised), inline(always))]
    pub fn from_bytes(_: impl HasIfma, bytes: &[u8; 192]) -> Self {
        // SAFETY: any bytes make a vector.
        Self(unsafe { transmute::<[u8; 192], [__m512i; 3]>(*bytes) })
    }

    /// The first lane's number.
    #[cfg_attr(not(unoptimised), inline(always))]
    pub fn first_to_bytes(self) -> [u8; 24] {
        let (all, mut first) = (self.to_bytes(), [0; 24]);
        for limb in 0..3 {
            first[8 * limb..][..8].copy_from_slice(&all[64 * limb..][..8]);
        }
        first
    }

    /// Undoes `first_to_bytes`, into every lane.
    #[cfg_attr(not(unoptimised), inline(always))]
    pub fn all_from_bytes(_: impl HasIfma, bytes: &[u8; 24]) -> Self {
        let limbs = bytes.as_chunks().0;
        // SAFETY: the machine proves AVX-512 and IFMA.
        Self(unsafe {
            [
                _mm512_set1_epi64(i64::from_le_bytes(limbs[0])),
                _mm512_set1_epi64(i64::from_le_bytes(limbs[1])),
                _mm512_set1_epi64(i64::from_le_bytes(limbs[2])),
            ]
        })
    }

    /// Makes the compiler compute them by now, as `Vector::pinned` does.
    #[cfg_attr(not(unoptimised), inline(always))]
    pub fn pin(self) {
        for limb in self.0 {
            // SAFETY: `self` proves AVX-512.
            unsafe { pinned(limb) };
        }
    }

    /// The start of a sum of products.
    #[cfg_attr(not(unoptimised), inline(always))]
    pub fn columns(self) -> Columns {
        // SAFETY: `self` proves AVX-512 and IFMA.
        let high = [unsafe { _mm512_setzero_si512() }; 3];
        Columns { low: self.0, high }
    }

    #[cfg_attr(not(unoptimised), inline(always))]
    pub fn times(self, multiplier: Multiplier) -> Columns {
        // SAFETY: `self` proves AVX-512 and IFMA.
        Self([unsafe { _mm512_setzero_si512() }; 3])
            .columns()
            .add_product(self, multiplier)
    }

    /// The sum of all the lanes. Each limb's is under 2⁴⁸.
    #[cfg_attr(not(unoptimised), inline(always))]
    pub fn total(self) -> Sum {
        // SAFETY: `self` proves AVX-512 and IFMA.
        let [low, middle, top] = unsafe {
            [
                _mm512_reduce_add_epi64(self.0[0]) as u64,
                _mm512_reduce_add_epi64(self.0[1]) as u64,
                _mm512_reduce_add_epi64(self.0[2]) as u64,
            ]
        };
        let middle = middle + (low >> 44);
        let top = top + (middle >> 44);
        let bits =
            u128::from(low & MASK_44) | u128::from(middle & MASK_44) << 44 | u128::from(top) << 88;
        Sum::folded(bits, top >> 40)
    }
}

impl Multiplier {
    #[cfg_attr(not(unoptimised), inline(always))]
    pub fn numbers(&self) -> Numbers {
        Numbers(self.limbs)
    }

    /// The first lane's in every lane.
    #[cfg_attr(not(unoptimised), inline(always))]
    pub fn first(&self) -> Self {
        let ([a, b, c], [d, e]) = (&self.limbs, &self.wrapped);
        // SAFETY: `self` proves AVX-512.
        unsafe {
            Self {
                limbs: [first_lane(a), first_lane(b), first_lane(c)],
                wrapped: [first_lane(d), first_lane(e)],
            }
        }
    }
}

#[inline]
#[target_feature(enable = "avx512f")]
fn first_lane(vector: &__m512i) -> __m512i {
    _mm512_broadcastq_epi64(_mm512_castsi512_si128(*vector))
}

impl Columns {
    /// At most two products may be added before `carry`.
    #[cfg_attr(not(unoptimised), inline(always))]
    pub fn add_product(mut self, Numbers(h): Numbers, r: Multiplier) -> Self {
        for (i, limb) in h.into_iter().enumerate() {
            for j in 0..3 {
                let (column, factor) = if i + j < 3 {
                    (i + j, r.limbs[j])
                } else {
                    (i + j - 3, r.wrapped[j - 1])
                };
                // SAFETY: `self` proves AVX-512 and IFMA.
                self.low[column] = unsafe { _mm512_madd52lo_epu64(self.low[column], limb, factor) };
                // SAFETY: `self` proves AVX-512 and IFMA.
                self.high[column] =
                    unsafe { _mm512_madd52hi_epu64(self.high[column], limb, factor) };
            }
        }
        self
    }

    /// The same with [`Multiplier::first`], which stays in memory and so takes no registers.
    #[cfg_attr(not(unoptimised), inline(always))]
    pub fn add_product_in_memory(mut self, Numbers([x, y, z]): Numbers, r: &Multiplier) -> Self {
        // SAFETY: `self` proves AVX-512 and IFMA.
        unsafe {
            self.add_limb::<0, 1, 2>(x, r);
            self.add_limb::<4, 0, 1>(y, r);
            self.add_limb::<3, 4, 0>(z, r);
        }
        self
    }

    /// To the three columns, adds `limb` times the first lane of vectors `A`, `B` and `C` of `r`.
    /// The compiler would spend an instruction and a register on each broadcast.
    #[inline]
    #[target_feature(enable = "avx512f,avx512ifma")]
    fn add_limb<const A: usize, const B: usize, const C: usize>(
        &mut self,
        limb: __m512i,
        r: &Multiplier,
    ) {
        const { assert!(A < 5 && B < 5 && C < 5) };
        // SAFETY: this reads within `r`, and writes only registers that it declares.
        unsafe {
            asm!(
                "vpmadd52luq {low_0}, {limb}, qword ptr [{r} + 64*{a}]{{1to8}}",
                "vpmadd52huq {high_0}, {limb}, qword ptr [{r} + 64*{a}]{{1to8}}",
                "vpmadd52luq {low_1}, {limb}, qword ptr [{r} + 64*{b}]{{1to8}}",
                "vpmadd52huq {high_1}, {limb}, qword ptr [{r} + 64*{b}]{{1to8}}",
                "vpmadd52luq {low_2}, {limb}, qword ptr [{r} + 64*{c}]{{1to8}}",
                "vpmadd52huq {high_2}, {limb}, qword ptr [{r} + 64*{c}]{{1to8}}",
                low_0 = inout(zmm_reg) self.low[0], high_0 = inout(zmm_reg) self.high[0],
                low_1 = inout(zmm_reg) self.low[1], high_1 = inout(zmm_reg) self.high[1],
                low_2 = inout(zmm_reg) self.low[2], high_2 = inout(zmm_reg) self.high[2],
                limb = in(zmm_reg) limb, r = in(reg) r, a = const A, b = const B, c = const C,
                options(readonly, nostack, preserves_flags),
            );
        }
    }

    /// Moves each column's high part, which lies 8 bits above the next limb, to that limb, and then
    /// carries from all three limbs at once.
    #[cfg_attr(not(unoptimised), inline(always))]
    pub fn carry(self) -> Numbers {
        let Self { low, high } = self;
        // SAFETY: `self` proves AVX-512 and IFMA.
        Numbers(unsafe {
            let t0 = _mm512_madd52lo_epu64(low[0], high[2], _mm512_set1_epi64(20 << 8));
            let t1 = _mm512_madd52lo_epu64(low[1], high[0], _mm512_set1_epi64(1 << 8));
            let t2 = _mm512_madd52lo_epu64(low[2], high[1], _mm512_set1_epi64(1 << 8));
            let (mask_44, mask_42) = (
                _mm512_set1_epi64(MASK_44 as i64),
                _mm512_set1_epi64(MASK_42 as i64),
            );
            [
                _mm512_madd52lo_epu64(
                    _mm512_and_si512(t0, mask_44),
                    _mm512_srli_epi64::<42>(t2),
                    _mm512_set1_epi64(5),
                ),
                _mm512_add_epi64(_mm512_and_si512(t1, mask_44), _mm512_srli_epi64::<44>(t0)),
                _mm512_add_epi64(_mm512_and_si512(t2, mask_42), _mm512_srli_epi64::<44>(t1)),
            ]
        })
    }
}
