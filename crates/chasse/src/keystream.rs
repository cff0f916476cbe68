//! Nonce layouts, and a position in one keystream. Callers enforce the stream's end.

use crate::backend::Text;
use crate::kernel::{BLOCK_LEN, CONSTANTS, Input, Rounds, bytes};
use crate::secret::Secret;
use crate::{Backend, KEY_LEN};

pub(crate) const fn assert_nonce_len(len: usize) {
    assert!(matches!(len, 8 | 12 | 24), "a nonce has 8, 12 or 24 bytes");
}

/// Block 0 for a key and nonce. The nonce is right-aligned in the last row, and the counter has
/// the rest. A 24-byte nonce first gives 16 bytes to HChaCha, whose result is kept in `subkey`.
#[inline(always)]
pub(crate) fn first_block<'a, const NONCE_LEN: usize>(
    backend: Backend,
    rounds: Rounds,
    key: &'a [u8; KEY_LEN],
    nonce: &[u8; NONCE_LEN],
    subkey: &'a mut Option<Secret<KEY_LEN>>,
) -> Input<'a> {
    let (key, nonce) = match nonce.split_first_chunk() {
        Some((prefix, rest)) => (
            &**subkey.insert(hchacha(backend, rounds, key, prefix)),
            rest,
        ),
        None => (key, &nonce[..]),
    };
    Input {
        key,
        row: bytes::load_partial(nonce) << (8 * (16 - nonce.len())),
    }
}

/// HChaCha is a block's first and last rows without the final addition, so this subtracts it.
#[inline]
pub(crate) fn hchacha(
    backend: Backend,
    rounds: Rounds,
    key: &[u8; KEY_LEN],
    input: &[u8; 16],
) -> Secret<KEY_LEN> {
    let mut block = Secret::ZERO;
    backend.block(
        Input {
            key,
            row: u128::from_le_bytes(*input),
        },
        rounds,
        &mut block,
    );
    let sums = block.as_chunks().0;
    let mut subkey = Secret::ZERO;
    let words = subkey.as_chunks_mut().0;
    let subtract = |a, b| {
        u32::from_le_bytes(a)
            .wrapping_sub(u32::from_le_bytes(b))
            .to_le_bytes()
    };
    for i in 0..4 {
        words[i] = subtract(sums[i], CONSTANTS.as_chunks().0[i]);
        words[4 + i] = subtract(sums[12 + i], input.as_chunks().0[i]);
    }
    subkey
}

#[derive(Clone)]
pub(crate) struct Keystream {
    backend: Backend,
    rounds: Rounds,
    key: Secret<KEY_LEN>,
    first_row: u128,
    /// In bytes. `position + spare` is always a multiple of a block.
    position: u128,
    /// The latest block, whose last `spare` bytes are still unused.
    block: Secret<BLOCK_LEN>,
    spare: usize,
}

impl Keystream {
    #[inline]
    pub fn new(backend: Backend, rounds: Rounds, first_block: Input<'_>) -> Self {
        Self {
            backend,
            rounds,
            key: Secret(*first_block.key),
            first_row: first_block.row,
            position: 0,
            block: Secret::ZERO,
            spare: 0,
        }
    }

    pub fn backend(&self) -> Backend {
        self.backend
    }

    pub fn position(&self) -> u128 {
        self.position
    }

    /// How many bytes can be had without computing a block.
    pub fn spare(&self) -> usize {
        self.spare
    }

    #[inline]
    pub fn seek(&mut self, position: u128) {
        let into_block = (position % BLOCK_LEN as u128) as usize;
        self.position = position - into_block as u128;
        self.spare = 0;
        if into_block > 0 {
            let (backend, rounds) = (self.backend, self.rounds);
            let (input, block) = self.take(into_block);
            backend.block(input, rounds, block);
        }
    }

    #[inline]
    pub fn first_block(&self) -> Input<'_> {
        Input {
            key: &self.key,
            row: self.first_row,
        }
    }

    /// Moves to the start of block 1, whose bytes the caller already has.
    #[inline]
    pub fn start_at_second(&mut self, block: &[u8; BLOCK_LEN]) {
        *self.block = *block;
        self.position = BLOCK_LEN as u128;
        self.spare = BLOCK_LEN;
    }

    #[inline]
    pub fn apply(&mut self, text: Text<'_>) {
        let mut rest = if self.spare > 0 {
            self.apply_spare(text)
        } else {
            text
        };
        let (backend, rounds) = (self.backend, self.rounds);
        while !rest.is_empty() {
            let len = self.span(rest.len());
            let span;
            (span, rest) = rest.split_at(len);
            let (input, block) = self.take(len);
            backend.xor_keystream(input, rounds, span, block);
        }
    }

    /// Returns the text that the spare bytes didn't reach.
    fn apply_spare<'a>(&mut self, text: Text<'a>) -> Text<'a> {
        let len = self.spare.min(text.len());
        let (head, rest) = text.split_at(len);
        bytes::xor(head, &self.block[BLOCK_LEN - self.spare..]);
        self.spare -= len;
        self.position += len as u128;
        rest
    }

    /// How much of the next `len` bytes one kernel call may take. Kernels count in 32 bits, so a
    /// 64-bit counter's carry has to fall between two calls.
    #[inline]
    pub fn span(&self, len: usize) -> usize {
        const PERIOD: u64 = (BLOCK_LEN as u64) << 32;
        (PERIOD - self.position as u64 % PERIOD).min(len as u64) as usize
    }

    /// Moves on by `len` bytes from a block boundary, for a kernel to fill in. Returns their first
    /// block's input, and where to leave the last block if it is only partly used.
    #[inline]
    pub fn take(&mut self, len: usize) -> (Input<'_>, &mut [u8; BLOCK_LEN]) {
        debug_assert_eq!(self.spare, 0);
        let row = self.first_row | (self.position / BLOCK_LEN as u128);
        self.position += len as u128;
        self.spare = len.wrapping_neg() % BLOCK_LEN;
        (
            Input {
                key: &self.key,
                row,
            },
            &mut self.block,
        )
    }
}
