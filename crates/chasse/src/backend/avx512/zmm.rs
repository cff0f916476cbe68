//! The 512-bit vector.

use core::arch::asm;
use core::arch::x86_64::*;

use super::ifma::Ifma;
use crate::backend::Text;
use crate::kernel::round::Word;
use crate::kernel::simd::vector::Vector;

#[derive(Clone, Copy)]
pub(super) struct Zmm(__m512i);

impl Zmm {
    /// The caller must hold a token or another vector.
    #[inline(always)]
    fn new(vector: __m512i) -> Self {
        Self(vector)
    }

    #[inline(always)]
    fn rotate<const BITS: i32>(self) -> Self {
        Self(on_registers!(_mm512_rol_epi32::<BITS>(self.0)))
    }
}

#[inline]
#[target_feature(enable = "avx512f")]
fn pinned(mut x: __m512i) -> __m512i {
    // SAFETY: there is no instruction.
    unsafe { asm!("/* {} */", inout(zmm_reg) x, options(nomem, nostack, preserves_flags)) };
    x
}

impl Word for Zmm {
    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self(on_registers!(_mm512_add_epi32(self.0, other.0)))
    }

    #[inline(always)]
    fn xor(self, other: Self) -> Self {
        Self(on_registers!(_mm512_xor_si512(self.0, other.0)))
    }

    #[inline(always)]
    fn rotate_16(self) -> Self {
        self.rotate::<16>()
    }

    #[inline(always)]
    fn rotate_12(self) -> Self {
        self.rotate::<12>()
    }

    #[inline(always)]
    fn rotate_8(self) -> Self {
        self.rotate::<8>()
    }

    #[inline(always)]
    fn rotate_7(self) -> Self {
        self.rotate::<7>()
    }
}

impl Vector for Zmm {
    type Cpu = Ifma;

    const ROWS: usize = 4;

    #[inline(always)]
    fn splat(_: Ifma, word: u32) -> Self {
        Self(on_registers!(_mm512_set1_epi32(word as i32)))
    }

    #[inline(always)]
    fn first_word(_: Ifma, word: u32) -> Self {
        Self(on_registers!(_mm512_zextsi128_si512(_mm_cvtsi32_si128(
            word as i32
        ))))
    }

    #[inline(always)]
    fn splat_row(_: Ifma, row: u128) -> Self {
        Self(on_registers!(_mm512_broadcast_i32x4(_mm_set_epi64x(
            (row >> 64) as i64,
            row as i64
        ))))
    }

    #[inline(always)]
    fn gather_rows(_: Ifma, [a, b, c, d]: [&[u8; 16]; 4]) -> Self {
        // SAFETY: the token proves AVX-512, and each unaligned load reads one whole array.
        unsafe {
            let low = _mm256_loadu2_m128i(b.as_ptr().cast(), a.as_ptr().cast());
            let high = _mm256_loadu2_m128i(d.as_ptr().cast(), c.as_ptr().cast());
            Self(_mm512_inserti64x4::<1>(_mm512_castsi256_si512(low), high))
        }
    }

    #[inline(always)]
    fn load(_: Ifma, bytes: &[u8]) -> Self {
        // SAFETY: the token proves AVX-512, slicing checks the length, and the load needs no alignment.
        Self(unsafe { _mm512_loadu_si512(bytes[..64].as_ptr().cast()) })
    }

    #[inline(always)]
    fn store(self, bytes: &mut [u8]) {
        // SAFETY: `self` proves AVX-512, slicing checks the length, and the store needs no alignment.
        unsafe { _mm512_storeu_si512(bytes[..64].as_mut_ptr().cast(), self.0) }
    }

    #[inline(always)]
    fn turn<const BY: usize>(self) -> Self {
        Self(on_registers!(turn_rows!(_mm512_shuffle_epi32, self.0, BY)))
    }

    #[inline(always)]
    fn transpose_words(vectors: [Self; 4]) -> [Self; 4] {
        on_registers!(transpose_in_rows!(
            vectors,
            _mm512_unpacklo_epi32,
            _mm512_unpackhi_epi32,
            _mm512_unpacklo_epi64,
            _mm512_unpackhi_epi64
        ))
    }

    #[inline(always)]
    fn order_blocks([Self(a), Self(b), Self(c), Self(d)]: [Self; 4]) -> [Self; 4] {
        on_registers!({
            // Rows 0 and 1 of a pair of vectors, then rows 2 and 3.
            let (ab_low, ab_high) = (
                _mm512_shuffle_i32x4::<0x44>(a, b),
                _mm512_shuffle_i32x4::<0xee>(a, b),
            );
            let (cd_low, cd_high) = (
                _mm512_shuffle_i32x4::<0x44>(c, d),
                _mm512_shuffle_i32x4::<0xee>(c, d),
            );
            [
                Self(_mm512_shuffle_i32x4::<0x88>(ab_low, cd_low)),
                Self(_mm512_shuffle_i32x4::<0xdd>(ab_low, cd_low)),
                Self(_mm512_shuffle_i32x4::<0x88>(ab_high, cd_high)),
                Self(_mm512_shuffle_i32x4::<0xdd>(ab_high, cd_high)),
            ]
        })
    }

    #[inline(always)]
    fn pinned(self) -> Self {
        Self(on_registers!(pinned(self.0)))
    }

    #[inline(always)]
    fn xor_partial(self, mut text: Text<'_>) {
        let mask = (1 << (text.len() % 64)) - 1;
        // SAFETY: `self` proves AVX-512, and the mask confines both accesses to the text's bytes.
        unsafe {
            let input = _mm512_maskz_loadu_epi8(mask, text.input().as_ptr().cast());
            _mm512_mask_storeu_epi8(
                text.output_mut().as_mut_ptr().cast(),
                mask,
                _mm512_xor_si512(input, self.0),
            );
        }
    }
}
