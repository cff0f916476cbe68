//! The one-time authenticator, for input in pieces of any size.

use core::fmt;

use crate::kernel::bytes;
use crate::kernel::mac::{MAC_BLOCK_LEN, Mac, MacKey};
use crate::secret::{Secret, verify};
use crate::{Backend, Error, KEY_LEN, TAG_LEN};

/// Poly1305. **A key must authenticate only one message**: two tags under it allow forgery.
///
/// ```
/// use chasse::Poly1305;
///
/// let one_time_key = [7; 32];
/// let tag = Poly1305::mac(&one_time_key, b"attack at dawn");
///
/// let mut check = Poly1305::new(&one_time_key);
/// check.update(b"attack ");
/// check.update(b"at dawn");
/// check.verify(&tag)?;
/// # Ok::<(), chasse::Error>(())
/// ```
#[derive(Clone)]
pub struct Poly1305 {
    backend: Backend,
    mac: Mac,
    /// The first `buffered` bytes of an unfinished block, then zeros.
    block: Secret<MAC_BLOCK_LEN>,
    buffered: usize,
}

impl Poly1305 {
    /// The tag of a whole message. To check one, use [`verify`](Self::verify), not `==`.
    #[must_use]
    pub fn mac(one_time_key: &[u8; KEY_LEN], message: &[u8]) -> [u8; TAG_LEN] {
        let mut poly = Self::new(one_time_key);
        poly.update(message);
        poly.finish()
    }

    /// An authenticator on the fastest back end that this CPU has.
    #[inline]
    pub fn new(one_time_key: &[u8; KEY_LEN]) -> Self {
        Self::with_backend(one_time_key, Backend::detect())
    }

    /// An authenticator on the given back end.
    #[inline]
    pub fn with_backend(one_time_key: &[u8; KEY_LEN], backend: Backend) -> Self {
        Self {
            backend,
            mac: Mac::new(MacKey::new(one_time_key)),
            block: Secret::ZERO,
            buffered: 0,
        }
    }

    /// Adds the next piece of the message.
    pub fn update(&mut self, mut data: &[u8]) {
        if self.buffered > 0 {
            let head;
            (head, data) = data.split_at(self.missing().min(data.len()));
            self.buffer(head);
            if self.buffered < MAC_BLOCK_LEN {
                return;
            }
            self.pad();
        }
        let (blocks, tail) = data.as_chunks();
        if !blocks.is_empty() {
            self.mac.absorb(self.backend, blocks);
        }
        self.buffer(tail);
    }

    /// The tag of all the pieces.
    #[inline]
    #[must_use]
    pub fn finish(mut self) -> [u8; TAG_LEN] {
        self.tag().to_le_bytes()
    }

    /// Compares the tag of all the pieces with `tag`, in constant time.
    #[inline]
    pub fn verify(mut self, tag: &[u8; TAG_LEN]) -> Result<(), Error> {
        verify(self.tag(), u128::from_le_bytes(*tag))
    }

    /// Ends the message. It takes no ownership, as a move would leave an unwiped copy behind.
    #[inline]
    pub(crate) fn tag(&mut self) -> u128 {
        if self.buffered > 0 {
            self.mac
                .absorb_last(u128::from_le_bytes(*self.block), self.buffered);
        }
        self.mac.tag()
    }

    /// Fills an unfinished block with zeros.
    #[inline]
    pub(crate) fn pad(&mut self) {
        if self.buffered > 0 {
            self.mac.absorb_block(&self.block);
            *self.block = [0; MAC_BLOCK_LEN];
            self.buffered = 0;
        }
    }

    /// How many bytes would finish the unfinished block, if there is one.
    pub(crate) fn missing(&self) -> usize {
        self.buffered.wrapping_neg() % MAC_BLOCK_LEN
    }

    /// The state for a kernel to carry on from, at a block boundary.
    pub(crate) fn at_boundary(&mut self) -> &mut Mac {
        debug_assert_eq!(self.buffered, 0);
        &mut self.mac
    }

    /// Gives the key to an authenticator that was made with zeros, and has absorbed no block.
    pub(crate) fn set_key(&mut self, one_time_key: &[u8; KEY_LEN]) {
        self.mac.key = MacKey::new(one_time_key);
    }

    /// Has `kernel` take over the unfinished block's bytes, and the state.
    #[inline]
    pub(crate) fn hand_over(&mut self, kernel: impl FnOnce(&[u8], &mut Mac)) {
        kernel(&self.block[..self.buffered], &mut self.mac);
        (*self.block, self.buffered) = ([0; MAC_BLOCK_LEN], 0);
    }

    /// `data` must fit in the unfinished block, and be shorter than a whole one.
    #[inline]
    pub(crate) fn buffer(&mut self, data: &[u8]) {
        let added = bytes::load_partial(data) << (8 * self.buffered);
        *self.block = (u128::from_le_bytes(*self.block) | added).to_le_bytes();
        self.buffered += data.len();
    }
}

impl fmt::Debug for Poly1305 {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Poly1305")
            .field("backend", &self.backend)
            .finish_non_exhaustive()
    }
}
