//! What ESP and WireGuard share: `header(16) ‖ text ‖ tag`, sealed and opened
//! singly or in batches, and the order in which a received packet is judged.
//!
//! Single calls go through `chasse::sequence`, which computes the next packets' keystream ahead.
//! Its state is in a `RefCell` that is never borrowed while the caller's code runs. Batches fill
//! their lanes from other packets, and use the plain cipher.

use core::cell::RefCell;
use core::{array, mem};

use chasse::batch::{self, Packet};
use chasse::{ChaCha20Poly1305, TAG_LEN, sequence};

use crate::Error;
use crate::window::Window;

pub(crate) const HEADER_LEN: usize = 16;
pub(crate) const MAX_PACKET_LEN: usize = 65_535;

/// Packets for each call of the core, which bounds the stack that a batch needs.
const GROUP_LEN: usize = u32::BITS as usize;

pub(crate) type Header = [u8; HEADER_LEN];

/// The cipher's inputs for one packet, apart from its text.
pub(crate) struct Envelope<'s> {
    pub(crate) cipher: &'s ChaCha20Poly1305,
    pub(crate) nonce: [u8; 12],
    /// The part of the nonce that differs for each packet.
    pub(crate) number: u64,
    pub(crate) aad: [u8; 12],
    pub(crate) aad_len: usize,
}

/// A whole packet, long enough for its header and tag, ready for the cipher.
pub(crate) struct Framed<'s, 'b> {
    pub(crate) envelope: Envelope<'s>,
    pub(crate) packet: &'b mut [u8],
}

impl Envelope<'_> {
    #[inline]
    fn aad(&self) -> &[u8] {
        &self.aad[..self.aad_len]
    }
}

impl<'b> Framed<'_, 'b> {
    #[inline(always)]
    pub(crate) fn seal(self, ahead: &RefCell<sequence::Sender>) -> Result<&'b mut [u8], Error> {
        let Self { envelope, packet } = self;
        let (text, tag) = text_and_tag(packet)?;
        let sealed = (ahead.borrow_mut()).seal_in_place(envelope.number, envelope.aad(), text);
        // Counters only rise, so the length is all that it could refuse.
        *tag = sealed.map_err(|_| Error::TooLong)?;
        Ok(packet)
    }

    #[inline(always)]
    fn open(&mut self, ahead: &RefCell<sequence::Receiver>) -> Result<(), Error> {
        let Self { envelope, packet } = self;
        let (text, tag) = text_and_tag(packet)?;
        let opened = (ahead.borrow_mut()).open_in_place(envelope.number, envelope.aad(), text, tag);
        opened.map_err(|_| Error::Authentication)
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
    in_groups(
        framed.map(|framed| Ok(((), framed?))),
        // Framing has ruled out all that the core refuses.
        |packets| batch::seal(packets).map_or(0, |()| u32::MAX),
        Error::TooLong,
        |index, sealed| deliver(index, sealed.map(|((), packet)| packet)),
    );
}

/// The receiving half of a format.
pub(crate) trait Inbound {
    type Opened<'b>;
    const MIN_TEXT_LEN: usize;

    /// The SPI or receiver index in a header.
    fn addressee(header: &Header) -> Result<u32, Error>;
    fn id(&self) -> u32;
    fn window(&self) -> &Window;
    fn ahead(&self) -> &RefCell<sequence::Receiver>;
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

/// A received packet's session and counter, once it has passed every check that needs no key.
struct Admitted<'s, R> {
    receiver: &'s R,
    counter: u64,
}

impl<'s, R: Inbound> Admitted<'s, R> {
    #[inline(always)]
    fn new<'b>(
        packet: &'b mut [u8],
        find: impl FnOnce(u32) -> Option<&'s R>,
    ) -> Result<(Self, Framed<'s, 'b>), Error> {
        let header = header_of::<R>(packet)?;
        let id = R::addressee(header)?;
        let receiver = find(id)
            .filter(|found| found.id() == id)
            .ok_or(Error::UnknownSession)?;
        let counter = receiver.counter(header)?;
        receiver.window().check(counter)?;
        let envelope = receiver.envelope(header, counter);
        Ok((Self { receiver, counter }, Framed { envelope, packet }))
    }

    /// Moves the window, once the packet is authenticated and decrypted. The window
    /// judges it afresh, as an earlier packet of its batch may have had its counter.
    #[inline(always)]
    fn accept(self, packet: &mut [u8]) -> Result<R::Opened<'_>, Error> {
        let Self { receiver, counter } = self;
        let (text, _) = text_and_tag(packet)?;
        match R::payload_len(text).and_then(|len| receiver.window().accept(counter).map(|()| len)) {
            Ok(len) => Ok(receiver.opened(counter, text_and_tag(packet)?.0, len)),
            Err(error) => self.restore(packet).and(Err(error)),
        }
    }

    /// Sealing the same text again gives back the bytes that arrived.
    #[cold]
    fn restore(self, packet: &mut [u8]) -> Result<(), Error> {
        let envelope = self
            .receiver
            .envelope(header_of::<R>(packet)?, self.counter);
        let (text, _) = text_and_tag(packet)?;
        let sealed = (envelope.cipher).seal_in_place(&envelope.nonce, envelope.aad(), text);
        sealed.map(drop).map_err(|_| Error::TooLong)
    }
}

#[inline]
pub(crate) fn open<'b, R: Inbound>(
    receiver: &R,
    packet: &'b mut [u8],
) -> Result<R::Opened<'b>, Error> {
    let (admitted, mut framed) = Admitted::new(packet, |_| Some(receiver))?;
    framed.open(receiver.ahead())?;
    admitted.accept(framed.packet)
}

pub(crate) fn open_batch<'s, 'b, R: Inbound + 's>(
    packets: impl Iterator<Item = &'b mut [u8]>,
    mut find: impl FnMut(u32) -> Option<&'s R>,
    mut deliver: impl FnMut(usize, Result<R::Opened<'b>, Error>),
) {
    let open = |packets: &mut [Packet]| match batch::open(packets).rejected {
        0 => u32::MAX,
        _ => (packets.iter().rev()).fold(0, |bits, p| bits << 1 | u32::from(p.verdict().is_ok())),
    };
    in_groups(
        packets.map(|packet| Admitted::new(packet, &mut find)),
        open,
        Error::Authentication,
        |index, opened| {
            deliver(
                index,
                opened.and_then(|(admitted, packet)| admitted.accept(packet)),
            )
        },
    );
}

/// What is kept of one packet while the core works on its group.
struct Slot<'b, T> {
    note: Result<T, Error>,
    packet: &'b mut [u8],
    aad: [u8; 12],
}

/// Runs `cipher` on `GROUP_LEN` packets at a time, and then gives each to `finish` with its note.
///
/// `cipher` returns a bit for each packet, and one whose bit is clear fails with `refusal`. An item
/// that is an error already keeps its place as an empty slot, which the core skips.
#[inline(always)]
fn in_groups<'s, 'b, T>(
    mut items: impl Iterator<Item = Result<(T, Framed<'s, 'b>), Error>>,
    cipher: impl Fn(&mut [Packet]) -> u32,
    refusal: Error,
    mut finish: impl FnMut(usize, Result<(T, &'b mut [u8]), Error>),
) {
    let mut slots: [Slot<T>; GROUP_LEN] = array::from_fn(|_| Slot {
        note: Err(refusal),
        packet: &mut [],
        aad: [0; 12],
    });
    for first in (0..).step_by(GROUP_LEN) {
        let mut packets: [Packet; GROUP_LEN] = array::from_fn(|_| Packet::default());
        let mut count = 0;
        for (slot, lent) in slots.iter_mut().zip(&mut packets) {
            match items.next() {
                None => break,
                Some(Err(error)) => slot.note = Err(error),
                Some(Ok((note, Framed { envelope, packet }))) => {
                    (slot.note, slot.packet, slot.aad) = (Ok(note), packet, envelope.aad);
                    let aad = &slot.aad[..envelope.aad_len];
                    let body = &mut slot.packet[HEADER_LEN..];
                    *lent = Packet::new(envelope.cipher, &envelope.nonce, aad, body);
                }
            }
            count += 1;
        }
        let passed = cipher(&mut packets[..count]);
        for (place, slot) in slots[..count].iter_mut().enumerate() {
            let result = match mem::replace(&mut slot.note, Err(refusal)) {
                Ok(_) if passed >> place & 1 == 0 => Err(refusal),
                note => note.map(|note| (note, mem::take(&mut slot.packet))),
            };
            finish(first + place, result);
        }
        if count < GROUP_LEN {
            return;
        }
    }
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
