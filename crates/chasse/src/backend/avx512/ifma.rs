//! AVX-512 with IFMA: sixteen blocks a pass, each of which first hashes its share of the text
//! in eight lanes, while the vector registers are free.

use super::poly1305::{self, EightLanes};
use super::zmm::Zmm;
use crate::backend::Backend;
use crate::backend::avx2::mulx;
use crate::backend::avx2::ymm::{HasAvx2, Ymm};
use crate::kernel::mac::{MacBlock, MacKey, Sum};
use crate::kernel::simd::Machine;

cpufeatures::new!(
    cpu,
    "avx2",
    "bmi2",
    "avx512f",
    "avx512vl",
    "avx512bw",
    "avx512ifma"
);

entry_points! {
    name: "avx512ifma",
    features: "avx2,bmi2,avx512f,avx512vl,avx512bw,avx512ifma",
    is_supported: cpu::get,
    machine: Ifma = Ifma::new(),
    absorb: poly1305::absorb,
}

#[derive(Clone, Copy)]
pub(super) struct Ifma(());

impl Ifma {
    #[inline]
    #[target_feature(enable = "avx2,bmi2,avx512f,avx512vl,avx512bw,avx512ifma")]
    fn new() -> Self {
        Self(())
    }
}

// SAFETY: `new` needs all those features.
unsafe impl HasAvx2 for Ifma {
    const AVX512: bool = true;
}

impl Machine for Ifma {
    type Wide = Zmm;
    type Narrow = Ymm<Self>;
    type Hasher = EightLanes;

    const ABSORB_FROM: usize = 288;
    const BATCH_ABSORB_FROM: usize = 384;
    const BATCH_MAX_LEN: usize = 2048;

    #[inline(always)]
    fn cpu(self) -> Self {
        self
    }

    #[inline(always)]
    fn backend(self) -> Backend {
        Backend(&KERNELS)
    }

    #[inline(always)]
    fn mac_step(self, sum: Sum, key: &MacKey, block: &MacBlock) -> Sum {
        mulx::step(self, sum, key, block)
    }
}
