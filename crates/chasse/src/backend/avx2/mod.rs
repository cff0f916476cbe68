//! AVX2 and BMI2: eight blocks a pass, with scalar Poly1305 woven in.

#[macro_use]
pub(super) mod mulx;
pub(super) mod poly1305;
mod rounds;
pub(super) mod ymm;

use ymm::{HasAvx2, Ymm};

use super::Backend;
use super::avx512::vl;
use crate::kernel::mac::{MacBlock, MacKey, Sum};
use crate::kernel::simd::Machine;
use crate::kernel::simd::hasher::Scalar;
use crate::kernel::simd::pass::Weave;

cpufeatures::new!(cpu, "avx2", "bmi2");

entry_points! {
    name: "avx2",
    features: "avx2,bmi2",
    is_supported: cpu::get,
    machine: Avx2<false> = Avx2::new(),
    absorb: poly1305::absorb,
}

/// Proves that the CPU has AVX2 and BMI2, and AVX-512 F, VL and BW if the parameter says so.
#[derive(Clone, Copy)]
pub(super) struct Avx2<const AVX512: bool>(());

impl Avx2<false> {
    #[inline]
    #[target_feature(enable = "avx2,bmi2")]
    fn new() -> Self {
        Self(())
    }
}

impl Avx2<true> {
    /// # Safety
    ///
    /// The CPU must have what the value proves.
    #[inline(always)]
    pub unsafe fn assume_avx512() -> Self {
        Self(())
    }
}

// SAFETY: each constructor needs the features that its type claims.
unsafe impl<const AVX512: bool> HasAvx2 for Avx2<AVX512> {
    const AVX512: bool = AVX512;
}

impl<const AVX512: bool> Machine for Avx2<AVX512> {
    type Wide = Ymm<Self>;
    type Narrow = Ymm<Self>;
    type Hasher = Scalar<Self>;

    const ABSORB_FROM: usize = 512;
    const STEADY_FROM: usize = 8;
    const BATCH_MAX_LEN: usize = 3072;

    #[inline(always)]
    fn cpu(self) -> Self {
        self
    }

    #[inline(always)]
    fn backend(self) -> Backend {
        Backend(if AVX512 { &vl::KERNELS } else { &KERNELS })
    }

    #[inline(always)]
    fn rounds(self, words: &mut [Ymm<Self>; 16], doubles: u32, weave: &mut impl Weave) {
        rounds::rounds(words, doubles, weave);
    }

    #[inline(always)]
    fn later_rounds(self, words: &mut [Ymm<Self>; 16], doubles: u32, weave: &mut impl Weave) {
        rounds::later_rounds(words, doubles, weave);
    }

    #[inline(always)]
    fn mac_step(self, sum: Sum, key: &MacKey, block: &MacBlock) -> Sum {
        mulx::step(self, sum, key, block)
    }
}
