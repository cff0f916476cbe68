//! libsodium's `crypto_secretstream_xchacha20poly1305`: a stream of messages under one key.
//!
//! The stream chooses its own nonces. A message that is changed, dropped, repeated or moved fails
//! to open, and [`Receiver::finish`] finds a stream that was cut short. The format doesn't record
//! where a message ends: give messages one size, or send their lengths.
//!
//! ```
//! # #[cfg(all(feature = "alloc", feature = "getrandom"))] {
//! use chasse::secretstream::{Receiver, Sender, Tag};
//!
//! let key = chasse::generate_key()?;
//! let (mut sender, header) = Sender::new(&key)?;
//! let first = sender.push(Tag::Message, b"", b"one, two")?;
//! let last = sender.push(Tag::Final, b"", b"cha-cha-cha")?;
//!
//! let mut receiver = Receiver::new(&key, &header);
//! assert_eq!(receiver.pull(b"", &first)?, (b"one, two".to_vec(), Tag::Message));
//! assert_eq!(receiver.pull(b"", &last)?, (b"cha-cha-cha".to_vec(), Tag::Final));
//! receiver.finish()?;
//! # }
//! # Ok::<(), chasse::Error>(())
//! ```

#[cfg(feature = "alloc")]
use alloc::{vec, vec::Vec};

use crate::leaf::block::KEY_LEN;
use crate::leaf::error::Error;
use crate::leaf::mac::TAG_LEN;
use crate::leaf::secret::Secret;
use crate::leaf::text::Text;
use crate::poly1305::Poly1305;
use crate::stream::{ChaCha20, hchacha20};

/// The length of a stream's header, which is not secret.
pub const HEADER_LEN: usize = 24;

/// How much longer a sealed message is than its text: its encrypted [`Tag`] first, its MAC last.
pub const OVERHEAD: usize = 1 + TAG_LEN;

/// The longest text of one message, just under 256 GiB. More is [`Error::TooLong`].
pub const MAX_TEXT_LEN: u64 = BLOCK_LEN as u64 * ((1 << 32) - 2);

const BLOCK_LEN: usize = 64;

/// What a message says about its place in the stream. It is encrypted and authenticated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum Tag {
    /// An ordinary message.
    Message = 0,
    /// The last of a group of messages. What a group means is up to the application.
    Push = 1,
    /// Both ends replace the key after this message, and forget the old one.
    Rekey = 2,
    /// The stream's last message.
    Final = 3,
}

/// Seals a stream's messages, in order. It is not `Clone`, as a copy would repeat nonces.
#[derive(Debug)]
pub struct Sender {
    state: RawState,
    finished: bool,
}

impl Sender {
    /// Begins a stream, and returns the random header that its [`Receiver`] needs.
    #[cfg(feature = "getrandom")]
    pub fn new(key: &[u8; KEY_LEN]) -> Result<(Self, [u8; HEADER_LEN]), Error> {
        let mut header = [0; HEADER_LEN];
        getrandom::fill(&mut header).map_err(|_| Error::Random)?;
        Ok((Self::with_header(key, &header), header))
    }

    /// Begins a stream with a header of your own. **Never use one twice under one key.**
    pub fn with_header(key: &[u8; KEY_LEN], header: &[u8; HEADER_LEN]) -> Self {
        Self {
            state: RawState::new(key, header),
            finished: false,
        }
    }

    /// Seals the next message. `aad` is authenticated, but is not part of the result.
    ///
    /// A message after [`Tag::Final`] is refused with [`Error::TooLong`].
    #[cfg(feature = "alloc")]
    pub fn push(&mut self, tag: Tag, aad: &[u8], text: &[u8]) -> Result<Vec<u8>, Error> {
        check_len(text.len())?;
        let mut sealed = vec![0; text.len() + OVERHEAD];
        self.push_into(tag, aad, text, &mut sealed)?;
        Ok(sealed)
    }

    /// As `push`, into `sealed`, which must be [`OVERHEAD`] bytes longer than `text`.
    pub fn push_into(
        &mut self,
        tag: Tag,
        aad: &[u8],
        text: &[u8],
        sealed: &mut [u8],
    ) -> Result<(), Error> {
        if self.finished {
            return Err(Error::TooLong);
        }
        let (first, rest) = sealed.split_first_mut().ok_or(Error::LengthMismatch)?;
        let (body, mac) = rest.split_last_chunk_mut().ok_or(Error::LengthMismatch)?;
        let text = Text::separate(text, body)?;
        (*first, *mac) = self.state.push(tag as u8, aad, text)?;
        self.finished = tag == Tag::Final;
        Ok(())
    }

    /// Replaces the key without a message. The receiver must do so at the same point.
    pub fn rekey(&mut self) {
        self.state.rekey();
    }

    /// Whether the [`Tag::Final`] message has been sealed.
    pub fn is_finished(&self) -> bool {
        self.finished
    }
}

/// Opens a stream's messages, in order.
#[derive(Clone, Debug)]
pub struct Receiver {
    state: RawState,
    finished: bool,
}

impl Receiver {
    /// Begins to read a stream. A wrong key or header shows when the first message fails.
    pub fn new(key: &[u8; KEY_LEN], header: &[u8; HEADER_LEN]) -> Self {
        Self {
            state: RawState::new(key, header),
            finished: false,
        }
    }

    /// Checks and decrypts the next message. A failure changes nothing, so the true message can
    /// still follow.
    ///
    /// Unlike libsodium, this also refuses a message after [`Tag::Final`], and one whose tag is none
    /// of the four, with [`Error::Authentication`]. [`RawState`] reads such streams.
    #[cfg(feature = "alloc")]
    pub fn pull(&mut self, aad: &[u8], sealed: &[u8]) -> Result<(Vec<u8>, Tag), Error> {
        let len = sealed.len().saturating_sub(OVERHEAD);
        check_len(len)?;
        let mut text = vec![0; len];
        let tag = self.pull_into(aad, sealed, &mut text)?;
        Ok((text, tag))
    }

    /// As `pull`, into `text`, which must be [`OVERHEAD`] bytes shorter than `sealed`. Nothing is
    /// written until the message has verified.
    pub fn pull_into(&mut self, aad: &[u8], sealed: &[u8], text: &mut [u8]) -> Result<Tag, Error> {
        const TAGS: [Tag; 4] = [Tag::Message, Tag::Push, Tag::Rekey, Tag::Final];
        if self.finished {
            return Err(Error::Authentication);
        }
        let (first, rest) = sealed.split_first().ok_or(Error::Authentication)?;
        let (body, mac) = rest.split_last_chunk().ok_or(Error::Authentication)?;
        let text = Text::separate(body, text)?;
        let tag = self.state.open(Tag::Final as u8, *first, aad, text, mac)?;
        self.finished = tag == Tag::Final as u8;
        Ok(TAGS[usize::from(tag)])
    }

    /// Replaces the key, at the point where the sender called [`Sender::rekey`].
    pub fn rekey(&mut self) {
        self.state.rekey();
    }

    /// Whether the [`Tag::Final`] message has been opened.
    pub fn is_finished(&self) -> bool {
        self.finished
    }

    /// Call this when the input ends. A stream without its [`Tag::Final`] message was cut short,
    /// and gives [`Error::Authentication`].
    pub fn finish(&self) -> Result<(), Error> {
        self.finished.then_some(()).ok_or(Error::Authentication)
    }
}

/// Either end of a stream as libsodium has it: any byte is a tag, and no tag ends the stream.
///
/// Prefer [`Sender`] and [`Receiver`]. **Pushing from two copies of a state reuses a nonce.**
#[derive(Clone, Debug)]
pub struct RawState {
    /// The current key.
    pub key: Secret<KEY_LEN>,
    /// The next message's nonce: a little-endian 32-bit counter, then 8 bytes that chain the MACs.
    pub nonce: Secret<12>,
}

impl RawState {
    /// The state before the first message.
    pub fn new(key: &[u8; KEY_LEN], header: &[u8; HEADER_LEN]) -> Self {
        let mut state = Self {
            key: Secret(hchacha20(key, &header.as_chunks().0[0])),
            nonce: Secret::ZERO,
        };
        state.restart(&header[16..]);
        state
    }

    /// Encrypts `text`, and returns the byte that goes before it and the MAC that goes after.
    pub fn push(
        &mut self,
        tag: u8,
        aad: &[u8],
        mut text: Text<'_>,
    ) -> Result<(u8, [u8; TAG_LEN]), Error> {
        check_len(text.len())?;
        let mut stream = ChaCha20::new(&self.key, &self.nonce);
        let mut head = Secret([0; 2 * BLOCK_LEN]);
        stream.apply_keystream(&mut *head)?;
        stream.apply_keystream_text(text.reborrow())?;
        head[BLOCK_LEN] ^= tag;
        let mac = authenticate(&head, aad, text.output()).finish();
        self.advance(tag, &mac);
        Ok((head[BLOCK_LEN], mac))
    }

    /// Checks and decrypts `text`, given the byte before it and the MAC after it, and returns its
    /// tag. A failure changes neither the state nor the output.
    pub fn pull(
        &mut self,
        first: u8,
        aad: &[u8],
        text: Text<'_>,
        mac: &[u8; TAG_LEN],
    ) -> Result<u8, Error> {
        self.open(u8::MAX, first, aad, text, mac)
    }

    /// Replaces the key and the chaining bytes with their own encryption.
    pub fn rekey(&mut self) {
        let mut next = Secret([0; KEY_LEN + 8]);
        next[..KEY_LEN].copy_from_slice(&*self.key);
        next[KEY_LEN..].copy_from_slice(&self.nonce[4..]);
        ChaCha20::new(&self.key, &self.nonce)
            .apply_keystream(&mut *next)
            .expect("a new stream has a block to give");
        self.key.copy_from_slice(&next[..KEY_LEN]);
        self.restart(&next[KEY_LEN..]);
    }

    fn open(
        &mut self,
        highest_tag: u8,
        first: u8,
        aad: &[u8],
        text: Text<'_>,
        mac: &[u8; TAG_LEN],
    ) -> Result<u8, Error> {
        check_len(text.len())?;
        let mut stream = ChaCha20::new(&self.key, &self.nonce);
        let mut head = Secret([0; 2 * BLOCK_LEN]);
        stream.apply_keystream(&mut *head)?;
        let tag = head[BLOCK_LEN] ^ first;
        head[BLOCK_LEN] = first;
        authenticate(&head, aad, text.input()).verify(mac)?;
        if tag > highest_tag {
            return Err(Error::Authentication);
        }
        stream.apply_keystream_text(text)?;
        self.advance(tag, mac);
        Ok(tag)
    }

    fn advance(&mut self, tag: u8, mac: &[u8; TAG_LEN]) {
        for (byte, mac) in self.nonce[4..].iter_mut().zip(mac) {
            *byte ^= mac;
        }
        let counter = &mut self.nonce.as_chunks_mut().0[0];
        *counter = u32::from_le_bytes(*counter).wrapping_add(1).to_le_bytes();
        // `Final` has this bit too.
        if tag & Tag::Rekey as u8 != 0 || *counter == [0; 4] {
            self.rekey();
        }
    }

    fn restart(&mut self, chain: &[u8]) {
        self.nonce[..4].copy_from_slice(&1u32.to_le_bytes());
        self.nonce[4..].copy_from_slice(chain);
    }
}

/// `head` is keystream block 0, which keys the MAC, and then the encrypted block that holds the tag.
#[inline]
fn authenticate(head: &[u8; 2 * BLOCK_LEN], aad: &[u8], ciphertext: &[u8]) -> Poly1305 {
    let mut mac = Poly1305::new(&head.as_chunks().0[0]);
    mac.update(aad);
    mac.update(&[0; 16][..aad.len().wrapping_neg() % 16]);
    mac.update(&head[BLOCK_LEN..]);
    mac.update(ciphertext);
    // This many zeros align nothing, unlike RFC 8439's, but the format has them.
    mac.update(&[0; 16][..ciphertext.len() % 16]);
    let lengths = [aad.len() as u64, BLOCK_LEN as u64 + ciphertext.len() as u64];
    mac.update(lengths.map(u64::to_le_bytes).as_flattened());
    mac
}

fn check_len(len: usize) -> Result<(), Error> {
    if len as u64 > MAX_TEXT_LEN {
        return Err(Error::TooLong);
    }
    Ok(())
}

/// No test can afford a message at the limit, which is libsodium's `MESSAGEBYTES_MAX`.
#[test]
#[cfg(target_pointer_width = "64")]
fn a_text_may_reach_the_limit_but_not_pass_it() {
    let limit = (1 << 38) - 128;
    assert_eq!(check_len(limit), Ok(()));
    assert_eq!(check_len(limit + 1), Err(Error::TooLong));
    assert_eq!(check_len(usize::MAX), Err(Error::TooLong));
}
