//! Memory that may hold plaintext.

use std::io;
use std::ops::{Deref, DerefMut};

/// A large allocation starts 16 bytes into a page. On Zen 3 the kernel copies a file's pages to
/// such an address several times slower than to the start of a cache line.
const ALIGNMENT: usize = 64;

/// Bytes that never move, and are wiped on drop. `Zeroizing` would wipe them one at a time, which
/// takes longer than encrypting a small file.
#[derive(Default)]
pub struct Buffer {
    bytes: Vec<u8>,
    start: usize,
}

impl Buffer {
    pub fn new(len: usize) -> io::Result<Self> {
        let mut bytes = Vec::<u8>::new();
        bytes.try_reserve_exact(len + ALIGNMENT)?;
        let start = bytes.as_ptr().addr().wrapping_neg() % ALIGNMENT;
        bytes.resize(start + len, 0);
        Ok(Self { bytes, start })
    }

    /// Makes it at least `len` bytes long, perhaps losing its contents.
    pub fn make_room(&mut self, len: usize) -> io::Result<()> {
        if self.len() < len {
            *self = Self::new(len)?;
        }
        Ok(())
    }
}

impl Deref for Buffer {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.bytes[self.start..]
    }
}

impl DerefMut for Buffer {
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.bytes[self.start..]
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        self.bytes.fill(0);
        zeroize::optimization_barrier(&self.bytes[..]);
    }
}
