//! The operations that keep the MAC's sum in vector lanes between the pieces of a message.
#![cfg_attr(not(avx512_backends), allow(unused_variables))]

use super::backend::Backend;
#[cfg(avx512_backends)]
use crate::backend::avx512::{ifma::Ifma, kept};
use crate::leaf::block::WINDOW_LEN;
use crate::leaf::mac::{Mac, MacBlock};

/// A back end that has these operations.
#[derive(Clone, Copy)]
pub(crate) enum KeptLanes {
    #[cfg(avx512_backends)]
    Ifma(Ifma),
}

impl Backend {
    /// The operations, if they are the fastest way to hash a piece of `len` bytes.
    #[inline]
    pub(crate) fn kept_lanes(self, len: usize) -> Option<KeptLanes> {
        #[cfg(avx512_backends)]
        if let super::backend::AnyMachine::Ifma(machine) = self.0 {
            return kept::suits(machine, len).then_some(KeptLanes::Ifma(machine));
        }
        None
    }
}

impl KeptLanes {
    /// Absorbs the `blocks` of such a piece into a sum that lives in `window`. If this `starts`,
    /// the sum is moved there from `mac` first.
    #[inline(never)]
    pub fn absorb(
        self,
        starts: bool,
        mac: &Mac,
        window: &mut [u8; WINDOW_LEN],
        blocks: &[MacBlock],
    ) {
        match self {
            #[cfg(avx512_backends)]
            Self::Ifma(machine) => {
                let blocks = match starts {
                    true => kept::start(machine, mac, window, blocks),
                    false => blocks,
                };
                kept::absorb(machine, window, blocks);
            }
        }
    }

    /// Moves the sum back to `mac`. What stays in `window` is secret, and must be wiped.
    #[inline(never)]
    pub fn end(self, mac: &mut Mac, window: &mut [u8; WINDOW_LEN]) {
        match self {
            #[cfg(avx512_backends)]
            Self::Ifma(machine) => kept::end(machine, mac, window),
        }
    }
}
