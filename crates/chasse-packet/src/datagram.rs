//! What ESP and WireGuard share: `header(16) ‖ text ‖ tag`, sealed and opened
//! singly or in batches, and the order in which a received packet is judged.

use core::array;

use chasse::batch::{self, Packet};
use chasse::{ChaCha20Poly1305, TAG_LEN};

use crate::Error;
use crate::window::Window;

pub(crate) const HEADER_LEN: usize = 16;
pub(crate) const MAX_PACKET_LEN: usize = 65_535;

/// Packets for each call of the core, which bounds the stack that a batch needs.
const GROUP_LEN: usize = 32;

pub(crate) type Header = [u8; HEADER_LEN];

/// The cipher's inputs for one packet, apart from its text.
pub(crate) struct Envelope<'s> {
    pub(crate) cipher: &'s ChaCha20Poly1305,
    pub(crate) nonce: [u8; 12],
    pub(crate) aad: [u8; 12],
    pub(crate) aad_len: u8,
}

/// A whole packet, long enough for its header and tag, ready for the cipher.
pub(crate) struct Framed<'s, 'b> {
    pub(crate) envelope: Envelope<'s>,
    pub(crate) packet: &'b mut [u8],
}

impl Envelope<'_> {
    #[inline]
    fn aad(&self) -> &[u8] {
        &self.aad[..usize::from(self.aad_len)]
    }
}

impl<'b> Framed<'_, 'b> {
    #[inline]
    pub(crate) fn seal(self) -> Result<&'b mut [u8], Error> {
        let Self { envelope, packet } = self;
        let (text, tag) = text_and_tag(packet)?;
        let sealed = envelope
            .cipher
            .seal_in_place(&envelope.nonce, envelope.aad(), text);
        *tag = sealed.map_err(|_| Error::TooLong)?;
        Ok(packet)
    }

    #[inline]
    fn open(&mut self) -> Result<(), Error> {
        let Self { envelope, packet } = self;
        let (text, tag) = text_and_tag(packet)?;
        let opened = envelope
            .cipher
            .open_in_place(&envelope.nonce, envelope.aad(), text, tag);
        opened.map_err(|_| Error::Authentication)
    }

    #[inline]
    fn lend_to_batch(&mut self) -> Packet<'_, '_> {
        let Self { envelope, packet } = self;
        Packet::new(
            envelope.cipher,
            &envelope.nonce,
            envelope.aad(),
            &mut packet[HEADER_LEN..],
        )
    }
}

#[inline]
fn text_and_tag(packet: &mut [u8]) -> Result<(&mut [u8], &mut [u8; TAG_LEN]), Error> {
    packet
        .get_mut(HEADER_LEN..)
        .and_then(|body| body.split_last_chunk_mut())
        .ok_or(Error::TooShort)
}

/// The start of `buffer` that a packet with `text_len` bytes of text will fill.
#[inline]
pub(crate) fn packet_in(buffer: &mut [u8], text_len: usize) -> Result<&mut [u8], Error> {
    if text_len > MAX_PACKET_LEN - HEADER_LEN - TAG_LEN {
        return Err(Error::TooLong);
    }
    buffer
        .get_mut(..HEADER_LEN + text_len + TAG_LEN)
        .ok_or(Error::BufferTooSmall)
}

/// Seals what `framed` yields, passing its errors through, and delivers in order.
pub(crate) fn seal_batch<'s, 'b>(
    framed: impl Iterator<Item = Result<Framed<'s, 'b>, Error>>,
    mut deliver: impl FnMut(usize, Result<&'b mut [u8], Error>),
) {
    for_each_group(framed, |first, group| {
        let mut packets: [Packet; GROUP_LEN] = array::from_fn(|_| Packet::default());
        let count = fill(&mut packets, group.iter_mut().flatten().flatten());
        let sealed = batch::seal(&mut packets[..count]).map_err(|_| Error::TooLong);
        for (index, framed) in (first..).zip(group.iter_mut().map_while(Option::take)) {
            deliver(
                index,
                framed.and_then(|framed| sealed.map(|()| framed.packet)),
            );
        }
    });
}

/// The receiving half of a format.
pub(crate) trait Inbound {
    type Opened<'b>;
    const MIN_TEXT_LEN: usize;

    /// The SPI or receiver index in a header.
    fn addressee(header: &Header) -> Result<u32, Error>;
    fn id(&self) -> u32;
    fn window(&self) -> &Window;
    /// The packet's full counter, if a sender could have used it.
    fn counter(&self, header: &Header) -> Result<u64, Error>;
    fn envelope(&self, header: &Header, counter: u64) -> Envelope<'_>;
    /// How much of an authenticated text is payload.
    fn payload_len(text: &[u8]) -> Result<usize, Error>;
    fn opened<'b>(&self, counter: u64, text: &'b mut [u8], payload_len: usize) -> Self::Opened<'b>;
}

/// The header of a packet whose size the format allows.
#[inline]
pub(crate) fn header_of<R: Inbound>(packet: &[u8]) -> Result<&Header, Error> {
    match packet.first_chunk() {
        _ if packet.len() > MAX_PACKET_LEN => Err(Error::TooLong),
        Some(header) if packet.len() >= HEADER_LEN + R::MIN_TEXT_LEN + TAG_LEN => Ok(header),
        _ => Err(Error::TooShort),
    }
}

/// A received packet that has passed every check that needs no key.
struct Admitted<'s, 'b, R> {
    receiver: &'s R,
    counter: u64,
    framed: Framed<'s, 'b>,
}

impl<'s, 'b, R: Inbound> Admitted<'s, 'b, R> {
    #[inline]
    fn new(packet: &'b mut [u8], find: impl FnOnce(u32) -> Option<&'s R>) -> Result<Self, Error> {
        let header = header_of::<R>(packet)?;
        let id = R::addressee(header)?;
        let receiver = find(id)
            .filter(|found| found.id() == id)
            .ok_or(Error::UnknownSession)?;
        let counter = receiver.counter(header)?;
        receiver.window().check(counter)?;
        let envelope = receiver.envelope(header, counter);
        Ok(Self {
            receiver,
            counter,
            framed: Framed { envelope, packet },
        })
    }

    /// Moves the window, once the packet is authenticated and decrypted. The window
    /// judges it afresh, as an earlier packet of its batch may have had its counter.
    #[inline]
    fn accept(self) -> Result<R::Opened<'b>, Error> {
        let Self {
            receiver,
            counter,
            framed,
        } = self;
        let (text, _) = text_and_tag(framed.packet)?;
        match R::payload_len(text).and_then(|len| receiver.window().accept(counter).map(|()| len)) {
            Ok(len) => Ok(receiver.opened(counter, text_and_tag(framed.packet)?.0, len)),
            // Sealing the same text again gives back the bytes that arrived.
            Err(error) => framed.seal().and(Err(error)),
        }
    }
}

#[inline]
pub(crate) fn open<'b, R: Inbound>(
    receiver: &R,
    packet: &'b mut [u8],
) -> Result<R::Opened<'b>, Error> {
    let mut admitted = Admitted::new(packet, |_| Some(receiver))?;
    admitted.framed.open()?;
    admitted.accept()
}

pub(crate) fn open_batch<'s, 'b, R: Inbound + 's>(
    packets: impl Iterator<Item = &'b mut [u8]>,
    mut find: impl FnMut(u32) -> Option<&'s R>,
    mut deliver: impl FnMut(usize, Result<R::Opened<'b>, Error>),
) {
    for_each_group(
        packets.map(|packet| Admitted::new(packet, &mut find)),
        |first, group| {
            let mut packets: [Packet; GROUP_LEN] = array::from_fn(|_| Packet::default());
            let admitted = group.iter_mut().flatten().flatten();
            let count = fill(&mut packets, admitted.map(|admitted| &mut admitted.framed));
            let _tally = batch::open(&mut packets[..count]);

            // Copied out, because the packets borrow the buffers that are delivered.
            let authentic: [bool; GROUP_LEN] =
                array::from_fn(|i| i < count && packets[i].verdict().is_ok());
            let mut authentic = authentic.iter();
            for (index, admitted) in (first..).zip(group.iter_mut().map_while(Option::take)) {
                let result = admitted.and_then(|admitted| match authentic.next() {
                    Some(true) => admitted.accept(),
                    _ => Err(Error::Authentication),
                });
                deliver(index, result);
            }
        },
    );
}

/// Calls `process` with each run of up to `GROUP_LEN` items and the index of its first.
#[inline]
fn for_each_group<T>(
    mut items: impl Iterator<Item = T>,
    mut process: impl FnMut(usize, &mut [Option<T>]),
) {
    let mut group = [const { None }; GROUP_LEN];
    for first in (0..).step_by(GROUP_LEN) {
        let mut count = 0;
        for (slot, item) in group.iter_mut().zip(&mut items) {
            *slot = Some(item);
            count += 1;
        }
        if count > 0 {
            process(first, &mut group[..count]);
        }
        if count < GROUP_LEN {
            return;
        }
    }
}

/// Fills the core's slots and says how many are in use.
#[inline]
fn fill<'p, 's: 'p, 'b: 'p>(
    slots: &mut [Packet<'p, 'p>],
    framed: impl Iterator<Item = &'p mut Framed<'s, 'b>>,
) -> usize {
    let mut count = 0;
    for (slot, framed) in slots.iter_mut().zip(framed) {
        *slot = framed.lend_to_batch();
        count += 1;
    }
    count
}

/// The `N` header bytes from `offset`.
#[inline]
pub(crate) fn field<const N: usize>(header: &Header, offset: usize) -> [u8; N] {
    array::from_fn(|i| header[offset + i])
}

/// A four-byte prefix, then eight bytes that differ for each packet.
#[inline]
pub(crate) fn join(prefix: [u8; 4], rest: [u8; 8]) -> [u8; 12] {
    let mut joined = [0; 12];
    joined[..4].copy_from_slice(&prefix);
    joined[4..].copy_from_slice(&rest);
    joined
}
