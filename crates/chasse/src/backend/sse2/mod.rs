//! 128-bit x86: four blocks a pass. SSSE3 adds byte shuffles, which are two of the four rotations.

pub(super) mod ssse3;
mod xmm;

use xmm::{Sse2, Xmm};

use super::Backend;
use crate::kernel::round;
use crate::kernel::simd::Machine;
use crate::kernel::simd::hasher::{Scalar, absorb_scalar};

entry_points! {
    name: "sse2",
    features: "sse2",
    // The x86 back ends are compiled only for targets that require it.
    is_supported: || true,
    machine: Sse2<false> = Sse2::without_ssse3(),
    absorb: absorb_scalar,
}

impl<const SSSE3: bool> Machine for Sse2<SSSE3> {
    type Wide = Xmm<SSSE3>;
    type Narrow = Xmm<SSSE3>;
    type Hasher = Scalar<Self>;

    const BATCH_MAX_LEN: usize = 2048;

    #[inline(always)]
    fn cpu(self) -> Self {
        self
    }

    /// Two whole quarter rounds, which need only half the words in registers at a time.
    #[inline(always)]
    fn stage<const STAGE: usize>(self, words: &mut [Self::Wide; 16]) {
        for column in [[0, 1], [2, 3], [0, 1], [2, 3]][STAGE] {
            round::quarter(words, column, STAGE / 2);
        }
    }

    #[inline(always)]
    fn backend(self) -> Backend {
        Backend(if SSSE3 { &ssse3::KERNELS } else { &KERNELS })
    }
}
