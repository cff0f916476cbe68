//! 128-bit x86: four blocks a pass. SSSE3 adds byte shuffles, which are two of the four rotations.

mod xmm;

pub(crate) use xmm::Sse2;
use xmm::Xmm;

use crate::backend::x86_stages::WordStages;
use crate::kernel::machine::Machine;
use crate::kernel::machine::simd::{Schedule, Simd};
use crate::kernel::pass::weave;
use crate::leaf::secret::Call;

call_with_features!(Sse2<false>, "sse2");
call_with_features!(Sse2<true>, "ssse3");

impl<const SSSE3: bool> Machine for Sse2<SSSE3>
where
    Self: Call,
{
    /// 32-bit code has half the registers, and spills far more.
    const STACK: [usize; 6] = if cfg!(target_arch = "x86") {
        [512, 1024, 1024, 2048, 2048, 4096]
    } else {
        [256, 384, 768, 768, 1280, 3072]
    };

    /// The target's own stores are SSE2's.
    #[inline(always)]
    fn wiper(self) -> impl Call {}
}

impl<const SSSE3: bool> Simd for Sse2<SSSE3>
where
    Self: Call,
{
    type Wide = Xmm<SSSE3>;
    type Narrow = Xmm<SSSE3>;
    type Unwoven = Self;

    const WOVEN_BLOCKS: usize = weave::most_blocks(2);

    #[inline(always)]
    fn unwoven(self) -> Self {
        self
    }

    /// A pass has half as much text as with eight lanes, so two steps in a double round suffice.
    #[inline(always)]
    fn rounds(self, words: &mut [Self::Wide; 16], doubles: usize, schedule: impl Schedule) {
        schedule.run::<2, 2>(self, &mut WordStages(self, words), doubles);
    }
}
