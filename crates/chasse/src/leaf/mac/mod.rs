//! Poly1305's state and arithmetic.
//!
//! Each block m takes the sum h to (h + m)·r, modulo p = 2¹³⁰ − 5.

#[allow(dead_code, reason = "only threads and some back ends use it")]
pub(crate) mod limbs26;
#[cfg(feature = "rayon")]
pub(crate) mod power;
#[cfg(any(test, not(target_pointer_width = "64")))]
pub(crate) mod radix32;
#[cfg(any(test, target_pointer_width = "64"))]
pub(crate) mod radix64;
mod state;

#[cfg(not(target_pointer_width = "64"))]
pub(crate) use radix32::{step, tag};
#[cfg(target_pointer_width = "64")]
pub(crate) use radix64::{step, tag};
pub use state::TAG_LEN;
pub(crate) use state::{MAC_BLOCK_LEN, Mac, MacBlock, MacKey, Sum};
