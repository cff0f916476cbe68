//! Numbered messages under one key, one call at a time: the fastest way to seal and open packets.
//!
//! TLS, WireGuard and ESP number their messages, so the next nonce is known. These types
//! compute the next messages' keystream while they hash the current one, which fills vector lanes
//! that a short message would leave idle. The bytes are exactly those of [`ChaCha20Poly1305`].
//!
//! ```
//! use chasse::sequence::{Nonces, Receiver, Sender};
//!
//! let (key, nonces) = ([7; 32], Nonces::big_endian(&[1; 12]));
//! let (mut sender, mut receiver) = (Sender::new(&key, nonces), Receiver::new(&key, nonces));
//! for number in 0..3 {
//!     let mut buffer = *b"attack at dawn";
//!     let tag = sender.seal_in_place(number, b"header", &mut buffer)?;
//!     receiver.open_in_place(number, b"header", &mut buffer, &tag)?;
//!     assert_eq!(&buffer, b"attack at dawn");
//! }
//! assert_eq!(sender.seal_in_place(2, b"", &mut []), Err(chasse::Error::NumberReused));
//! # Ok::<(), chasse::Error>(())
//! ```
//!
//! Looking ahead pays while numbers are consecutive and lengths repeat, up to 2 KiB when sealing and
//! 768 bytes when opening, and for messages of up to 64 bytes among others. Any other message costs
//! about what a plain call does. With over ten thousand keys in turn, use plain calls on keys that are
//! stored side by side: with so much state, every call waits for memory.
//!
//! **Don't use it for QUIC or DTLS 1.3**, which hide their packet numbers: a call is faster when its
//! number is the expected one.
//!
//! Each value takes about 1.2 KiB and never allocates. The keystream that it keeps is as secret as
//! the key. A block is wiped when it is used, skipped or dropped, but moving the value leaves a
//! copy, as with any key: keep it in one place, such as a `Box`.

use core::fmt;

use crate::aead::{ChaCha20Poly1305, withdraw};
use crate::dispatch::{Backend, Vectors, prefetch};
use crate::hazmat::sequence_key::SequenceKey;
use crate::kernel::lookahead::policy::{LONGEST_TO_OPEN, LONGEST_TO_SEAL};
use crate::kernel::lookahead::state::Lookahead;
use crate::leaf::block::{Input, KEY_LEN};
use crate::leaf::error::Error;
use crate::leaf::job::{Forged, Job, blocks_for};
use crate::leaf::mac::TAG_LEN;
pub use crate::leaf::nonces::Nonces;
use crate::leaf::secret::wipe;
use crate::leaf::text::Text;

/// A sender's or a receiver's state.
#[repr(C, align(64))]
struct End {
    ahead: Lookahead,
    /// A sender's guard against repeating a nonce: the last number that it sealed, if `has_sealed`.
    last_sealed: u64,
    has_sealed: bool,
    nonces: Nonces,
    cipher: ChaCha20Poly1305,
    /// Zeros in place of padding. Padding picks up whatever was on the stack, such as a copy of the
    /// key, and safe code can't wipe it.
    filler: [u8; FIELDS_LEN.wrapping_neg() % 64],
}

const FIELDS_LEN: usize =
    size_of::<Lookahead>() + size_of::<u64>() + size_of::<(bool, Nonces, ChaCha20Poly1305)>();

impl End {
    #[inline]
    fn new(key: &[u8; KEY_LEN], nonces: Nonces, backend: Backend) -> Self {
        const { assert!(core::mem::offset_of!(Self, filler) == FIELDS_LEN) };
        Self {
            ahead: Lookahead::EMPTY,
            last_sealed: 0,
            has_sealed: false,
            nonces,
            cipher: ChaCha20Poly1305::with_backend(key, backend),
            filler: [0; _],
        }
    }

    /// If this message should use the queue, how many blocks come before its own.
    #[inline(always)]
    fn find(&self, number: u64, len: usize, longest: usize) -> Option<(Vectors, usize)> {
        let vectors = self.cipher.backend().vectors().filter(|_| len <= longest)?;
        Some((vectors, self.ahead.find(number, blocks_for(len))?))
    }

    fn replace_key(&mut self, key: &[u8; KEY_LEN], iv: &[u8; 12]) {
        self.ahead.queue.clear();
        self.cipher.replace_key(key);
        self.nonces.row[4..].copy_from_slice(iv);
    }

    fn debug(&self, name: &str, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct(name)
            .field("backend", &self.cipher.backend())
            .finish_non_exhaustive()
    }
}

impl Drop for End {
    fn drop(&mut self) {
        // Only the waiting blocks aren't zeros already.
        self.ahead.queue.clear();
        wipe(&mut self.nonces.row, [0; 16]);
    }
}

/// Seals messages whose numbers rise. It may skip numbers.
///
/// Every method refuses a number that is not above the last one sealed, with
/// [`Error::NumberReused`], so one sender never repeats a nonce. **Two senders with the same key
/// can, unless their IVs differ in the first four bytes, and so can the two copies that `fork`
/// makes.** A refused call changes nothing.
pub struct Sender {
    end: End,
}

impl Sender {
    /// A sender on the fastest back end that this CPU has.
    #[inline]
    pub fn new(key: &[u8; KEY_LEN], nonces: Nonces) -> Self {
        Self::with_backend(key, nonces, Backend::detect())
    }

    /// A sender on the given back end.
    #[inline]
    pub fn with_backend(key: &[u8; KEY_LEN], nonces: Nonces, backend: Backend) -> Self {
        Self {
            end: End::new(key, nonces, backend),
        }
    }

    /// Encrypts `buffer` and returns the tag.
    #[inline(always)]
    pub fn seal_in_place(
        &mut self,
        number: u64,
        aad: &[u8],
        buffer: &mut [u8],
    ) -> Result<[u8; TAG_LEN], Error> {
        self.seal_text(number, aad, Text::in_place(buffer))
    }

    /// Encrypts `input` into `output`, which must be as long, and returns the tag.
    #[inline(always)]
    pub fn seal_into(
        &mut self,
        number: u64,
        aad: &[u8],
        input: &[u8],
        output: &mut [u8],
    ) -> Result<[u8; TAG_LEN], Error> {
        self.seal_text(number, aad, Text::separate(input, output)?)
    }

    /// Either of the two above, as `text` has it.
    #[inline(always)]
    pub fn seal_text(
        &mut self,
        number: u64,
        aad: &[u8],
        text: Text<'_>,
    ) -> Result<[u8; TAG_LEN], Error> {
        prefetch(&self.end);
        let (end, len) = (&mut self.end, text.len());
        if end.has_sealed && number <= end.last_sealed {
            return Err(Error::NumberReused);
        }
        ChaCha20Poly1305::check_len(len)?;
        (end.last_sealed, end.has_sealed) = (number, true);

        let found = end.find(number, len, LONGEST_TO_SEAL);
        let End {
            ahead,
            cipher,
            nonces,
            ..
        } = end;
        let input = Input {
            key: cipher.key(),
            row: nonces.first_row(number),
        };
        let job = &mut Job { input, aad, text };
        let tag = if let Some((vectors, skipped)) = found {
            if skipped > 0 {
                ahead.queue.discard(skipped);
            }
            ahead.expected = number;
            vectors.seal_ahead(ahead, nonces, job)
        } else {
            ahead.move_past(number, blocks_for(len));
            cipher.backend().seal(job)
        };
        Ok(tag.to_le_bytes())
    }
}

/// Opens messages with any numbers, in any order, any number of times. **Replay protection is the
/// caller's.**
///
/// It changes what it expects only after a tag verifies, so forgeries don't slow the genuine
/// messages between them. A failed open leaves its buffers as [`ChaCha20Poly1305`]'s does.
pub struct Receiver {
    end: End,
}

impl Receiver {
    /// A receiver on the fastest back end that this CPU has.
    #[inline]
    pub fn new(key: &[u8; KEY_LEN], nonces: Nonces) -> Self {
        Self::with_backend(key, nonces, Backend::detect())
    }

    /// A receiver on the given back end.
    #[inline]
    pub fn with_backend(key: &[u8; KEY_LEN], nonces: Nonces, backend: Backend) -> Self {
        Self {
            end: End::new(key, nonces, backend),
        }
    }

    /// Checks `tag` and decrypts `buffer`. After a failure, `buffer` holds the ciphertext again.
    #[inline(always)]
    pub fn open_in_place(
        &mut self,
        number: u64,
        aad: &[u8],
        buffer: &mut [u8],
        tag: &[u8; TAG_LEN],
    ) -> Result<(), Error> {
        self.open_text(number, aad, Text::in_place(buffer), tag)
    }

    /// Checks `tag` and decrypts `input` into `output`, which must be as long.
    /// After a failed authentication, `output` holds zeros.
    #[inline(always)]
    pub fn open_into(
        &mut self,
        number: u64,
        aad: &[u8],
        input: &[u8],
        output: &mut [u8],
        tag: &[u8; TAG_LEN],
    ) -> Result<(), Error> {
        self.open_text(number, aad, Text::separate(input, output)?, tag)
    }

    /// Either of the two above, as `text` has it.
    #[inline(always)]
    pub fn open_text(
        &mut self,
        number: u64,
        aad: &[u8],
        text: Text<'_>,
        tag: &[u8; TAG_LEN],
    ) -> Result<(), Error> {
        prefetch(&self.end);
        let len = text.len();
        ChaCha20Poly1305::check_len(len)?;
        let found = self.end.find(number, len, LONGEST_TO_OPEN);
        let End {
            ahead,
            cipher,
            nonces,
            ..
        } = &mut self.end;
        let input = Input {
            key: cipher.key(),
            row: nonces.first_row(number),
        };
        let (backend, mut job) = (cipher.backend(), Job { input, aad, text });
        let verdict = if let Some((vectors, skipped)) = found {
            let is_genuine = vectors.open_ahead(ahead, nonces, number, skipped, &mut job, tag);
            is_genuine.then_some(()).ok_or(Forged(0..0))
        } else {
            let verdict = backend.open(&mut job, tag);
            verdict.map(|()| ahead.follow(number, blocks_for(len)))
        };
        verdict.map_err(|Forged(written)| withdraw(backend, job.input, 0, job.text, written))
    }
}

impl SequenceKey for Sender {
    type Cipher = ChaCha20Poly1305;

    #[inline]
    fn cipher_and_nonce(&self, number: u64) -> (&ChaCha20Poly1305, [u8; 12]) {
        (&self.end.cipher, self.end.nonces.nonce(number))
    }

    fn with_same_key(&self) -> Self {
        let End { cipher, nonces, .. } = &self.end;
        Self::with_backend(cipher.key(), *nonces, cipher.backend())
    }

    fn replace_key(&mut self, key: &[u8; KEY_LEN], iv: &[u8; 12]) {
        self.end.replace_key(key, iv);
    }
}

impl SequenceKey for Receiver {
    type Cipher = ChaCha20Poly1305;

    #[inline]
    fn cipher_and_nonce(&self, number: u64) -> (&ChaCha20Poly1305, [u8; 12]) {
        (&self.end.cipher, self.end.nonces.nonce(number))
    }

    fn with_same_key(&self) -> Self {
        let End { cipher, nonces, .. } = &self.end;
        Self::with_backend(cipher.key(), *nonces, cipher.backend())
    }

    fn replace_key(&mut self, key: &[u8; KEY_LEN], iv: &[u8; 12]) {
        self.end.replace_key(key, iv);
    }
}

impl fmt::Debug for Sender {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.end.debug("Sender", f)
    }
}

impl fmt::Debug for Receiver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.end.debug("Receiver", f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernel::lookahead::queue::CAPACITY;

    /// Every block of the queue, from the front.
    fn blocks(end: &mut End) -> [[u8; 64]; CAPACITY] {
        core::array::from_fn(|index| *end.ahead.queue.block(index))
    }

    fn assert_only_waiting_blocks_are_kept(end: &mut End) {
        let waiting = end.ahead.queue.len();
        for (index, block) in blocks(end).iter().enumerate() {
            assert_eq!(
                *block != [0; 64],
                index < waiting,
                "block {index} of {waiting}"
            );
        }
    }

    /// The bytes can't show whether the queue was used, wiped or left alone, so this looks inside.
    #[test]
    fn used_and_skipped_blocks_are_wiped_and_forgeries_change_nothing() {
        let nonces = Nonces::big_endian(&[1; 12]);
        let rng = &mut fastrand::Rng::with_seed(1);
        for backend in Backend::available().filter(|backend| backend.vectors().is_some()) {
            for usual in [0, 64, 100, 130, 300, 448, 576, 768] {
                let mut sender = Sender::with_backend(&[7; 32], nonces, backend);
                let mut receiver = Receiver::with_backend(&[7; 32], nonces, backend);
                let (mut number, mut queued) = (0, [0, 0]);
                for _ in 0..60 {
                    number += if rng.u8(..12) == 0 { 2 } else { 1 };
                    let text = &mut [0; 1500][..if rng.u8(..12) == 0 {
                        rng.usize(..1500)
                    } else {
                        usual
                    }];
                    let tag = sender.seal_in_place(number, b"", text).unwrap();

                    let state =
                        |end: &mut End| (end.ahead.expected, end.ahead.lengths, blocks(end));
                    let before = state(&mut receiver.end);
                    for (ahead, len) in [
                        (0, usual),
                        (1, usual),
                        (2, 700),
                        (0, 700),
                        (0, 1200),
                        (99, 9),
                    ] {
                        let forgery = &mut [0; 1500][..len];
                        receiver
                            .open_in_place(number + ahead, b"", forgery, &[0; 16])
                            .unwrap_err();
                        assert!(state(&mut receiver.end) == before, "{backend}, {usual}");
                    }
                    receiver.open_in_place(number, b"", text, &tag).unwrap();
                    for (end, queued) in [&mut sender.end, &mut receiver.end]
                        .into_iter()
                        .zip(&mut queued)
                    {
                        assert_only_waiting_blocks_are_kept(end);
                        *queued += usize::from(end.ahead.queue.len() > 0);
                    }
                }
                assert!(
                    queued[0].min(queued[1]) >= 15,
                    "{backend}, {usual}: {queued:?}"
                );
            }
        }
    }

    #[test]
    fn a_replaced_key_uses_nothing_that_was_queued() {
        let mut sender = Sender::new(&[7; 32], Nonces::big_endian(&[1; 12]));
        let mut other = Sender::new(&[8; 32], Nonces::big_endian(&[2; 12]));
        let seal = |sender: &mut Sender, number| sender.seal_in_place(number, b"", &mut [0; 64]);
        (0..5).for_each(|number| assert!(seal(&mut sender, number).is_ok()));
        sender.replace_key(&[8; 32], &[2; 12]);
        assert_eq!(seal(&mut sender, 4), Err(Error::NumberReused));
        for number in 5..20 {
            assert_eq!(seal(&mut sender, number), seal(&mut other, number));
        }
    }

    #[test]
    fn a_receiver_follows_a_new_run_and_not_a_straggler() {
        let nonces = Nonces::big_endian(&[1; 12]);
        let mut receiver = Receiver::new(&[7; 32], nonces);
        let mut expected_after = |number| {
            let text = &mut [0; 64];
            let tag = Sender::new(&[7; 32], nonces).seal_in_place(number, b"", text);
            receiver
                .open_in_place(number, b"", text, &tag.unwrap())
                .unwrap();
            receiver.end.ahead.expected
        };
        assert_eq!([0, 1, 2, 1000].map(&mut expected_after), [1, 2, 3, 1001]);
        assert_eq!(
            [500, 700, 1001].map(&mut expected_after),
            [1001, 1001, 1002]
        );
        assert_eq!([20, 21, 22].map(&mut expected_after), [1002, 22, 23]);
    }
}
