//! The sending half of a session.

use core::cell::RefCell;

use chasse::batch;
use chasse::hazmat::SequenceKey;
use chasse::sequence::{Nonces, Sender};
use chasse::{KEY_LEN, TAG_LEN};

use super::groups::in_groups;
use super::packet::{Envelope, Framed, HEADER_LEN, MAX_TEXT_LEN, text_and_tag};
use crate::Error;
use crate::counter::Counters;

#[derive(Debug)]
pub(crate) struct Outbound {
    /// The SPI, or the peer's receiver index.
    pub(crate) id: u32,
    /// Every packet's number comes from here, so none repeats in a batch or a reserved range, which
    /// the sequence's own guard doesn't see.
    pub(crate) counters: Counters,
    sequence: RefCell<Sender>,
}

pub(crate) type Outgoing<'s, 'b> = Framed<'s, 'b, Sender>;

impl Outbound {
    #[inline]
    pub(crate) fn new(key: &[u8; KEY_LEN], nonces: Nonces, id: u32, counters: Counters) -> Self {
        Self {
            id,
            counters,
            sequence: Sender::new(key, nonces).into(),
        }
    }

    /// Moves the next `count` counters into a half of their own.
    pub(crate) fn reserve(&self, count: u64) -> Result<Self, Error> {
        Ok(Self {
            id: self.id,
            counters: self.counters.reserve(count)?,
            sequence: self.sequence.borrow().with_same_key().into(),
        })
    }

    /// The next counter, and the start of `buffer` that a packet with `text_len` bytes of text will
    /// fill. A refusal uses no counter.
    #[inline]
    pub(crate) fn claim<'b>(
        &self,
        buffer: &'b mut [u8],
        text_len: usize,
    ) -> Result<(u64, &'b mut [u8]), Error> {
        if text_len > MAX_TEXT_LEN {
            return Err(Error::TooLong);
        }
        let packet = buffer
            .get_mut(..HEADER_LEN + text_len + TAG_LEN)
            .ok_or(Error::BufferTooSmall)?;
        Ok((self.counters.take(1)?, packet))
    }

    /// A claimed `packet`, once the format has written its header and padding.
    #[inline]
    pub(crate) fn outgoing<'b>(
        &self,
        envelope: Envelope,
        packet: &'b mut [u8],
    ) -> Outgoing<'_, 'b> {
        Framed {
            sequence: &self.sequence,
            envelope,
            packet,
        }
    }
}

impl<'b> Outgoing<'_, 'b> {
    #[inline(always)]
    pub(crate) fn seal(self) -> Result<&'b mut [u8], Error> {
        let ((text, tag), envelope) = (text_and_tag(self.packet)?, &self.envelope);
        let sealed =
            (self.sequence.borrow_mut()).seal_in_place(envelope.number, envelope.aad(), text);
        // Counters only rise, so the length is all that it could refuse.
        *tag = sealed.map_err(|_| Error::TooLong)?;
        Ok(self.packet)
    }
}

/// Seals what `outgoing` yields, passing its errors through, and delivers in order.
pub(crate) fn seal_batch<'s, 'b>(
    outgoing: impl Iterator<Item = Result<Outgoing<'s, 'b>, Error>>,
    mut deliver: impl FnMut(usize, Result<&'b mut [u8], Error>),
) {
    in_groups(
        outgoing.map(|framed| Ok(((), framed?))),
        // Framing has ruled out all that the core refuses.
        |packets| batch::seal(packets).map_or(0, |()| u32::MAX),
        Error::TooLong,
        |index, sealed| deliver(index, sealed.map(|((), packet)| packet)),
    );
}
