//! The same kernels, with SSSE3.

use super::xmm::Sse2;
use crate::kernel::simd::hasher::absorb_scalar;

cpufeatures::new!(cpu, "ssse3");

entry_points! {
    name: "ssse3",
    features: "ssse3",
    is_supported: cpu::get,
    machine: Sse2<true> = Sse2::with_ssse3(),
    absorb: absorb_scalar,
}
