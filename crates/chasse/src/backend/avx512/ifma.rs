//! AVX-512 with IFMA: sixteen blocks a pass, and Poly1305 in eight lanes. Those outrun steps on all
//! but short texts, so they take turns with the cipher, or are woven into it, as `tuning` decides.

use super::limbs44::{Group, HasIfma};
use super::tuning::Tuning;
use super::wide::Wide;
use super::zmm::{HasAvx512, Zmm};
use super::{fused, poly1305, twin};
use crate::backend::avx2::mulx;
use crate::backend::avx2::ymm::{HasAvx2, Ymm};
use crate::backend::x86_stages::WordStages;
use crate::kernel::machine::Machine;
use crate::kernel::machine::simd::{Schedule, Simd};
use crate::kernel::pass::{self, weave};
use crate::leaf::block::{Block, Input, Rounds};
use crate::leaf::mac::{Mac, MacBlock, MacKey, Sum};
use crate::leaf::secret::{Call, wipe_stack};
use crate::leaf::text::{Text, Work};

// `Wide` asks for the rest.
cpufeatures::new!(features, "avx512ifma");

#[derive(Clone, Copy)]
pub(crate) struct Ifma(Wide);

impl Ifma {
    #[inline]
    pub fn detect() -> Option<Self> {
        let wide = Wide::detect().filter(|_| features::get())?;
        Tuning::detect();
        Some(Self(wide))
    }

    /// [`poly1305::sum`] out of line, with the contract of `Simd::absorb_in_lanes`.
    #[inline(always)]
    fn sum_in_lanes(self, mac: &mut Mac, blocks: &[MacBlock], last: [u128; 2], is_alone: bool) {
        self.call(
            #[inline(always)]
            move || {
                let (before, six) = blocks.split_last_chunk().expect("there are many");
                let last = Group::ending_in(self, six, last);
                mac.sum = poly1305::sum(self, mac, blocks, before.len(), last, is_alone);
            },
        );
    }
}

// SAFETY: only `detect` makes one.
unsafe impl HasAvx2 for Ifma {
    const AVX512: bool = true;
}
// SAFETY: likewise.
unsafe impl HasAvx512 for Ifma {}
// SAFETY: likewise.
unsafe impl HasIfma for Ifma {}

call_with_features!(Ifma, "avx2,bmi2,avx512f,avx512vl,avx512bw,avx512ifma");

impl Machine for Ifma {
    const ABSORB_FROM: usize = 224;
    const STACK: [usize; 6] = [256, 512, 1024, 1024, 2048, 4096];

    #[inline(always)]
    fn mac_step(self, sum: Sum, key: &MacKey, block: &MacBlock) -> Sum {
        mulx::step(self, sum, key, block)
    }

    #[inline(always)]
    fn absorb_long(self, mac: &mut Mac, blocks: &[MacBlock]) {
        let (blocks, &[a, b]) = blocks.split_last_chunk().expect("there are many");
        let last = [u128::from_le_bytes(a), u128::from_le_bytes(b)];
        self.sum_in_lanes(mac, blocks, last, true);
        wipe_stack(self, poly1305::STACK);
    }
}

impl Simd for Ifma {
    type Wide = Zmm<Self>;
    type Narrow = Ymm<Self>;
    type Unwoven = Self;

    /// A shorter text is mostly hidden by the one pass that a queue runs for it.
    const UNWOVEN_FROM: usize = 640;
    const WOVEN_BLOCKS: usize = weave::most_blocks(3);
    const HAS_FAST_LANES: bool = true;
    const CHOOSES_LONG_LOOP: bool = true;

    #[inline(always)]
    fn unwoven(self) -> Self {
        self
    }

    #[inline(always)]
    fn rounds(self, words: &mut [Zmm<Self>; 16], doubles: usize, schedule: impl Schedule) {
        schedule.run::<3, 3>(self, &mut WordStages(self, words), doubles);
    }

    #[inline(always)]
    fn absorb_in_lanes(self, mac: &mut Mac, blocks: &[MacBlock], last: [u128; 2]) {
        self.sum_in_lanes(mac, blocks, last, false);
    }

    #[inline(always)]
    fn weaves_lanes(self) -> bool {
        !Tuning::InTurns.is_chosen()
    }

    #[inline(always)]
    fn crypt_in_lanes(
        self,
        first: &Input<'_>,
        work: Work<'_>,
        ready: usize,
        mac: &mut Mac,
        last_block: &mut Block,
    ) {
        self.call(
            #[inline(always)]
            move || fused::crypt(self, first, work, ready, mac, last_block),
        );
        wipe_stack(self, fused::STACK);
    }

    #[inline(always)]
    fn xor_long(self, first: Input<'_>, rounds: Rounds, text: Text<'_>) -> usize {
        if Tuning::Twins.is_chosen() {
            return twin::xor(self, first, rounds, text);
        }
        // `Wide` has the same loop, so a program needs only one copy.
        let len = text.len();
        pass::steady_bare(self.0, first, rounds, text);
        len
    }
}
