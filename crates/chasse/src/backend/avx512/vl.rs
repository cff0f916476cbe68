//! AVX-512 without IFMA (Skylake, Cascade Lake), where 512-bit code lowers the whole core's clock:
//! the AVX2 kernels, with native rotations and masked tails.
//!
//! Those are in assembly, and the compiler is told of AVX2 alone. Given AVX-512, it copies arrays
//! through 512-bit registers, and one such copy a message cost a quarter of the clock rate.

use crate::backend::avx2::{Avx2, poly1305};

cpufeatures::new!(cpu, "avx2", "bmi2", "avx512f", "avx512vl", "avx512bw");

entry_points! {
    name: "avx512vl",
    features: "avx2,bmi2",
    is_supported: cpu::get,
    machine: Avx2<true> = token(),
    absorb: poly1305::absorb,
}

#[inline(always)]
fn token() -> Avx2<true> {
    // SAFETY: only the entry points call this, and they run only where `cpu::get` found all these.
    unsafe { Avx2::assume_avx512() }
}
