//! The `poly1305` crate's API. A key must authenticate one message only.
//!
//! ```
//! use chasse_compat::poly1305::Poly1305;
//! use chasse_compat::poly1305::universal_hash::{KeyInit, UniversalHash};
//!
//! let one_time_key = [7; 32].into();
//! let tag = Poly1305::new(&one_time_key).compute_unpadded(b"sixteen bytes...");
//!
//! let mut mac = Poly1305::new(&one_time_key);
//! mac.update_padded(b"sixteen bytes...");
//! assert!(mac.verify(&tag).is_ok());
//! ```

use universal_hash::array::Array;
use universal_hash::common::{BlockSizeUser, KeySizeUser, ParBlocksSizeUser};
use universal_hash::consts::{U16, U32, U64};
use universal_hash::{KeyInit, ParBlocks, UhfBackend, UhfClosure, UniversalHash};
use zeroize::ZeroizeOnDrop;

pub use universal_hash;

/// The length of a key in bytes.
pub const KEY_SIZE: usize = chasse::KEY_LEN;
/// The length of a block, and of a tag, in bytes.
pub const BLOCK_SIZE: usize = chasse::TAG_LEN;

/// A one-time key.
pub type Key = Array<u8, U32>;
/// One block of a message.
pub type Block = Array<u8, U16>;
/// An authentication tag.
pub type Tag = Array<u8, U16>;

/// The Poly1305 one-time authenticator.
#[derive(Clone, Debug)]
pub struct Poly1305(chasse::Poly1305);

impl Poly1305 {
    /// Appends `data` and returns the tag as RFC 8439 defines it, where
    /// [`UniversalHash::update_padded`] would fill the last block with zeros.
    #[must_use]
    pub fn compute_unpadded(mut self, data: &[u8]) -> Tag {
        self.0.update(data);
        self.finalize()
    }
}

impl KeySizeUser for Poly1305 {
    type KeySize = U32;
}

impl BlockSizeUser for Poly1305 {
    type BlockSize = U16;
}

impl KeyInit for Poly1305 {
    #[inline]
    fn new(key: &Key) -> Self {
        Self(chasse::Poly1305::new(&key.0))
    }
}

impl UniversalHash for Poly1305 {
    fn update_with_backend(&mut self, closure: impl UhfClosure<BlockSize = U16>) {
        closure.call(&mut BlockSink(&mut self.0));
    }

    // The provided method would cut the message up before the kernel sees it.
    #[inline]
    fn update(&mut self, blocks: &[Block]) {
        self.0.update(Array::slice_as_flattened(blocks));
    }

    #[inline]
    fn finalize(self) -> Tag {
        self.0.finish().into()
    }
}

impl ZeroizeOnDrop for Poly1305 {}

struct BlockSink<'a>(&'a mut chasse::Poly1305);

impl BlockSizeUser for BlockSink<'_> {
    type BlockSize = U16;
}

impl ParBlocksSizeUser for BlockSink<'_> {
    type ParBlocksSize = U64;
}

impl UhfBackend for BlockSink<'_> {
    fn proc_block(&mut self, block: &Block) {
        self.0.update(block);
    }

    fn proc_par_blocks(&mut self, blocks: &ParBlocks<Self>) {
        self.0.update(Array::slice_as_flattened(blocks));
    }
}
