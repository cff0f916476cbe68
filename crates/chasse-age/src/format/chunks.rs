//! Cuts a stream into chunks. One is known not to be the last only once a byte follows it.

use std::io::{self, Read};

use super::buffer::Buffer;

pub struct Chunks<R> {
    pub reader: R,
    /// The number of the next chunk, or `None` after the last.
    pub next: Option<u64>,
    /// Its first `carried_len` bytes are the start of the next chunk.
    carried: Buffer,
    carried_len: usize,
}

/// Consecutive chunks at the start of a buffer.
pub struct Batch {
    pub first: u64,
    pub len: usize,
    pub ends_input: bool,
}

impl<R: Read> Chunks<R> {
    pub fn new(reader: R) -> Self {
        Self {
            reader,
            next: Some(0),
            carried: Buffer::default(),
            carried_len: 0,
        }
    }

    /// For when `reader` has been moved to the start of chunk `next`.
    pub fn restart(&mut self, next: u64) {
        (self.next, self.carried_len) = (Some(next), 0);
    }

    /// Takes the whole chunks that have arrived, at least one, without waiting for `buffer` to
    /// fill. That has room for some chunks and one byte. After an error, nothing has been lost.
    pub fn take(&mut self, buffer: &mut [u8], chunk_len: usize) -> io::Result<Option<Batch>> {
        let Some(first) = self.next else {
            return Ok(None);
        };
        let mut filled = self.carried_len;
        buffer[..filled].copy_from_slice(&self.carried[..filled]);
        while filled <= chunk_len {
            match self.reader.read(&mut buffer[filled..]) {
                Ok(0) => {
                    self.next = None;
                    return Ok(Some(Batch {
                        first,
                        len: filled,
                        ends_input: true,
                    }));
                }
                Ok(count) => filled += count,
                Err(error) => return self.carry(&buffer[..filled], chunk_len).and(Err(error)),
            }
        }
        let count = (filled - 1) / chunk_len;
        let len = count * chunk_len;
        self.carry(&buffer[len..filled], chunk_len)?;
        self.next = Some(first + count as u64);
        Ok(Some(Batch {
            first,
            len,
            ends_input: false,
        }))
    }

    fn carry(&mut self, bytes: &[u8], chunk_len: usize) -> io::Result<()> {
        self.carried.make_room(chunk_len)?;
        self.carried[..bytes.len()].copy_from_slice(bytes);
        self.carried_len = bytes.len();
        Ok(())
    }
}
