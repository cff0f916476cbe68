//! The payload: chunks of 64 KiB, each sealed under its number and a flag that marks the last.

use chasse::{ChaCha20Poly1305, TAG_LEN};

use super::header::Header;
use super::origin::Origin;
use super::pipeline::Transform;
use super::stanza::FileKey;
use crate::error::{Fault, Result};

pub const CHUNK_LEN: usize = 1 << 16;
pub const SEALED_CHUNK_LEN: usize = CHUNK_LEN + TAG_LEN;

fn nonce(index: u64, is_last: bool) -> [u8; 12] {
    let mut nonce = [0; 12];
    nonce[3..11].copy_from_slice(&index.to_be_bytes());
    nonce[11] = is_last.into();
    nonce
}

/// The length of the plaintext in `len` bytes of chunks, if any plaintext seals to that length.
pub fn text_len(len: u64) -> Option<u64> {
    let chunks = len.div_ceil(SEALED_CHUNK_LEN as u64).max(1);
    let text_len = len.checked_sub(chunks * TAG_LEN as u64)?;
    (text_len.div_ceil(CHUNK_LEN as u64).max(1) == chunks).then_some(text_len)
}

pub struct Seal(pub ChaCha20Poly1305);

impl Transform for Seal {
    const INPUT_LEN: usize = CHUNK_LEN;
    const OUTPUT_LEN: usize = SEALED_CHUNK_LEN;

    fn apply(
        &self,
        index: u64,
        is_last: bool,
        input: &[u8],
        output: &mut [u8],
    ) -> (usize, Result<()>) {
        let (text, rest) = output.split_at_mut(input.len());
        let tag = self.0.seal_into(&nonce(index, is_last), &[], input, text);
        rest[..TAG_LEN].copy_from_slice(&tag.expect("a chunk is within the cipher's limits"));
        (input.len() + TAG_LEN, Ok(()))
    }
}

pub struct Open {
    cipher: ChaCha20Poly1305,
    pub origin: Origin,
    pub payload_offset: u64,
}

impl Open {
    pub fn new(header: &Header, file_key: &FileKey) -> Result<Self> {
        Ok(Self {
            cipher: header.cipher(file_key)?,
            origin: header.origin,
            payload_offset: header.payload_offset(),
        })
    }
}

impl Transform for Open {
    const INPUT_LEN: usize = SEALED_CHUNK_LEN;
    const OUTPUT_LEN: usize = CHUNK_LEN;

    fn apply(
        &self,
        index: u64,
        is_last: bool,
        input: &[u8],
        output: &mut [u8],
    ) -> (usize, Result<()>) {
        let offset = self.payload_offset + index * SEALED_CHUNK_LEN as u64;
        let end = offset + input.len() as u64;
        let fail = |at, fault| Err(self.origin.error(at, fault));
        let Some((text, tag)) = input.split_last_chunk() else {
            return (0, fail(end, Fault::CutShort));
        };
        let mut opens = |is_last| {
            let output = &mut output[..text.len()];
            self.cipher
                .open_into(&nonce(index, is_last), &[], text, output, tag)
                .is_ok()
        };
        if opens(is_last) {
            if text.is_empty() && index > 0 {
                return (0, fail(offset, Fault::Malformed("the last chunk is empty")));
            }
            (text.len(), Ok(()))
        } else if text.len() == CHUNK_LEN && opens(!is_last) {
            // The chunk is authentic; it is the file that ends in the wrong place.
            let fault = match is_last {
                true => Fault::CutShort,
                false => Fault::Malformed("data follows the last chunk"),
            };
            (text.len(), fail(end, fault))
        } else {
            (0, fail(offset, explain(index, input)))
        }
    }
}

fn explain(index: u64, chunk: &[u8]) -> Fault {
    // Ciphertext looks random, so each of these has a chance below one in a million.
    let replaced = chunk
        .windows(3)
        .filter(|&bytes| bytes == "\u{fffd}".as_bytes());
    if index == 0 && replaced.count() >= 4 {
        Fault::Mangled("its bytes were re-encoded as UTF-8")
    } else if index == 0 && chunk.len() >= 4096 && !chunk.contains(&0) {
        Fault::Mangled("its zero bytes were dropped, as $(...) does")
    } else {
        Fault::Chunk {
            preceding: index * CHUNK_LEN as u64,
            is_short: chunk.len() < SEALED_CHUNK_LEN,
        }
    }
}
