//! AVX2 and BMI2: eight blocks a pass, with scalar Poly1305 woven in.

#[macro_use]
pub(super) mod mulx;
pub(super) mod poly1305;
pub(super) mod rounds;
pub(super) mod ymm;

use ymm::{HasAvx2, Ymm};

use super::Backend;
use crate::kernel::mac::{MacBlock, MacKey, Sum};
use crate::kernel::simd::Machine;
use crate::kernel::simd::hasher::Scalar;
use crate::kernel::simd::pass::Weave;

cpufeatures::new!(cpu, "avx2", "bmi2");

entry_points! {
    name: "avx2",
    features: "avx2,bmi2",
    is_supported: cpu::get,
    machine: Avx2 = Avx2::new(),
    absorb: poly1305::absorb,
}

#[derive(Clone, Copy)]
struct Avx2(());

impl Avx2 {
    #[inline]
    #[target_feature(enable = "avx2,bmi2")]
    fn new() -> Self {
        Self(())
    }
}

// SAFETY: `new` needs both features.
unsafe impl HasAvx2 for Avx2 {
    const AVX512: bool = false;
}

impl Machine for Avx2 {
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
        Backend(&KERNELS)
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
