//! AVX-512 without IFMA (Skylake, Cascade Lake), where 512-bit code lowers the whole core's clock:
//! the AVX2 kernels, with native rotations and masked tails.
//!
//! Those are in assembly, and the compiler is told of AVX2 alone. Given AVX-512, it copies arrays
//! through 512-bit registers, and one such copy a message cost a quarter of the clock rate.

use crate::backend::Backend;
use crate::backend::avx2::ymm::{HasAvx2, Ymm};
use crate::backend::avx2::{mulx, poly1305, rounds};
use crate::kernel::mac::{MacBlock, MacKey, Sum};
use crate::kernel::simd::Machine;
use crate::kernel::simd::hasher::Scalar;
use crate::kernel::simd::pass::Weave;

cpufeatures::new!(cpu, "avx2", "bmi2", "avx512f", "avx512vl", "avx512bw");

entry_points! {
    name: "avx512vl",
    features: "avx2,bmi2",
    is_supported: cpu::get,
    machine: Vl = Vl(()),
    absorb: poly1305::absorb,
}

#[derive(Clone, Copy)]
struct Vl(());

// SAFETY: only the entry points make one, and they run only where `cpu::get` found all these.
unsafe impl HasAvx2 for Vl {
    const AVX512: bool = true;
}

impl Machine for Vl {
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
