//! Bytes that are wiped on drop.

/// Like `Zeroizing<[u8; LEN]>`, which would wipe one byte at a time.
#[derive(Clone)]
pub(crate) struct Secret<const LEN: usize>(pub(crate) [u8; LEN]);

impl<const LEN: usize> Drop for Secret<LEN> {
    #[inline]
    fn drop(&mut self) {
        self.0 = [0; LEN];
        zeroize::optimization_barrier(&self.0);
    }
}
