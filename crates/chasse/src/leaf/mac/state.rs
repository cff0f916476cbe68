//! Poly1305's state, in the form that every back end starts from and returns to.

use crate::leaf::block::KEY_LEN;
use crate::leaf::secret::wipe;

/// The length of every tag, in bytes.
pub const TAG_LEN: usize = 16;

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
#[derive(Clone)]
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

    pub(super) const R0_MASK: u64 = 0x0fff_fffc_0fff_ffff;
    pub(super) const R1_MASK: u64 = 0x0fff_fffc_0fff_fffc;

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

    /// r, as a number to multiply.
    #[allow(dead_code, reason = "only threads and some back ends use it")]
    #[inline(always)]
    pub fn r(&self) -> Sum {
        Sum {
            low: self.r0,
            high: self.r1,
            top: 0,
        }
    }
}

/// A key and its running sum.
///
/// A kernel's own is wiped with the kernel's stack. Whoever keeps one elsewhere calls `wipe`.
#[derive(Clone)]
pub(crate) struct Mac {
    pub key: MacKey,
    pub sum: Sum,
}

impl Mac {
    pub const BLANK: Self = Self {
        key: MacKey::ZERO,
        sum: Sum::ZERO,
    };

    #[inline(always)]
    pub fn new(one_time_key: &[u8; KEY_LEN]) -> Self {
        Self {
            key: MacKey::new(one_time_key),
            sum: Sum::ZERO,
        }
    }

    #[inline(always)]
    pub fn wipe(&mut self) {
        wipe(self, Self::BLANK);
    }
}
