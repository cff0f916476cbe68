//! The state of an AEAD message that is sealed or opened piece by piece.

use core::{fmt, mem};

use crate::backend::Text;
use crate::kernel::mac::{MAC_BLOCK_LEN, MacBlock, lengths_block};
use crate::kernel::{BLOCK_LEN, Rounds, bytes, mac_key};
use crate::keystream::Keystream;
use crate::secret::Secret;
use crate::{Aead, Error, KEY_LEN, Poly1305};

/// A message in progress, in either direction.
///
/// Most have a short header and one piece of text, as in TLS. So nothing is computed until the
/// first piece, which can then go to the kernel for whole messages.
#[derive(Clone)]
pub(crate) struct Message {
    keystream: Keystream,
    poly: Poly1305,
    aad_len: u64,
    text_len: u64,
    max_text_len: u64,
    is_legacy: bool,
    phase: Phase,
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    /// The MAC has no key, and holds less than a block of associated data.
    Unkeyed,
    /// The MAC is past the first piece, but the keystream hasn't moved.
    AfterFirstPiece,
    Streaming,
}

impl Message {
    #[inline]
    pub fn new<const NONCE_LEN: usize>(cipher: &Aead<NONCE_LEN>, nonce: &[u8; NONCE_LEN]) -> Self {
        let backend = cipher.backend();
        let mut subkey = None;
        let input = cipher.input(backend, nonce, &mut subkey);
        Self {
            keystream: Keystream::new(backend, Rounds::TWENTY, input),
            poly: Poly1305::with_backend(&[0; KEY_LEN], backend),
            aad_len: 0,
            text_len: 0,
            max_text_len: Aead::<NONCE_LEN>::MAX_TEXT_LEN,
            is_legacy: Aead::<NONCE_LEN>::IS_LEGACY,
            phase: Phase::Unkeyed,
        }
    }

    #[inline]
    pub fn update_aad(&mut self, aad: &[u8]) -> Result<(), Error> {
        if self.text_len > 0 {
            return Err(Error::AadAfterText);
        }
        self.aad_len = self
            .aad_len
            .checked_add(aad.len() as u64)
            .ok_or(Error::TooLong)?;
        if self.aad_len < MAC_BLOCK_LEN as u64 {
            self.poly.buffer(aad);
        } else {
            self.start_streaming();
            self.poly.update(aad);
        }
        Ok(())
    }

    #[inline]
    pub fn encrypt(&mut self, mut text: Text<'_>) -> Result<(), Error> {
        if !self.take_as_first_piece(text.len()) {
            return self.stream(text, Self::encrypt_span);
        }
        let (backend, input) = (self.keystream.backend(), self.keystream.first_block());
        self.poly.hand_over(|aad, mac| {
            backend.seal(input, aad, text.reborrow(), Some(mac));
        });
        self.poly
            .buffer(text.output().as_chunks::<MAC_BLOCK_LEN>().1);
        Ok(())
    }

    #[inline]
    pub fn decrypt(&mut self, text: Text<'_>) -> Result<(), Error> {
        if !self.take_as_first_piece(text.len()) {
            return self.stream(text, Self::decrypt_span);
        }
        let (tail, tail_len) = copy_tail(text.input());
        let (backend, input) = (self.keystream.backend(), self.keystream.first_block());
        self.poly.hand_over(|aad, mac| {
            backend.open(input, aad, text, Some(mac));
        });
        self.poly.buffer(&tail[..tail_len]);
        Ok(())
    }

    /// Ends the message.
    pub fn tag(&mut self) -> u128 {
        if self.text_len == 0 {
            self.start_streaming();
            self.end_aad();
        }
        if self.is_legacy {
            self.poly.update(&self.text_len.to_le_bytes());
        } else {
            self.poly.pad();
            self.poly
                .at_boundary()
                .absorb_block(&lengths_block(self.aad_len, self.text_len));
        }
        self.poly.tag()
    }

    /// Counts a piece, if it can go to the kernel for whole messages.
    #[inline]
    fn take_as_first_piece(&mut self, len: usize) -> bool {
        let suits = self.phase == Phase::Unkeyed
            && !self.is_legacy
            && (1..=self.max_text_len).contains(&(len as u64));
        if suits {
            (self.phase, self.text_len) = (Phase::AfterFirstPiece, len as u64);
        }
        suits
    }

    /// Computes whatever has been put off.
    fn start_streaming(&mut self) {
        match mem::replace(&mut self.phase, Phase::Streaming) {
            Phase::Unkeyed => {
                // In vectors, block 1 comes free with the MAC's key.
                let mut blocks = Secret([0; 2 * BLOCK_LEN]);
                let (backend, input) = (self.keystream.backend(), self.keystream.first_block());
                backend.xor_blocks(input, Text::in_place(&mut *blocks));
                let blocks = blocks.as_chunks().0;
                self.poly.set_key(mac_key(&blocks[0]));
                self.keystream.start_at_second(&blocks[1]);
            }
            Phase::AfterFirstPiece => self
                .keystream
                .seek(BLOCK_LEN as u128 + u128::from(self.text_len)),
            Phase::Streaming => {}
        }
    }

    fn stream(&mut self, mut text: Text<'_>, run: fn(&mut Self, Text<'_>)) -> Result<(), Error> {
        if text.is_empty() {
            return Ok(());
        }
        self.start_streaming();
        self.count_text(text.len())?;
        while !text.is_empty() {
            let len = self.keystream.span(text.len());
            let span;
            (span, text) = text.split_at(len);
            run(self, span);
        }
        Ok(())
    }

    fn count_text(&mut self, len: usize) -> Result<(), Error> {
        if len as u64 > self.max_text_len - self.text_len {
            return Err(Error::TooLong);
        }
        if self.text_len == 0 {
            self.end_aad();
        }
        self.text_len += len as u64;
        Ok(())
    }

    fn end_aad(&mut self) {
        if self.is_legacy {
            self.poly.update(&self.aad_len.to_le_bytes());
        } else {
            self.poly.pad();
        }
    }

    /// The kernel starts at a block boundary of the keystream and one of the MAC. In the 2013
    /// construction these don't coincide, and the MAC's is the earlier.
    fn encrypt_span(&mut self, mut text: Text<'_>) {
        let mut head = self.keystream.spare();
        if head < self.poly.missing() {
            head += BLOCK_LEN;
        }
        if text.len() <= head {
            self.keystream.apply(text.reborrow());
            return self.poly.update(text.output());
        }
        self.keystream.apply(text.slice(0..head));
        let unhashed = (head - self.poly.missing()) % MAC_BLOCK_LEN;
        let (hashed, mut rest) = text.split_at(head - unhashed);
        self.poly.update(hashed.output());

        let backend = self.keystream.backend();
        let (input, last_block) = self.keystream.take(rest.len() - unhashed);
        backend.encrypt(
            input,
            self.poly.at_boundary(),
            rest.reborrow(),
            unhashed,
            last_block,
        );
        self.poly
            .update(rest.output().as_chunks::<MAC_BLOCK_LEN>().1);
    }

    /// As when encrypting, except that the MAC has to read first, so its boundary is the later.
    fn decrypt_span(&mut self, text: Text<'_>) {
        let spare = self.keystream.spare().min(text.len());
        let (head, rest) = text.split_at(spare);
        self.poly.update(head.input());
        self.keystream.apply(head);

        let hashed = self.poly.missing();
        if rest.len() <= hashed {
            self.poly.update(rest.input());
            return self.keystream.apply(rest);
        }
        let (finishing, unhashed) = rest.input().split_at(hashed);
        self.poly.update(finishing);
        let (tail, tail_len) = copy_tail(unhashed);

        let (backend, len) = (self.keystream.backend(), rest.len());
        let (input, last_block) = self.keystream.take(len);
        backend.decrypt(
            input,
            self.poly.at_boundary(),
            rest,
            hashed,
            len,
            last_block,
        );
        self.poly.update(&tail[..tail_len]);
    }
}

/// The ciphertext's unfinished MAC block and its length, before decrypting overwrites it.
#[inline]
fn copy_tail(ciphertext: &[u8]) -> (MacBlock, usize) {
    let tail = ciphertext.as_chunks::<MAC_BLOCK_LEN>().1;
    (bytes::load_partial(tail).to_le_bytes(), tail.len())
}

impl fmt::Debug for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Message")
            .field("aad_len", &self.aad_len)
            .field("text_len", &self.text_len)
            .field("backend", &self.keystream.backend())
            .finish_non_exhaustive()
    }
}

/// No test can afford the real limit, so this lowers it.
#[test]
fn pieces_may_reach_the_limit_but_not_pass_it() {
    let mut message = Message::new(&Aead::new(&[1; KEY_LEN]), &[2; 12]);
    message.max_text_len = 100;
    let mut add = |len: usize| message.encrypt(Text::in_place(&mut [0; 101][..len]));
    assert_eq!(add(101), Err(Error::TooLong));
    assert_eq!(add(60), Ok(()));
    assert_eq!(add(41), Err(Error::TooLong));
    assert_eq!(add(40), Ok(()));
    assert_eq!(add(1), Err(Error::TooLong));
}
