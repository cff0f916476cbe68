//! NEON on 64-bit ARM: eight blocks a pass, with scalar Poly1305 woven in.
//!
//! Four blocks would fill a register, but vector instructions take two cycles, so a core with four
//! vector pipes needs eight quarter rounds in flight.

#[macro_use]
mod umulh;

mod registers;
mod rounds;

use registers::{Neon, Registers};

use super::Backend;
use crate::kernel::mac::{MacBlock, MacKey, Sum};
use crate::kernel::simd::Machine;
use crate::kernel::simd::hasher::{Scalar, absorb_scalar};
use crate::kernel::simd::pass::Weave;

entry_points! {
    name: "neon",
    features: "neon",
    // This back end is compiled only for targets that require it.
    is_supported: || true,
    machine: Neon = Neon,
    absorb: absorb_scalar,
}

impl Machine for Neon {
    type Wide = Registers<2>;
    type Narrow = Registers<1>;
    type Hasher = Scalar<Self>;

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
    fn later_rounds(self, words: &mut [Self::Wide; 16], doubles: u32, weave: &mut impl Weave) {
        rounds::later_rounds(words, doubles, weave);
    }

    #[inline(always)]
    fn mac_step(self, sum: Sum, key: &MacKey, block: &MacBlock) -> Sum {
        umulh::step(sum, key, block)
    }
}
