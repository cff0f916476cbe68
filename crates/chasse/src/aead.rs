//! The three AEADs, for a message in one piece.

#[cfg(feature = "alloc")]
use alloc::{vec, vec::Vec};
use core::fmt;
use core::ops::Range;

use crate::dispatch::Backend;
use crate::hazmat::in_pieces::InPieces;
use crate::hazmat::incremental::{Opener, Sealer};
use crate::hazmat::keystream::{self, Keystream};
use crate::leaf::block::{BLOCK_LEN, Input, KEY_LEN, Rounds};
use crate::leaf::error::Error;
use crate::leaf::job::{Forged, Job};
use crate::leaf::mac::TAG_LEN;
use crate::leaf::secret::{Secret, verify};
use crate::leaf::text::Text;
use crate::scratch::{PACKET_SCRATCH, with_scratch};

/// ChaCha20-Poly1305 as in RFC 8439, with a 12-byte nonce.
///
/// The nonce is too short to draw at random for more than about 2³² messages under one key.
/// Use a counter, or [`XChaCha20Poly1305`].
pub type ChaCha20Poly1305 = Aead<12>;

/// XChaCha20-Poly1305 (draft-irtf-cfrg-xchacha-03), whose 24-byte nonce is safe to draw at random.
pub type XChaCha20Poly1305 = Aead<24>;

/// A key for one of the three AEADs, which the nonce's length tells apart.
///
/// Name it as [`ChaCha20Poly1305`], [`XChaCha20Poly1305`] or
/// [`legacy::ChaCha20Poly1305`](crate::legacy::ChaCha20Poly1305); no other length compiles.
/// It holds a copy of the key, wiped on drop, and can be shared between threads.
///
/// `aad` is associated data: authenticated, but neither encrypted nor included in the output.
/// Every method refuses text longer than [`MAX_TEXT_LEN`](Self::MAX_TEXT_LEN) with
/// [`Error::TooLong`], before it writes anything.
///
/// ```
/// use chasse::ChaCha20Poly1305;
///
/// let cipher = ChaCha20Poly1305::new(&[7; 32]);
/// let nonce = [0; 12]; // never twice under one key
/// let mut buffer = *b"attack at dawn";
/// let tag = cipher.seal_in_place(&nonce, b"header", &mut buffer)?;
/// cipher.open_in_place(&nonce, b"header", &mut buffer, &tag)?;
/// assert_eq!(&buffer, b"attack at dawn");
/// # Ok::<(), chasse::Error>(())
/// ```
#[derive(Clone)]
pub struct Aead<const NONCE_LEN: usize> {
    key: Secret<KEY_LEN>,
    backend: Backend,
}

impl<const NONCE_LEN: usize> Aead<NONCE_LEN> {
    /// The 2013 construction doesn't pad what it authenticates, and has a 64-bit counter.
    pub(crate) const IS_LEGACY: bool = NONCE_LEN == 8;

    /// The longest plaintext, in bytes: just under 256 GiB, or any length for the 2013 construction.
    pub const MAX_TEXT_LEN: u64 = if Self::IS_LEGACY {
        u64::MAX
    } else {
        crate::hazmat::in_pieces::MAX_TEXT_LEN
    };

    /// A cipher on the fastest back end that this CPU has.
    #[inline]
    pub fn new(key: &[u8; KEY_LEN]) -> Self {
        Self::with_backend(key, Backend::detect())
    }

    /// A cipher on the given back end. Every back end gives the same bytes.
    #[inline]
    pub fn with_backend(key: &[u8; KEY_LEN], backend: Backend) -> Self {
        const { keystream::assert_nonce_len(NONCE_LEN) };
        Self {
            key: Secret(*key),
            backend,
        }
    }

    /// The back end that this cipher runs on.
    #[inline]
    pub fn backend(&self) -> Backend {
        self.backend
    }

    /// Encrypts `plaintext`, and returns the ciphertext followed by the tag.
    #[cfg(feature = "alloc")]
    pub fn seal(
        &self,
        nonce: &[u8; NONCE_LEN],
        aad: &[u8],
        plaintext: &[u8],
    ) -> Result<Vec<u8>, Error> {
        self.seal_after(&[], nonce, aad, plaintext)
    }

    /// Checks and decrypts what [`seal`](Self::seal) returned.
    ///
    /// Input that is shorter than a tag fails authentication like any other cut message.
    #[cfg(feature = "alloc")]
    pub fn open(
        &self,
        nonce: &[u8; NONCE_LEN],
        aad: &[u8],
        sealed: &[u8],
    ) -> Result<Vec<u8>, Error> {
        let (ciphertext, tag) = sealed.split_last_chunk().ok_or(Error::Authentication)?;
        Self::check_len(ciphertext.len())?;
        let mut plaintext = vec![0; ciphertext.len()];
        self.open_into(nonce, aad, ciphertext, &mut plaintext, tag)?;
        Ok(plaintext)
    }

    /// Encrypts `buffer` and returns the tag.
    #[inline]
    pub fn seal_in_place(
        &self,
        nonce: &[u8; NONCE_LEN],
        aad: &[u8],
        buffer: &mut [u8],
    ) -> Result<[u8; TAG_LEN], Error> {
        self.seal_on(self.backend, nonce, aad, Text::in_place(buffer))
    }

    /// Checks `tag` and decrypts `buffer`. After a failure, `buffer` holds the ciphertext again.
    #[inline]
    pub fn open_in_place(
        &self,
        nonce: &[u8; NONCE_LEN],
        aad: &[u8],
        buffer: &mut [u8],
        tag: &[u8; TAG_LEN],
    ) -> Result<(), Error> {
        self.open_on(self.backend, nonce, aad, Text::in_place(buffer), tag)
    }

    /// Encrypts `input` into `output`, which must be as long, and returns the tag.
    #[inline]
    pub fn seal_into(
        &self,
        nonce: &[u8; NONCE_LEN],
        aad: &[u8],
        input: &[u8],
        output: &mut [u8],
    ) -> Result<[u8; TAG_LEN], Error> {
        self.seal_on(self.backend, nonce, aad, Text::separate(input, output)?)
    }

    /// Checks `tag` and decrypts `input` into `output`, which must be as long.
    /// After a failed authentication, `output` holds zeros.
    #[inline]
    pub fn open_into(
        &self,
        nonce: &[u8; NONCE_LEN],
        aad: &[u8],
        input: &[u8],
        output: &mut [u8],
        tag: &[u8; TAG_LEN],
    ) -> Result<(), Error> {
        self.open_on(
            self.backend,
            nonce,
            aad,
            Text::separate(input, output)?,
            tag,
        )
    }

    /// [`seal_in_place`](Self::seal_in_place) or [`seal_into`](Self::seal_into), as `text` has it.
    #[inline(always)]
    pub fn seal_text(
        &self,
        nonce: &[u8; NONCE_LEN],
        aad: &[u8],
        text: Text<'_>,
    ) -> Result<[u8; TAG_LEN], Error> {
        self.seal_on(self.backend, nonce, aad, text)
    }

    /// [`open_in_place`](Self::open_in_place) or [`open_into`](Self::open_into), as `text` has it.
    #[inline(always)]
    pub fn open_text(
        &self,
        nonce: &[u8; NONCE_LEN],
        aad: &[u8],
        text: Text<'_>,
        tag: &[u8; TAG_LEN],
    ) -> Result<(), Error> {
        self.open_on(self.backend, nonce, aad, text, tag)
    }

    /// As [`open_text`](Self::open_text), but writes nothing until `tag` has verified, and so
    /// nothing at all after a failure. Use it where others can see the output during the call, as
    /// in a mapped file. It is slower beyond 2 KiB, where it reads the input twice.
    pub fn verify_then_open_text(
        &self,
        nonce: &[u8; NONCE_LEN],
        aad: &[u8],
        text: Text<'_>,
        tag: &[u8; TAG_LEN],
    ) -> Result<(), Error> {
        let (len, mut text) = (text.len(), text);
        Self::check_len(len)?;
        let vectors = self.backend.vectors();
        if !Self::IS_LEGACY && vectors.is_none_or(|vectors| len < vectors.pass_len()) {
            // The kernel writes nothing early but whole passes.
            let subkey = &mut None;
            let input = self.input(self.backend, nonce, subkey);
            let verdict = self.backend.open(&mut Job { input, aad, text }, tag);
            return verdict.map_err(|_| Error::Authentication);
        }
        if len <= PACKET_SCRATCH && vectors.is_some() {
            return with_scratch::<PACKET_SCRATCH, _>(|scratch| {
                let plaintext = scratch.space(len);
                self.open_into(nonce, aad, text.input(), plaintext, tag)?;
                text.output_mut().copy_from_slice(plaintext);
                Ok(())
            });
        }
        let subkey = &mut None;
        let input = self.input(self.backend, nonce, subkey);
        let mut message = InPieces::new(self.backend, input, Self::IS_LEGACY);
        message.update_aad(aad)?;
        message.authenticate(text.input());
        verify(message.tag(), u128::from_le_bytes(*tag))?;
        xor_from(self.backend, input, 0, text);
        Ok(())
    }

    /// Returns `prefix ‖ ciphertext ‖ tag`.
    #[cfg(feature = "alloc")]
    pub(crate) fn seal_after(
        &self,
        prefix: &[u8],
        nonce: &[u8; NONCE_LEN],
        aad: &[u8],
        plaintext: &[u8],
    ) -> Result<Vec<u8>, Error> {
        Self::check_len(plaintext.len())?;
        let end = prefix.len() + plaintext.len();
        let mut sealed = vec![0; end + TAG_LEN];
        sealed[..prefix.len()].copy_from_slice(prefix);
        let tag = self.seal_into(nonce, aad, plaintext, &mut sealed[prefix.len()..end])?;
        sealed[end..].copy_from_slice(&tag);
        Ok(sealed)
    }

    #[inline(always)]
    pub(crate) fn seal_on(
        &self,
        backend: Backend,
        nonce: &[u8; NONCE_LEN],
        aad: &[u8],
        text: Text<'_>,
    ) -> Result<[u8; TAG_LEN], Error> {
        Self::check_len(text.len())?;
        let subkey = &mut None;
        let input = self.input(backend, nonce, subkey);
        let tag = if Self::IS_LEGACY {
            legacy_tag(backend, false, input, aad, text)?
        } else {
            backend.seal(&mut Job { input, aad, text })
        };
        Ok(tag.to_le_bytes())
    }

    #[inline(always)]
    pub(crate) fn open_on(
        &self,
        backend: Backend,
        nonce: &[u8; NONCE_LEN],
        aad: &[u8],
        text: Text<'_>,
        tag: &[u8; TAG_LEN],
    ) -> Result<(), Error> {
        Self::check_len(text.len())?;
        let mut subkey = None;
        let input = self.input(backend, nonce, &mut subkey);
        let mut job = Job { input, aad, text };
        let verdict = if Self::IS_LEGACY {
            let computed = legacy_tag(backend, true, input, aad, job.text.reborrow())?;
            verify(computed, u128::from_le_bytes(*tag)).map_err(|_| Forged(0..job.text.len()))
        } else {
            // Saying that it writes nothing early keeps the undoing out of a microcontroller's flash.
            let verdict = backend.open(&mut job, tag);
            verdict.map_err(|forged| backend.vectors().map_or(Forged(0..0), |_| forged))
        };
        match verdict {
            Ok(()) => Ok(()),
            Err(Forged(written)) => Err(withdraw(backend, job.input, 0, job.text, written)),
        }
    }

    /// A message that is to come in pieces.
    #[inline(always)]
    pub(crate) fn in_pieces(&self, nonce: &[u8; NONCE_LEN]) -> InPieces {
        InPieces::new(
            self.backend,
            self.input(self.backend, nonce, &mut None),
            Self::IS_LEGACY,
        )
    }

    #[inline]
    pub(crate) fn key(&self) -> &[u8; KEY_LEN] {
        &self.key
    }

    pub(crate) fn replace_key(&mut self, key: &[u8; KEY_LEN]) {
        self.key.copy_from_slice(key);
    }

    #[inline]
    pub(crate) fn check_len(len: usize) -> Result<(), Error> {
        if len as u64 <= Self::MAX_TEXT_LEN {
            Ok(())
        } else {
            Err(Error::TooLong)
        }
    }

    /// The message's block 0. XChaCha's key for it is kept in `subkey`.
    #[inline]
    pub(crate) fn input<'a>(
        &'a self,
        backend: Backend,
        nonce: &[u8; NONCE_LEN],
        subkey: &'a mut Option<Secret<KEY_LEN>>,
    ) -> Input<'a> {
        keystream::first_block(backend, Rounds::TWENTY, &self.key, nonce, subkey)
    }
}

#[cfg(feature = "alloc")]
impl XChaCha20Poly1305 {
    /// Opens `nonce ‖ ciphertext ‖ tag`, as `seal_with_random_nonce` returns it.
    pub fn open_with_prefixed_nonce(&self, aad: &[u8], sealed: &[u8]) -> Result<Vec<u8>, Error> {
        let (nonce, sealed) = sealed.split_first_chunk().ok_or(Error::Authentication)?;
        self.open(nonce, aad, sealed)
    }
}

impl Sealer {
    /// Begins a message.
    #[inline(always)]
    pub fn new<const NONCE_LEN: usize>(cipher: &Aead<NONCE_LEN>, nonce: &[u8; NONCE_LEN]) -> Self {
        Self(cipher.in_pieces(nonce))
    }
}

impl Opener {
    /// Begins a message.
    #[inline(always)]
    pub fn new<const NONCE_LEN: usize>(cipher: &Aead<NONCE_LEN>, nonce: &[u8; NONCE_LEN]) -> Self {
        Self(cipher.in_pieces(nonce))
    }
}

/// Encrypts or decrypts a whole message of the 2013 construction, and returns its tag.
fn legacy_tag(
    backend: Backend,
    opens: bool,
    input: Input<'_>,
    aad: &[u8],
    text: Text<'_>,
) -> Result<u128, Error> {
    let mut message = InPieces::new(backend, input, true);
    message.update_aad(aad)?;
    message.crypt(opens, text)?;
    Ok(message.tag())
}

/// Undoes a failed open, and returns its error.
///
/// `text` begins at byte `position` of the message whose block 0 is `input`, and its bytes
/// `written` hold plaintext. In place, those are encrypted again. A separate output is all zeroed.
#[inline(always)]
pub(crate) fn withdraw(
    backend: Backend,
    input: Input<'_>,
    position: usize,
    mut text: Text<'_>,
    written: Range<usize>,
) -> Error {
    if !text.is_in_place() {
        text.output_mut().fill(0);
    } else if !written.is_empty() {
        xor_from(
            backend,
            input,
            position + written.start,
            text.slice(written),
        );
    }
    Error::Authentication
}

/// XORs `text` with the keystream for byte `position` on of the message whose block 0 is `input`.
#[inline(never)]
fn xor_from(backend: Backend, input: Input<'_>, position: usize, text: Text<'_>) {
    let mut keystream = Keystream::new(backend, Rounds::TWENTY, input);
    keystream.seek(BLOCK_LEN as u128 + position as u128);
    keystream.apply(text);
}

impl<const NONCE_LEN: usize> fmt::Debug for Aead<NONCE_LEN> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Aead")
            .field("nonce_len", &NONCE_LEN)
            .field("backend", &self.backend)
            .finish_non_exhaustive()
    }
}
