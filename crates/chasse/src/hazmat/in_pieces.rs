//! The state of an AEAD message that is sealed or opened piece by piece.

use core::fmt;

use super::poly1305::Poly1305;
use crate::dispatch::{Backend, KeptLanes, Vectors};
use crate::leaf::block::{BLOCK_LEN, Input, KEY_LEN, Rounds, WINDOW_LEN, mac_key};
use crate::leaf::bytes;
use crate::leaf::error::Error;
use crate::leaf::job::{Job, blocks_for};
use crate::leaf::mac::{MAC_BLOCK_LEN, Mac};
use crate::leaf::secret::{Secret, wipe};
use crate::leaf::text::Text;

/// The most text in an RFC 8439 message: block 0 keys the MAC, and the counter has 32 bits.
pub(crate) const MAX_TEXT_LEN: u64 = u32::MAX as u64 * BLOCK_LEN as u64;

/// Associated data up to this length, which covers TLS's and QUIC's headers, waits for the text.
const EARLY_AAD_LEN: usize = 64;

/// From this length on, going straight to the text repays the MAC steps that it can't hide.
const LONG_PIECE: usize = 3072;

/// The same on a back end whose long pieces take no steps.
const LONG_PIECE_UNWOVEN: usize = WINDOW_LEN;

/// A message in progress, in either direction. A piece of text takes one of four ways:
///
/// - Most messages have a short header and one piece, as in TLS. So nothing is computed until the
///   first piece, which goes to the kernel for whole messages.
/// - Later pieces draw on a *window* that holds a pass of keystream, and leave their ciphertext in
///   its place. The pass that refills the window hashes that ciphertext.
/// - A long piece goes straight to the kernel, which leaves the rest of its last block in the window.
/// - With IFMA, pieces of a round length need no keystream from one another. The window holds the
///   MAC's lanes instead, until a piece of another kind comes, or the end.
///
/// ```text
/// window:  | done with | ciphertext, not yet hashed | keystream |
///          0         hashed                       used        filled
/// ```
#[derive(Clone)]
pub(crate) struct InPieces {
    backend: Backend,
    key: Secret<KEY_LEN>,
    first_row: u128,
    /// The 2013 construction doesn't pad what it authenticates, and has a 64-bit counter.
    is_legacy: bool,
    /// Until it is, the associated data is all in `early_aad`.
    is_keyed: bool,
    early_aad: [u8; EARLY_AAD_LEN],
    poly: Poly1305,
    /// All zeros while `filled` is 0.
    window: [u8; WINDOW_LEN],
    hashed: usize,
    used: usize,
    filled: usize,
    /// If set, the MAC's sum is in the window and not in `poly`. Then the three marks are at its end.
    kept_lanes: Option<KeptLanes>,
    aad_len: u64,
    text_len: u64,
    max_text_len: u64,
}

impl InPieces {
    /// `input` is the message's block 0.
    #[inline(always)] // so that it is built where it will stay
    pub fn new(backend: Backend, input: Input<'_>, is_legacy: bool) -> Self {
        Self {
            backend,
            key: Secret(*input.key),
            first_row: input.row,
            is_legacy,
            is_keyed: false,
            early_aad: [0; EARLY_AAD_LEN],
            poly: Poly1305::with_backend(&[0; KEY_LEN], backend),
            window: [0; WINDOW_LEN],
            hashed: 0,
            used: 0,
            filled: 0,
            kept_lanes: None,
            aad_len: 0,
            text_len: 0,
            max_text_len: if is_legacy { u64::MAX } else { MAX_TEXT_LEN },
        }
    }

    #[inline]
    pub fn update_aad(&mut self, aad: &[u8]) -> Result<(), Error> {
        if self.text_len > 0 {
            return Err(Error::AadAfterText);
        }
        let total = self
            .aad_len
            .checked_add(aad.len() as u64)
            .ok_or(Error::TooLong)?;
        if total <= EARLY_AAD_LEN as u64 {
            self.early_aad[self.aad_len as usize..total as usize].copy_from_slice(aad);
        } else {
            self.key_mac(BLOCK_LEN);
            self.poly.update(aad);
        }
        self.aad_len = total;
        Ok(())
    }

    /// Encrypts the next piece, or decrypts it if this `opens`.
    #[inline]
    pub fn crypt(&mut self, opens: bool, mut text: Text<'_>) -> Result<(), Error> {
        if text.len() as u64 > self.max_text_len - self.text_len {
            return Err(Error::TooLong);
        }
        if self.text_len > 0 && text.len() <= self.filled - self.used {
            self.exchange(opens, text);
        } else if text.is_empty() {
        } else if !self.is_keyed && !self.is_legacy {
            self.first_piece(opens, text);
        } else if let Some(lanes) = self.lanes_for(text.len()) {
            self.round_piece(lanes, opens, &mut text);
        } else {
            self.later_piece(opens, text);
        }
        Ok(())
    }

    /// Takes all the ciphertext without decrypting it, so that the tag can be checked first.
    pub fn authenticate(&mut self, ciphertext: &[u8]) {
        if !ciphertext.is_empty() {
            self.end_aad(0);
            self.poly.update(ciphertext);
            self.text_len = ciphertext.len() as u64;
        }
    }

    /// Has `kernel` encrypt or decrypt and hash the first `len` bytes of an RFC 8439 message's
    /// text, given their first block. `len` is a positive number of whole blocks.
    #[cfg(feature = "rayon")]
    pub fn delegate(&mut self, len: usize, kernel: impl FnOnce(Input<'_>, &mut Mac)) {
        self.end_aad(0);
        kernel(block_at(&self.key, self.first_row, 0), self.poly.mac_mut());
        (self.hashed, self.used, self.text_len) = (self.filled, self.filled, len as u64);
    }

    /// Ends the message.
    pub fn tag(&mut self) -> u128 {
        if self.text_len == 0 {
            self.end_aad(0);
        }
        self.end_kept_lanes();
        self.hash_window();
        if self.is_legacy {
            self.poly.update(&self.text_len.to_le_bytes());
            return self.poly.tag();
        }
        let (mac, unhashed) = self.poly.mac_and_unhashed();
        self.backend
            .tag(mac, unhashed, [self.aad_len, self.text_len])
    }

    fn first_piece(&mut self, opens: bool, mut text: Text<'_>) {
        let tail = text.len() - text.len() % MAC_BLOCK_LEN;
        // Decrypting in place overwrites the unfinished MAC block, so it is copied first.
        if opens {
            self.poly.buffer(&text.input()[tail..]);
        }
        let job = &mut Job {
            input: Input {
                key: &self.key,
                row: self.first_row,
            },
            aad: &self.early_aad[..self.aad_len as usize],
            text: text.reborrow(),
        };
        self.backend.first_piece(opens, job, self.poly.mac_mut());
        if !opens {
            self.poly.buffer(&text.output()[tail..]);
        }
        (self.is_keyed, self.text_len) = (true, text.len() as u64);
    }

    /// The operations for `round_piece`, if the next `len` bytes suit it.
    #[inline]
    fn lanes_for(&self, len: usize) -> Option<KeptLanes> {
        self.backend.kept_lanes(len).filter(|_| {
            let follows_whole_blocks = self.text_len > 0
                && self.text_len.is_multiple_of(BLOCK_LEN as u64)
                && self.poly.missing() == 0;
            let is_window_idle = self.hashed == self.filled;
            follows_whole_blocks && is_window_idle && self.before_wrap(self.text_len, len) == len
        })
    }

    /// Copying `text` would wait for the caller's stores to it, and so for all of the last piece's.
    #[inline]
    fn round_piece(&mut self, lanes: KeptLanes, opens: bool, text: &mut Text<'_>) {
        let starts = self.kept_lanes.replace(lanes).is_none();
        (self.hashed, self.used, self.filled) = (WINDOW_LEN, WINDOW_LEN, WINDOW_LEN);
        let (mac, window) = (self.poly.mac_mut(), &mut self.window);
        if opens {
            lanes.absorb(starts, mac, window, text.input().as_chunks().0);
        }
        let first = block_at(&self.key, self.first_row, self.text_len);
        let last_block = &mut Secret([0; BLOCK_LEN]);
        (self.backend).xor_keystream(&first, Rounds::TWENTY, text, last_block);
        if !opens {
            lanes.absorb(starts, mac, window, text.output().as_chunks().0);
        }
        self.text_len += text.len() as u64;
    }

    #[inline]
    fn end_kept_lanes(&mut self) {
        if let Some(lanes) = self.kept_lanes.take() {
            lanes.end(self.poly.mac_mut(), &mut self.window);
        }
    }

    fn later_piece(&mut self, opens: bool, mut text: Text<'_>) {
        self.end_kept_lanes();
        let long = if self.text_len == 0 {
            self.end_aad(text.len());
            // Most messages have no second piece, so a refill would be wasted.
            1
        } else if self.backend.vectors().is_some_and(Vectors::weaves) {
            LONG_PIECE
        } else {
            LONG_PIECE_UNWOVEN
        };
        while !text.is_empty() {
            let spare = (self.filled - self.used).min(text.len());
            let position = self.text_len + spare as u64;
            let direct = self.before_wrap(position, text.len() - spare);
            // The spare bytes have to finish the cipher's block, and the MAC's.
            let can_go_on = position.is_multiple_of(BLOCK_LEN as u64)
                && (spare >= MAC_BLOCK_LEN || !self.is_legacy);
            let piece;
            if direct >= long && can_go_on {
                (piece, text) = text.split_at(spare + direct);
                self.long_piece(opens, piece);
            } else if spare > 0 {
                (piece, text) = text.split_at(spare);
                self.exchange(opens, piece);
            } else {
                self.refill();
            }
        }
    }

    /// XORs `text` with keystream from the window, and leaves its ciphertext there.
    #[inline]
    fn exchange(&mut self, opens: bool, text: Text<'_>) {
        let len = text.len();
        bytes::exchange(opens, text, &mut self.window[self.used..]);
        self.used += len;
        self.text_len += len as u64;
    }

    /// Takes all the window's keystream for the head of `text`, and has the kernel do the rest.
    ///
    /// ```text
    /// text:  | finishes the MAC's block | whole MAC blocks …                 | tail |
    ///        | keystream from the window       | from the kernel                    |
    ///        0                         hashed  head
    /// ```
    ///
    /// The MAC's blocks and the cipher's are out of step only in the 2013 construction.
    fn long_piece(&mut self, opens: bool, mut text: Text<'_>) {
        self.hash_window();
        let (head, len) = (self.filled - self.used, text.len());
        let hashed = self.poly.missing();
        let tail = len - (len - hashed) % MAC_BLOCK_LEN;
        let first = block_at(&self.key, self.first_row, self.text_len + head as u64);
        let (keystream, mut last_block) = (&self.window[self.used..], Secret::ZERO);
        if opens {
            self.poly.update(&text.input()[..hashed]);
            self.poly.buffer(&text.input()[tail..]);
        } else {
            bytes::xor(text.slice(0..head), keystream);
            self.poly.update(&text.output()[..hashed]);
        }
        self.backend.crypt(
            opens,
            &first,
            self.poly.mac_mut(),
            &mut text,
            head,
            hashed,
            &mut last_block,
        );
        if opens {
            bytes::xor(text.slice(0..head), keystream);
        } else {
            self.poly.buffer(&text.output()[tail..]);
        }
        self.text_len += len as u64;
        self.window[..BLOCK_LEN].copy_from_slice(&*last_block);
        let used = (len - head - 1) % BLOCK_LEN + 1;
        (self.hashed, self.used, self.filled) = (used, used, BLOCK_LEN);
    }

    /// Computes keystream from the block that holds the next byte of text, and hashes the window.
    fn refill(&mut self) {
        let blocks = self.poly.take_ends(&self.window[self.hashed..self.used]);
        let blocks = self.hashed + blocks.start..self.hashed + blocks.end;
        let first = block_at(&self.key, self.first_row, self.text_len);
        let len = self
            .backend
            .refill(&first, self.poly.mac_mut(), &mut self.window, blocks);
        let into_block = (self.text_len % BLOCK_LEN as u64) as usize;
        self.filled = self.before_wrap(self.text_len - into_block as u64, len);
        (self.hashed, self.used) = (into_block, into_block);
    }

    fn hash_window(&mut self) {
        if self.hashed < self.used {
            self.poly.update(&self.window[self.hashed..self.used]);
            self.hashed = self.used;
        }
    }

    /// How many of the `len` bytes of text from `position` one kernel call may take.
    fn before_wrap(&self, position: u64, len: usize) -> usize {
        super::keystream::before_wrap(position.wrapping_add(BLOCK_LEN as u64), len)
    }

    /// Keys the MAC, if that is still to do. The same pass starts the window for `coming` bytes of
    /// text.
    fn key_mac(&mut self, coming: usize) {
        if self.is_keyed {
            return;
        }
        let len = BLOCK_LEN * blocks_for(coming.min(WINDOW_LEN - BLOCK_LEN));
        let input = Input {
            key: &self.key,
            row: self.first_row,
        };
        let keystream = &mut Text::in_place(&mut self.window[..len]);
        self.backend.xor_keystream(
            &input,
            Rounds::TWENTY,
            keystream,
            &mut Secret([0; BLOCK_LEN]),
        );
        *self.poly.mac_mut() = Mac::new(mac_key(&self.window));
        self.poly.update(&self.early_aad[..self.aad_len as usize]);
        (self.is_keyed, self.hashed, self.used, self.filled) = (true, BLOCK_LEN, BLOCK_LEN, len);
    }

    fn end_aad(&mut self, coming: usize) {
        self.key_mac(coming);
        if self.is_legacy {
            self.poly.update(&self.aad_len.to_le_bytes());
        } else {
            self.poly.pad();
        }
    }
}

/// The block whose keystream covers byte `position` of the text.
fn block_at(key: &[u8; KEY_LEN], first_row: u128, position: u64) -> Input<'_> {
    Input {
        key,
        row: first_row | u128::from(1 + position / BLOCK_LEN as u64),
    }
}

impl Drop for InPieces {
    #[inline]
    fn drop(&mut self) {
        if self.filled > 0 {
            wipe(&mut self.window, [0; WINDOW_LEN]);
        }
    }
}

impl fmt::Debug for InPieces {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("InPieces")
            .field("aad_len", &self.aad_len)
            .field("text_len", &self.text_len)
            .field("backend", &self.backend)
            .finish_non_exhaustive()
    }
}

/// No test can afford the real limit, so this lowers it.
#[test]
fn pieces_may_reach_the_limit_but_not_pass_it() {
    let mut message = InPieces::new(Backend::detect(), Input::BLANK, false);
    message.max_text_len = 100;
    let mut add = |len: usize| message.crypt(false, Text::in_place(&mut [0; 101][..len]));
    assert_eq!(add(101), Err(Error::TooLong));
    assert_eq!(add(60), Ok(()));
    assert_eq!(add(41), Err(Error::TooLong));
    assert_eq!(add(40), Ok(()));
    assert_eq!(add(1), Err(Error::TooLong));
}

/// Nor can a test afford to reach the 2013 construction's carry, 256 GiB in, so this jumps there.
#[test]
fn pieces_carry_a_64_bit_counter() {
    use super::keystream::Keystream;

    for backend in Backend::available() {
        for before in [1, 64, 100, 512, 3500, 5000] {
            let mut message = InPieces::new(backend, Input::BLANK, true);
            message.key_mac(0);
            message.text_len = MAX_TEXT_LEN - before;
            let mut opener = message.clone();
            let (mut text, mut expected) = ([0; 10_000], [0; 10_000]);
            message.crypt(false, Text::in_place(&mut text)).unwrap();

            let mut stream = Keystream::new(backend, Rounds::TWENTY, Input::BLANK);
            stream.seek((1 << 38) - u128::from(before));
            stream.apply(Text::in_place(&mut expected));
            assert!(
                text == expected,
                "{backend}, {before} bytes before the carry"
            );

            let (first, rest) = text.split_at_mut(100);
            for piece in [first, rest] {
                opener.crypt(true, Text::in_place(piece)).unwrap();
            }
            assert!(text == [0; 10_000] && opener.tag() == message.tag());
        }
    }
}

#[test]
fn a_round_piece_carries_it_too() {
    let seal = |backend| {
        let mut message = InPieces::new(backend, Input::BLANK, true);
        message.key_mac(0);
        message.text_len = MAX_TEXT_LEN - 1536;
        let mut text = [0; 3072];
        for piece in text.chunks_mut(1024) {
            message.crypt(false, Text::in_place(piece)).unwrap();
        }
        (text, message.tag())
    };
    assert!(seal(Backend::detect()) == seal(Backend::portable()));
}
