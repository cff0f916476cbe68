//! The receiving half of a session, and the order in which a received packet is judged.

use core::cell::RefCell;

use chasse::batch::{self, Packet};
use chasse::hazmat::SequenceKey;
use chasse::sequence::{Nonces, Receiver};
use chasse::{KEY_LEN, TAG_LEN};

use super::groups::in_groups;
use super::packet::{Envelope, Framed, HEADER_LEN, Header, MAX_TEXT_LEN, text_and_tag};
use crate::Error;
use crate::window::Window;

#[derive(Debug)]
pub(crate) struct Inbound {
    /// The SPI, or our receiver index.
    pub(crate) id: u32,
    pub(crate) window: Window,
    sequence: RefCell<Receiver>,
}

impl Inbound {
    #[inline]
    pub(crate) fn new(key: &[u8; KEY_LEN], nonces: Nonces, id: u32) -> Self {
        Self {
            id,
            window: Window::new(),
            sequence: Receiver::new(key, nonces).into(),
        }
    }
}

/// What a format's receiver knows about its packets.
pub(crate) trait Format {
    type Opened<'b>;
    const MIN_TEXT_LEN: usize;

    /// The SPI or receiver index in a header.
    fn addressee(header: &Header) -> Result<u32, Error>;
    fn session(&self) -> &Inbound;
    /// The packet's full counter, if a sender could have used it.
    fn counter(&self, header: &Header) -> Result<u64, Error>;
    fn envelope(&self, header: &Header, counter: u64) -> Envelope;
    /// How much of an authenticated text is payload.
    fn payload_len(text: &[u8]) -> Result<usize, Error>;
    fn opened<'b>(&self, counter: u64, text: &'b mut [u8], payload_len: usize) -> Self::Opened<'b>;
}

/// The header of a packet whose size the format allows.
#[inline]
pub(crate) fn header_of<R: Format>(packet: &[u8]) -> Result<&Header, Error> {
    match packet.first_chunk() {
        _ if packet.len() > HEADER_LEN + MAX_TEXT_LEN + TAG_LEN => Err(Error::TooLong),
        Some(header) if packet.len() >= HEADER_LEN + R::MIN_TEXT_LEN + TAG_LEN => Ok(header),
        _ => Err(Error::TooShort),
    }
}

/// A received packet's session and counter, once it has passed every check that needs no key.
struct Admitted<'s, R> {
    receiver: &'s R,
    counter: u64,
}

impl<'s, R: Format> Admitted<'s, R> {
    #[inline(always)]
    fn new<'b>(
        packet: &'b mut [u8],
        find: impl FnOnce(u32) -> Option<&'s R>,
    ) -> Result<(Self, Framed<'s, 'b, Receiver>), Error> {
        let header = header_of::<R>(packet)?;
        let id = R::addressee(header)?;
        let receiver = find(id)
            .filter(|found| found.session().id == id)
            .ok_or(Error::UnknownSession)?;
        let counter = receiver.counter(header)?;
        receiver.session().window.check(counter)?;
        let framed = Framed {
            sequence: &receiver.session().sequence,
            envelope: receiver.envelope(header, counter),
            packet,
        };
        Ok((Self { receiver, counter }, framed))
    }

    /// Moves the window, once the packet is authenticated and decrypted. The window
    /// judges it afresh, as an earlier packet of its batch may have had its counter.
    #[inline(always)]
    fn accept(self, packet: &mut [u8]) -> Result<R::Opened<'_>, Error> {
        let Self { receiver, counter } = self;
        let ((text, _), window) = (text_and_tag(packet)?, &receiver.session().window);
        match R::payload_len(text).and_then(|len| window.accept(counter).map(|()| len)) {
            Ok(len) => Ok(receiver.opened(counter, text_and_tag(packet)?.0, len)),
            Err(error) => self.restore(packet).and(Err(error)),
        }
    }

    /// Sealing the same text again gives back the bytes that arrived.
    #[cold]
    fn restore(self, packet: &mut [u8]) -> Result<(), Error> {
        let envelope = (self.receiver).envelope(header_of::<R>(packet)?, self.counter);
        let sequence = self.receiver.session().sequence.borrow();
        let (cipher, nonce) = sequence.cipher_and_nonce(envelope.number);
        let sealed = cipher.seal_in_place(&nonce, envelope.aad(), text_and_tag(packet)?.0);
        sealed.map(drop).map_err(|_| Error::TooLong)
    }
}

#[inline]
pub(crate) fn open<'b, R: Format>(
    receiver: &R,
    packet: &'b mut [u8],
) -> Result<R::Opened<'b>, Error> {
    let (admitted, framed) = Admitted::new(packet, |_| Some(receiver))?;
    let ((text, tag), envelope) = (text_and_tag(framed.packet)?, &framed.envelope);
    (framed.sequence.borrow_mut())
        .open_in_place(envelope.number, envelope.aad(), text, tag)
        .map_err(|_| Error::Authentication)?;
    admitted.accept(framed.packet)
}

pub(crate) fn open_batch<'s, 'b, R: Format + 's>(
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
