//! Wiping and comparing secrets.

use core::fmt;
use core::ops::{Deref, DerefMut};

use subtle::ConstantTimeEq;

use crate::Error;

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
pub(crate) fn wipe<T: Copy>(secret: &mut T, blank: T) {
    *secret = blank;
    zeroize::optimization_barrier(secret);
}

/// The one place where tags are compared. Only the verdict depends on them.
#[inline]
pub(crate) fn verify(computed: u128, received: u128) -> Result<(), Error> {
    if computed.ct_eq(&received).into() {
        Ok(())
    } else {
        Err(Error::Authentication)
    }
}
