//! The payload: chunks of 64 KiB, each sealed under its number and a flag that marks the last.

use chasse::{ChaCha20Poly1305, TAG_LEN};

use super::Origin;
use super::header::Header;
use super::pipeline::Transform;
use crate::error::{Error, Result};

pub const CHUNK_LEN: usize = 1 << 16;
pub const SEALED_CHUNK_LEN: usize = CHUNK_LEN + TAG_LEN;

fn nonce(index: u64, is_last: bool) -> [u8; 12] {
    let mut nonce = [0; 12];
    nonce[3..11].copy_from_slice(&index.to_be_bytes());
    nonce[11] = is_last.into();
    nonce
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
    origin: Origin,
    payload_offset: u64,
}

impl Open {
    pub fn new(cipher: ChaCha20Poly1305, header: &Header) -> Self {
        Self {
            cipher,
            origin: header.origin.clone(),
            payload_offset: header.payload_offset(),
        }
    }

    fn explain(&self, index: u64, offset: u64, chunk: &[u8]) -> Error {
        // Ciphertext looks random, so each of these has a chance below one in a million.
        let replaced = chunk
            .windows(3)
            .filter(|&bytes| bytes == "\u{fffd}".as_bytes());
        if index == 0 && replaced.count() >= 4 {
            return self.origin.mangled("its bytes were re-encoded as UTF-8");
        } else if index == 0 && chunk.len() >= 4096 && !chunk.contains(&0) {
            return self
                .origin
                .mangled("its zero bytes were dropped, as $(...) does");
        }
        let state = if chunk.len() < SEALED_CHUNK_LEN {
            "damaged or cut short"
        } else {
            "damaged"
        };
        let intact = index * CHUNK_LEN as u64;
        let hint = match intact {
            0 => "restore it from another copy".into(),
            _ => format!(
                "restore it from another copy, or try `decrypt --range ..{intact}` for what precedes the damage"
            ),
        };
        let place = self.origin.place(offset);
        self.origin.refuse(
            &format!("is {state} in the chunk at {place}: it fails authentication"),
            &hint,
        )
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
        let Some((text, tag)) = input.split_last_chunk() else {
            return (0, Err(self.origin.cut_short(end)));
        };
        let mut opens = |is_last| {
            let output = &mut output[..text.len()];
            self.cipher
                .open_into(&nonce(index, is_last), &[], text, output, tag)
                .is_ok()
        };
        if opens(is_last) {
            if text.is_empty() && index > 0 {
                return (
                    0,
                    Err(self.origin.damaged(offset, "the last chunk is empty")),
                );
            }
            (text.len(), Ok(()))
        } else if text.len() == CHUNK_LEN && opens(!is_last) {
            // The chunk is authentic; it is the file that ends in the wrong place.
            let error = if is_last {
                self.origin.cut_short(end)
            } else {
                self.origin.damaged(end, "data follows the last chunk")
            };
            (text.len(), Err(error))
        } else {
            (0, Err(self.explain(index, offset, input)))
        }
    }
}
