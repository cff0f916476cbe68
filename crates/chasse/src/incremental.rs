//! The three AEADs, for a message that arrives in pieces.

use core::fmt;

use crate::backend::Text;
use crate::kernel::mac::{MAC_BLOCK_LEN, lengths_block};
use crate::kernel::{BLOCK_LEN, Rounds, bytes, mac_key};
use crate::keystream::Keystream;
use crate::secret::{Secret, verify};
use crate::{Aead, Error, Poly1305, TAG_LEN};

/// Seals one message piece by piece: all the associated data first, then the text.
///
/// The pieces may have any size; the ciphertext and tag are those of a single call.
///
/// ```
/// use chasse::{ChaCha20Poly1305, hazmat::Sealer};
///
/// let cipher = ChaCha20Poly1305::new(&[7; 32]);
/// let mut text = *b"attack at dawn";
/// let mut sealer = Sealer::new(&cipher, &[0; 12]);
/// sealer.update_aad(b"header")?;
/// for piece in text.chunks_mut(5) {
///     sealer.update_in_place(piece)?;
/// }
/// cipher.open_in_place(&[0; 12], b"header", &mut text, &sealer.finish())?;
/// # Ok::<(), chasse::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Sealer(Message);

impl Sealer {
    /// Begins a message.
    #[inline]
    pub fn new<const NONCE_LEN: usize>(cipher: &Aead<NONCE_LEN>, nonce: &[u8; NONCE_LEN]) -> Self {
        Self(Message::new(cipher, nonce))
    }

    /// Adds associated data. Refused once there has been any text.
    pub fn update_aad(&mut self, aad: &[u8]) -> Result<(), Error> {
        self.0.update_aad(aad)
    }

    /// Encrypts the next piece.
    pub fn update_in_place(&mut self, buffer: &mut [u8]) -> Result<(), Error> {
        self.0.encrypt(Text::in_place(buffer))
    }

    /// Encrypts the next piece into `output`, which must be as long.
    pub fn update_into(&mut self, input: &[u8], output: &mut [u8]) -> Result<(), Error> {
        self.0.encrypt(Text::separate(input, output)?)
    }

    /// Ends the message and returns its tag.
    #[inline]
    #[must_use]
    pub fn finish(mut self) -> [u8; TAG_LEN] {
        self.0.tag().to_le_bytes()
    }
}

/// Opens one message piece by piece: all the associated data first, then the text.
///
/// **The plaintext is unverified, and may be an attacker's choice, until
/// [`finish`](Self::finish) succeeds.** Don't act on it before then, and discard it on failure.
#[derive(Clone, Debug)]
pub struct Opener(Message);

impl Opener {
    /// Begins a message.
    #[inline]
    pub fn new<const NONCE_LEN: usize>(cipher: &Aead<NONCE_LEN>, nonce: &[u8; NONCE_LEN]) -> Self {
        Self(Message::new(cipher, nonce))
    }

    /// Adds associated data. Refused once there has been any text.
    pub fn update_aad(&mut self, aad: &[u8]) -> Result<(), Error> {
        self.0.update_aad(aad)
    }

    /// Decrypts the next piece.
    pub fn update_in_place(&mut self, buffer: &mut [u8]) -> Result<(), Error> {
        self.0.decrypt(Text::in_place(buffer))
    }

    /// Decrypts the next piece into `output`, which must be as long.
    pub fn update_into(&mut self, input: &[u8], output: &mut [u8]) -> Result<(), Error> {
        self.0.decrypt(Text::separate(input, output)?)
    }

    /// Ends the message and checks its tag, in constant time.
    #[inline]
    pub fn finish(mut self, tag: &[u8; TAG_LEN]) -> Result<(), Error> {
        verify(self.0.tag(), u128::from_le_bytes(*tag))
    }

    /// Ends the message and checks the first 1 to 16 bytes of its tag, in constant time.
    ///
    /// Each byte left off makes forgery 256 times easier, so never let the sender choose the length.
    #[inline]
    pub fn finish_truncated(mut self, tag: &[u8]) -> Result<(), Error> {
        if !(1..=TAG_LEN).contains(&tag.len()) {
            return Err(Error::TagLength);
        }
        let kept = u128::MAX >> (8 * (TAG_LEN - tag.len()));
        verify(self.0.tag() & kept, bytes::load_partial(tag))
    }
}

/// A message in progress, in either direction.
#[derive(Clone)]
pub(crate) struct Message {
    keystream: Keystream,
    poly: Poly1305,
    aad_len: u64,
    text_len: u64,
    max_text_len: u64,
    is_legacy: bool,
}

impl Message {
    #[inline]
    pub fn new<const NONCE_LEN: usize>(cipher: &Aead<NONCE_LEN>, nonce: &[u8; NONCE_LEN]) -> Self {
        let backend = cipher.backend();
        let mut subkey = None;
        let input = cipher.input(backend, nonce, &mut subkey);
        // In vectors, block 1 comes free with the MAC's key.
        let mut blocks = Secret([0; 2 * BLOCK_LEN]);
        backend.xor_blocks(input, Text::in_place(&mut *blocks));
        let blocks = blocks.as_chunks().0;
        let mut message = Self {
            keystream: Keystream::new(backend, Rounds::TWENTY, input),
            poly: Poly1305::with_backend(mac_key(&blocks[0]), backend),
            aad_len: 0,
            text_len: 0,
            max_text_len: Aead::<NONCE_LEN>::MAX_TEXT_LEN,
            is_legacy: Aead::<NONCE_LEN>::IS_LEGACY,
        };
        message.keystream.start_at_second(&blocks[1]);
        message
    }

    pub fn update_aad(&mut self, aad: &[u8]) -> Result<(), Error> {
        if self.text_len > 0 {
            return Err(Error::AadAfterText);
        }
        self.aad_len = self
            .aad_len
            .checked_add(aad.len() as u64)
            .ok_or(Error::TooLong)?;
        self.poly.update(aad);
        Ok(())
    }

    pub fn encrypt(&mut self, mut text: Text<'_>) -> Result<(), Error> {
        self.count_text(text.len())?;
        while !text.is_empty() {
            let len = self.keystream.span(text.len());
            let span;
            (span, text) = text.split_at(len);
            self.encrypt_span(span);
        }
        Ok(())
    }

    pub fn decrypt(&mut self, mut text: Text<'_>) -> Result<(), Error> {
        self.count_text(text.len())?;
        while !text.is_empty() {
            let len = self.keystream.span(text.len());
            let span;
            (span, text) = text.split_at(len);
            self.decrypt_span(span);
        }
        Ok(())
    }

    /// Ends the message.
    pub fn tag(&mut self) -> u128 {
        if self.text_len == 0 {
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

    fn count_text(&mut self, len: usize) -> Result<(), Error> {
        if len as u64 > self.max_text_len - self.text_len {
            return Err(Error::TooLong);
        }
        if self.text_len == 0 && len > 0 {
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
        let tail = unhashed.as_chunks::<MAC_BLOCK_LEN>().1;
        let (tail, tail_len) = (bytes::load_partial(tail).to_le_bytes(), tail.len());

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

impl fmt::Debug for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Message")
            .field("aad_len", &self.aad_len)
            .field("text_len", &self.text_len)
            .field("backend", &self.keystream.backend())
            .finish_non_exhaustive()
    }
}
