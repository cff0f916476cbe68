//! The 512-bit part of `avx512vl`: sixteen blocks a pass, and then Poly1305 in eight lanes of
//! 26-bit limbs.
//!
//! Woven steps are free only while the core has issue slots to spare, and a busy sibling thread
//! takes those. This has far fewer instructions, which on a long text repays the lower clock.

use super::zmm::{HasAvx512, Zmm};
use crate::backend::avx2::ymm::{HasAvx2, Ymm};
use crate::kernel::lanes26;
use crate::kernel::machine::{Depth, Machine, call_and_wipe};
use crate::kernel::simd::Simd;
use crate::leaf::mac::{Mac, MacBlock};

cpufeatures::new!(cpu, "avx2", "bmi2", "avx512f", "avx512vl", "avx512bw");

#[derive(Clone, Copy)]
pub(crate) struct Wide(());

impl Wide {
    #[inline]
    pub fn detect() -> Option<Self> {
        cpu::get().then_some(Self(()))
    }
}

// SAFETY: only `detect` makes one.
unsafe impl HasAvx2 for Wide {
    const AVX512: bool = true;
}
// SAFETY: likewise.
unsafe impl HasAvx512 for Wide {}

call_with_features!(Wide, "avx2,bmi2,avx512f,avx512vl,avx512bw");

impl Machine for Wide {
    const ABSORB_FROM: usize = 0;
    const STACK: [usize; 6] = [256, 512, 768, 1024, 1792, 4096];

    #[inline(always)]
    fn absorb_long(self, mac: &mut Mac, blocks: &[MacBlock]) {
        call_and_wipe(
            self,
            Depth::Tables,
            #[inline(always)]
            move || lanes26::absorb::<Zmm<Self>, 4>(self, mac, blocks),
        );
    }
}

impl Simd for Wide {
    type Wide = Zmm<Self>;
    type Narrow = Ymm<Self>;
    type Unwoven = Self;

    #[inline(always)]
    fn unwoven(self) -> Self {
        self
    }
}
