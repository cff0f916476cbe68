//! The kernels for vector back ends, generic over a [`Machine`].
//!
//! A *pass* computes as many keystream blocks as a vector has words. ChaCha keeps the vector units
//! busy and leaves the multiplier idle, so each pass has Poly1305 steps *woven* between its stages,
//! over ciphertext that is already there.

#[macro_use]
pub(crate) mod pass;

pub(crate) mod fused;
pub(crate) mod hasher;
pub(crate) mod lanes;
pub(crate) mod message;
pub(crate) mod stream;
pub(crate) mod vector;

use hasher::Hasher;
use pass::Weave;
use vector::Vector;

use super::mac::{self, MacBlock, MacKey, Sum};
use super::round;
use crate::backend::Backend;

/// The token for a machine's vectors.
pub(crate) type Cpu<M> = <<M as Machine>::Wide as Vector>::Cpu;

/// A back end's choices. A value proves that the CPU has its features.
pub(crate) trait Machine: Copy {
    /// For bulk work.
    type Wide: Vector;
    /// For messages that fit in two of them. May be the same as `Wide`.
    type Narrow: Vector<Cpu = Cpu<Self>>;
    /// The Poly1305 that is woven into a long message's passes.
    type Hasher: Hasher<Self>;

    /// From this many bytes on, the back end's `absorb` beats scalar steps.
    const ABSORB_FROM: usize = usize::MAX;
    /// In a batch, text of this length or more goes to `absorb` in place of being woven.
    const BATCH_ABSORB_FROM: usize = usize::MAX;
    /// This many whole passes pay for setting up a loop that has no checks.
    const STEADY_FROM: usize = 2;
    /// The longest text that gains from sharing lanes with other packets.
    const BATCH_MAX_LEN: usize;

    fn cpu(self) -> Cpu<Self>;

    /// The way to the back end's other entry points, which are calls and so exist only once.
    fn backend(self) -> Backend;

    /// [`round::stage`], unless the back end has a faster one.
    #[inline(always)]
    fn stage<const STAGE: usize>(self, words: &mut [Self::Wide; 16]) {
        round::stage::<_, STAGE>(words);
    }

    /// [`pass::rounds`], unless the back end has a faster one.
    #[inline(always)]
    fn rounds(self, words: &mut [Self::Wide; 16], doubles: u32, weave: &mut impl Weave) {
        pass::rounds(self, words, doubles, weave);
    }

    /// [`pass::later_rounds`], unless the back end has a faster one.
    #[inline(always)]
    fn later_rounds(self, words: &mut [Self::Wide; 16], doubles: u32, weave: &mut impl Weave) {
        pass::later_rounds(self, words, doubles, weave);
    }

    /// [`mac::step`] on a whole block, unless the back end has a faster one.
    #[inline(always)]
    fn mac_step(self, sum: Sum, key: &MacKey, block: &MacBlock) -> Sum {
        mac::step(sum, key, u128::from_le_bytes(*block), 1)
    }
}
