//! NEON on 64-bit ARM: eight blocks a pass, with scalar Poly1305 woven in.
//!
//! Four blocks would fill a register, but vector instructions take two cycles, so a core with four
//! vector pipes needs eight quarter rounds in flight.

#[macro_use]
mod umulh;

mod registers;
mod rounds;

pub(crate) use registers::Neon;
use registers::Registers;

use crate::kernel::machine::Machine;
use crate::kernel::simd::Simd;
use crate::kernel::weave;
use crate::leaf::mac::{Mac, MacBlock, MacKey, Sum};

impl Machine for Neon {
    const STACK: [usize; 5] = [256, 384, 768, 3072, 4096];

    call_with_features!("neon");

    #[inline(always)]
    fn mac_step(self, sum: Sum, key: &MacKey, block: &MacBlock) -> Sum {
        umulh::step(sum, key, block)
    }
}

impl Simd for Neon {
    type Wide = Registers<2>;
    type Narrow = Registers<1>;
    type Unwoven = Self;

    const WOVEN_BLOCKS: usize = weave::most_blocks(4);

    #[inline(always)]
    fn unwoven(self) -> Self {
        self
    }

    #[inline(always)]
    fn rounds(
        self,
        words: &mut [Self::Wide; 16],
        doubles: usize,
        mac: &mut Mac,
        blocks: &[MacBlock],
    ) {
        rounds::rounds(self, words, doubles, mac, blocks);
    }
}
