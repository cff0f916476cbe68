//! Memory that may hold plaintext.

use std::io;
use std::ops::{Deref, DerefMut};

/// Bytes that never move, and are wiped on drop. `Zeroizing` would wipe them one at a time, which
/// takes longer than encrypting a small file.
#[derive(Default)]
pub struct Buffer(Vec<u8>);

impl Buffer {
    pub fn new(len: usize) -> io::Result<Self> {
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(len)?;
        bytes.resize(len, 0);
        Ok(Self(bytes))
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
        &self.0
    }
}

impl DerefMut for Buffer {
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.0
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        self.0.fill(0);
        zeroize::optimization_barrier(&self.0[..]);
    }
}
