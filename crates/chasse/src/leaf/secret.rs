//! Wiping and comparing secrets.

use core::fmt;
use core::ops::{Deref, DerefMut};

use subtle::ConstantTimeEq;

use super::error::Error;

/// Bytes that are wiped on drop, with a few wide stores, and that `Debug` doesn't show.
#[derive(Clone)]
pub struct Secret<const N: usize>(pub [u8; N]);

impl<const N: usize> Secret<N> {
    /// All zeros, to be filled in where it stands.
    pub const ZERO: Self = Self([0; N]);
}

impl<const N: usize> Deref for Secret<N> {
    type Target = [u8; N];

    #[inline(always)]
    fn deref(&self) -> &[u8; N] {
        &self.0
    }
}

impl<const N: usize> DerefMut for Secret<N> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [u8; N] {
        &mut self.0
    }
}

impl<const N: usize> Drop for Secret<N> {
    #[inline(always)]
    fn drop(&mut self) {
        wipe(&mut self.0, [0; N]);
    }
}

impl<const N: usize> fmt::Debug for Secret<N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Secret").finish_non_exhaustive()
    }
}

/// Overwrites `secret` with stores that the compiler keeps, and may make as wide as it likes.
#[inline(always)]
pub(crate) fn wipe<T>(secret: &mut T, blank: T) {
    *secret = blank;
    zeroize::optimization_barrier(secret);
}

/// Zeroes at least `len` bytes of stack below the caller, where the calls that it has just made
/// kept their locals and spilled their registers.
///
/// `len` is what a release build needs, and a constant, so that the choice here costs nothing.
#[inline(always)]
pub(crate) fn wipe_stack(len: usize) {
    #[inline(never)]
    fn zero<const LEN: usize>() {
        // A borrowed constant would be kept in static memory, not on the stack.
        let zeros = [0_u8; LEN];
        zeroize::optimization_barrier(&zeros);
    }

    // A microcontroller has no stack to spare for the larger frames of other builds.
    let scale = if cfg!(target_os = "none") {
        1
    } else if cfg!(unoptimised) {
        16
    } else if cfg!(debug_assertions) {
        2
    } else {
        1
    };
    match scale * len {
        0 => {}
        1..=128 => zero::<128>(),
        129..=256 => zero::<256>(),
        257..=384 => zero::<384>(),
        385..=512 => zero::<512>(),
        513..=768 => zero::<768>(),
        769..=1024 => zero::<1024>(),
        1025..=1536 => zero::<1536>(),
        1537..=2048 => zero::<2048>(),
        2049..=3072 => zero::<3072>(),
        3073..=4096 => zero::<4096>(),
        4097..=8192 => zero::<8192>(),
        _ => zero::<16384>(),
    }
}

/// Compares two tags. Only the verdict depends on them. Every comparison in the crate comes here.
#[inline]
pub(crate) fn verify(computed: u128, received: u128) -> Result<(), Error> {
    if computed.ct_eq(&received).into() {
        Ok(())
    } else {
        Err(Error::Authentication)
    }
}
