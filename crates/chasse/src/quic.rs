//! QUIC's header protection (RFC 9001, section 5.4.4).

use core::fmt;

use crate::dispatch::Backend;
use crate::leaf::block::{Input, KEY_LEN};
use crate::leaf::secret::Secret;

/// A header-protection key, wiped on drop.
///
/// For many packets at once, [`batch::header_masks`](crate::batch::header_masks) is faster.
#[derive(Clone)]
pub struct HeaderKey {
    key: Secret<KEY_LEN>,
    pub(crate) backend: Backend,
}

impl HeaderKey {
    /// A key on the fastest back end that this CPU has.
    pub fn new(key: &[u8; KEY_LEN]) -> Self {
        Self::with_backend(key, Backend::detect())
    }

    /// A key on the given back end.
    pub fn with_backend(key: &[u8; KEY_LEN], backend: Backend) -> Self {
        Self {
            key: Secret(*key),
            backend,
        }
    }

    /// The mask for a sample of a packet's ciphertext. Every sample is valid.
    #[inline]
    #[must_use]
    pub fn mask(&self, sample: &[u8; 16]) -> [u8; 5] {
        self.backend.header_mask(&self.input(sample))
    }

    #[inline]
    pub(crate) fn input(&self, sample: &[u8; 16]) -> Input<'_> {
        Input {
            key: &self.key,
            row: u128::from_le_bytes(*sample),
        }
    }
}

impl fmt::Debug for HeaderKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HeaderKey")
            .field("backend", &self.backend)
            .finish_non_exhaustive()
    }
}
