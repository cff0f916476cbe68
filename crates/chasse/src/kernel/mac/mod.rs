//! Poly1305's state, in the form that every back end starts from and returns to.
//!
//! Each block m takes the sum h to (h + m)·r, modulo p = 2¹³⁰ − 5.

#[cfg(any(
    feature = "rayon",
    armv7_backend,
    all(vector_kernels, target_arch = "x86_64")
))]
pub(crate) mod limbs26;
#[cfg(feature = "rayon")]
mod power;
#[cfg(any(test, not(target_pointer_width = "64")))]
mod radix32;
#[cfg(any(test, target_pointer_width = "64"))]
mod radix64;
#[cfg(test)]
mod worst_cases;

#[cfg(feature = "rayon")]
pub(crate) use power::join;
#[cfg(not(target_pointer_width = "64"))]
pub(crate) use radix32::{step, tag};
#[cfg(target_pointer_width = "64")]
pub(crate) use radix64::{step, tag};

use crate::secret::wipe;
use crate::{Backend, KEY_LEN};

pub(crate) const MAC_BLOCK_LEN: usize = 16;

pub(crate) type MacBlock = [u8; MAC_BLOCK_LEN];

/// h = `low` + 2⁶⁴·`high` + 2¹²⁸·`top`. It is only partly reduced: `top` ≤ [`Sum::MAX_TOP`].
#[derive(Clone, Copy)]
pub(crate) struct Sum {
    pub low: u64,
    pub high: u64,
    pub top: u64,
}

impl Sum {
    pub const ZERO: Self = Self {
        low: 0,
        high: 0,
        top: 0,
    };

    /// So h < 2p, and one conditional subtraction reduces it.
    pub const MAX_TOP: u64 = 4;

    /// `bits` + 2¹²⁸·`top`, with whatever lies above 2¹³⁰ folded back in. `top` must be under 2⁶².
    #[cfg(any(
        feature = "rayon",
        armv7_backend,
        all(vector_kernels, target_arch = "x86_64")
    ))]
    #[inline(always)]
    pub fn folded(bits: u128, top: u64) -> Self {
        let (bits, carry) = bits.overflowing_add(u128::from(5 * (top >> 2)));
        Self {
            low: bits as u64,
            high: (bits >> 64) as u64,
            top: (top & 3) + u64::from(carry),
        }
    }
}

/// A one-time key. Assembly reads the first three fields by offset.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct MacKey {
    /// r = `r0` + 2⁶⁴·`r1`. Clamping leaves both under 2⁶⁰, and `r1` a multiple of 4.
    pub r0: u64,
    pub r1: u64,
    /// 5·`r1`/4, which stands in for 2¹²⁸·`r1` modulo p.
    pub s1: u64,
    /// Added to the sum to make the tag.
    pub pad: [u64; 2],
}

impl MacKey {
    pub const ZERO: Self = Self {
        r0: 0,
        r1: 0,
        s1: 0,
        pad: [0; 2],
    };

    const R0_MASK: u64 = 0x0fff_fffc_0fff_ffff;
    const R1_MASK: u64 = 0x0fff_fffc_0fff_fffc;

    #[inline(always)]
    pub fn new(key: &[u8; KEY_LEN]) -> Self {
        let words = key.as_chunks().0;
        let r1 = u64::from_le_bytes(words[1]) & Self::R1_MASK;
        Self {
            r0: u64::from_le_bytes(words[0]) & Self::R0_MASK,
            r1,
            s1: r1.wrapping_add(r1 >> 2),
            pad: [u64::from_le_bytes(words[2]), u64::from_le_bytes(words[3])],
        }
    }
}

/// A key and its running sum, wiped on drop.
#[derive(Clone)]
pub(crate) struct Mac {
    pub key: MacKey,
    pub sum: Sum,
}

impl Mac {
    #[inline(always)]
    pub const fn new(key: MacKey) -> Self {
        Self {
            key,
            sum: Sum::ZERO,
        }
    }

    #[inline]
    pub fn absorb(&mut self, backend: Backend, blocks: &[MacBlock]) {
        self.sum = backend.absorb(self.sum, &self.key, blocks);
    }

    #[inline]
    pub fn absorb_block(&mut self, block: &MacBlock) {
        self.sum = step(self.sum, &self.key, u128::from_le_bytes(*block), 1);
    }

    /// Absorbs a bare message's last 1 to 15 bytes, whose end marker falls inside the block.
    #[inline]
    pub fn absorb_last(&mut self, bytes: u128, len: usize) {
        self.sum = step(self.sum, &self.key, bytes | 1 << (8 * len), 0);
    }

    #[inline(always)]
    pub fn tag(&self) -> u128 {
        tag(self.sum, &self.key)
    }
}

impl Drop for Mac {
    #[inline(always)]
    fn drop(&mut self) {
        wipe(&mut self.key, MacKey::ZERO);
        wipe(&mut self.sum, Sum::ZERO);
    }
}

/// The last block that RFC 8439 authenticates.
#[inline(always)]
pub(crate) fn lengths_block(aad_len: u64, text_len: u64) -> MacBlock {
    (u128::from(aad_len) | u128::from(text_len) << 64).to_le_bytes()
}
