//! SSH binary packets under `chacha20-poly1305@openssh.com`.
//!
//! ```text
//! length(4) ‖ padding length(1) ‖ payload ‖ padding ‖ tag(16)
//! └──────── HEADER_LEN ───────┘
//! ```
//!
//! The length is encrypted under a key of its own, so a receiver can learn how much
//! to read from the first four bytes.
//!
//! Negotiate strict key exchange. Without it this cipher is open to Terrapin
//! (CVE-2023-48795), which deletes the first encrypted packets unnoticed.
//!
//! ```
//! use std::io::Read;
//! use chasse_packet::ssh;
//!
//! # let key = [7; ssh::KEY_LEN];
//! let mut sender = ssh::Sender::new(&key, 0);
//! let mut buffer = [0; 64];
//! buffer[ssh::HEADER_LEN..][..5].copy_from_slice(b"hello");
//! let mut socket: &[u8] = sender.seal(&mut buffer, 5)?;
//!
//! let mut receiver = ssh::Receiver::new(&key, 0);
//! let mut packet = vec![0; ssh::LENGTH_LEN];
//! socket.read_exact(&mut packet)?;
//! packet.resize(receiver.packet_len(&packet)?, 0);
//! socket.read_exact(&mut packet[ssh::LENGTH_LEN..])?;
//! assert_eq!(receiver.open(&mut packet)?.payload, b"hello");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod cipher;

use chasse::TAG_LEN;

pub use self::cipher::Cipher;
use crate::Error;
use crate::counter::Counters;

/// The key for one direction, as the key exchange derives it.
pub const KEY_LEN: usize = 64;
/// How many bytes [`Receiver::packet_len`] needs.
pub const LENGTH_LEN: usize = 4;
/// Where the payload starts in a buffer.
pub const HEADER_LEN: usize = LENGTH_LEN + 1;
/// The most that sealing adds after the payload: padding and the tag.
pub const MAX_TRAILER_LEN: usize = MIN_PADDING_LEN + ALIGNMENT - 1 + TAG_LEN;
/// The longest packet: as in OpenSSH, 256 KiB between the length field and the tag.
pub const MAX_PACKET_LEN: usize = LENGTH_LEN + MAX_BODY_LEN + TAG_LEN;

const MAX_BODY_LEN: usize = 256 * 1024;
const MIN_PADDING_LEN: usize = 4;
const ALIGNMENT: usize = 8;
/// Sequence numbers wrap, so one more packet would repeat a nonce.
const PACKETS_PER_KEY: u64 = 1 << 32;

/// What a new key does to the sequence number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Sequence {
    /// It carries on, as in RFC 4253.
    Continue,
    /// It returns to 0, as both sides agree to in strict key exchange.
    Reset,
}

/// A key and the sequence numbers that it has left.
#[derive(Debug)]
struct Direction {
    cipher: Cipher,
    counters: Counters,
}

impl Direction {
    fn new(key: &[u8; KEY_LEN], sequence_number: u32) -> Self {
        Self {
            cipher: Cipher::new(key),
            counters: Counters::new(sequence_number.into(), PACKETS_PER_KEY),
        }
    }

    fn sequence_number(&self) -> u32 {
        self.counters.peek() as u32
    }

    fn rekey(&mut self, key: &[u8; KEY_LEN], sequence: Sequence) -> Result<(), Error> {
        let first = match sequence {
            Sequence::Continue => self.sequence_number(),
            Sequence::Reset => 0,
        };
        let next = Self::new(key, first);
        if next.cipher.shares_a_key_with(&self.cipher) {
            return Err(Error::KeyReused);
        }
        *self = next;
        Ok(())
    }
}

/// The sending half of a connection.
#[derive(Debug)]
pub struct Sender {
    direction: Direction,
    /// A new key comes with all its nonces, so only one sender of a connection may take it.
    is_reserved: bool,
}

impl Sender {
    /// Make [only one](crate#one-sender-for-each-key) for each key.
    ///
    /// `sequence_number` is that of the first packet after `NEWKEYS`: 0 under strict
    /// key exchange, and otherwise the number of packets sent so far.
    pub fn new(key: &[u8; KEY_LEN], sequence_number: u32) -> Self {
        Self {
            direction: Direction::new(key, sequence_number),
            is_reserved: false,
        }
    }

    /// Seals the `payload_len` bytes at `buffer[HEADER_LEN..]` and returns the packet,
    /// which starts where `buffer` does.
    ///
    /// The padding is zeros: under a stream cipher, random bytes would hide nothing more.
    ///
    /// # Errors
    ///
    /// [`Error::TooLong`], [`Error::BufferTooSmall`] or [`Error::Exhausted`].
    pub fn seal<'b>(
        &mut self,
        buffer: &'b mut [u8],
        payload_len: usize,
    ) -> Result<&'b mut [u8], Error> {
        if payload_len > MAX_BODY_LEN - 1 - MIN_PADDING_LEN {
            return Err(Error::TooLong);
        }
        let body_len = (1 + payload_len + MIN_PADDING_LEN).next_multiple_of(ALIGNMENT);
        let packet = buffer
            .get_mut(..LENGTH_LEN + body_len + TAG_LEN)
            .ok_or(Error::BufferTooSmall)?;
        let sequence_number = self.direction.counters.take(1)? as u32;

        let (text, tag) = packet.split_at_mut(LENGTH_LEN + body_len);
        text[..LENGTH_LEN].copy_from_slice(&(body_len as u32).to_be_bytes());
        text[LENGTH_LEN] = (body_len - 1 - payload_len) as u8;
        text[HEADER_LEN + payload_len..].fill(0);
        tag.copy_from_slice(&self.direction.cipher.seal(sequence_number, text)?);
        Ok(packet)
    }

    /// Switches to the next key, after `NEWKEYS` is sent. This is the only way to reset
    /// the sequence number, because a reset under the old key would repeat nonces.
    ///
    /// # Errors
    ///
    /// [`Error::KeyReused`] if either half of `key` is unchanged, and
    /// [`Error::ReservedRange`] if this sender came from [`Self::reserve`].
    pub fn rekey(&mut self, key: &[u8; KEY_LEN], sequence: Sequence) -> Result<(), Error> {
        if self.is_reserved {
            return Err(Error::ReservedRange);
        }
        self.direction.rekey(key, sequence)
    }

    /// Moves the next `count` sequence numbers into a new sender, for another thread.
    ///
    /// SSH allows no gaps: use all of them, and write the packets in sequence. The range
    /// belongs to the present key: after a rekey, reserve a new one.
    ///
    /// # Errors
    ///
    /// [`Error::Exhausted`] if fewer remain.
    pub fn reserve(&mut self, count: u64) -> Result<Self, Error> {
        let counters = self.direction.counters.reserve(count)?;
        let cipher = self.direction.cipher.clone();
        Ok(Self {
            direction: Direction { cipher, counters },
            is_reserved: true,
        })
    }

    /// The sequence number of the next packet.
    pub fn sequence_number(&self) -> u32 {
        self.direction.sequence_number()
    }

    /// How many more packets this sender can seal. A key starts with 2^32.
    pub fn remaining(&self) -> u64 {
        self.direction.counters.remaining()
    }
}

/// The receiving half of a connection.
#[derive(Debug)]
pub struct Receiver {
    direction: Direction,
    /// The next packet's length field, as received and decrypted, so that asking again
    /// or opening it doesn't cost another block.
    known_length: Option<([u8; LENGTH_LEN], u32)>,
}

/// An authentic packet that arrived in its turn.
#[derive(Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Opened<'b> {
    /// The message, from its type byte on, without padding. A peer can send an empty one.
    pub payload: &'b mut [u8],
    /// Its sequence number, which `SSH_MSG_UNIMPLEMENTED` quotes.
    pub sequence_number: u32,
}

impl Receiver {
    /// `sequence_number` is that of the first packet after `NEWKEYS`: 0 under strict
    /// key exchange, and otherwise the number of packets received so far.
    pub fn new(key: &[u8; KEY_LEN], sequence_number: u32) -> Self {
        Self {
            direction: Direction::new(key, sequence_number),
            known_length: None,
        }
    }

    /// The whole length of the packet that `received` starts with, tag included, from
    /// its first [`LENGTH_LEN`] bytes. It is at most [`MAX_PACKET_LEN`], but not yet
    /// authenticated: use it only to decide how much to read.
    ///
    /// # Errors
    ///
    /// [`Error::TooShort`] means that more bytes are needed. After [`Error::TooLong`],
    /// [`Error::BadHeader`] or [`Error::Exhausted`], close the connection.
    pub fn packet_len(&mut self, received: &[u8]) -> Result<usize, Error> {
        if self.direction.counters.remaining() == 0 {
            return Err(Error::Exhausted);
        }
        let field = *received.first_chunk().ok_or(Error::TooShort)?;
        let body_len = match self.known_length {
            Some((known_field, body_len)) if known_field == field => body_len,
            _ => {
                let mut clear = field;
                self.direction
                    .cipher
                    .crypt_length(self.sequence_number(), &mut clear);
                u32::from_be_bytes(clear)
            }
        };
        let packet_len = match usize::try_from(body_len) {
            Ok(len) if len <= MAX_BODY_LEN && (len == 0 || len % ALIGNMENT != 0) => {
                Err(Error::BadHeader)
            }
            Ok(len) if len <= MAX_BODY_LEN => Ok(LENGTH_LEN + len + TAG_LEN),
            _ => Err(Error::TooLong),
        }?;
        self.known_length = Some((field, body_len));
        Ok(packet_len)
    }

    /// Authenticates and decrypts, in place, the packet that `received` starts with.
    /// Bytes past its [length](Self::packet_len) are left alone.
    ///
    /// # Errors
    ///
    /// Those of [`Self::packet_len`], with [`Error::TooShort`] until the whole packet has
    /// arrived; [`Error::Authentication`]; [`Error::BadPadding`]. Close the connection
    /// after any but `TooShort`. SSH doesn't send sequence numbers, so a replayed or
    /// reordered packet fails as a forged one does.
    pub fn open<'b>(&mut self, received: &'b mut [u8]) -> Result<Opened<'b>, Error> {
        let packet_len = self.packet_len(received)?;
        let (text, tag) = received
            .get_mut(..packet_len)
            .and_then(|packet| packet.split_last_chunk_mut())
            .ok_or(Error::TooShort)?;
        let sequence_number = self.sequence_number();
        self.direction.cipher.open(sequence_number, text, tag)?;

        let (padding_len, padded_len) = (usize::from(text[LENGTH_LEN]), text.len() - HEADER_LEN);
        if !(MIN_PADDING_LEN..=padded_len).contains(&padding_len) {
            self.direction.cipher.restore(sequence_number, text)?;
            return Err(Error::BadPadding);
        }
        self.direction.counters.take(1)?;
        self.known_length = None;
        Ok(Opened {
            payload: &mut text[HEADER_LEN..][..padded_len - padding_len],
            sequence_number,
        })
    }

    /// Switches to the next key, after `NEWKEYS` is received.
    ///
    /// # Errors
    ///
    /// [`Error::KeyReused`] if either half of `key` is unchanged.
    pub fn rekey(&mut self, key: &[u8; KEY_LEN], sequence: Sequence) -> Result<(), Error> {
        self.direction.rekey(key, sequence)?;
        self.known_length = None;
        Ok(())
    }

    /// The sequence number of the next packet.
    pub fn sequence_number(&self) -> u32 {
        self.direction.sequence_number()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_receiver_stops_before_a_sequence_number_comes_round_again() {
        let key = [7; KEY_LEN];
        let mut packet = [0; 28];
        Sender::new(&key, 3).seal(&mut packet, 0).unwrap();

        let mut receiver = Receiver::new(&key, 3);
        receiver.open(&mut packet.clone()).unwrap();
        receiver
            .direction
            .counters
            .take(PACKETS_PER_KEY - 1)
            .unwrap();
        assert_eq!(receiver.sequence_number(), 3);
        assert_eq!(receiver.open(&mut packet), Err(Error::Exhausted));
    }
}
