//! Takes any number of packets to the core's batch calls, a fixed number at a time.

use core::cell::{Ref, RefCell};
use core::{array, mem};

use chasse::ChaCha20Poly1305;
use chasse::batch::Packet;
use chasse::hazmat::SequenceKey;

use super::packet::{Envelope, Framed, HEADER_LEN};
use crate::Error;

/// Packets for each call of the core, which bounds the stack that a batch needs.
const GROUP_LEN: usize = u32::BITS as usize;

/// What is kept of one packet while the core works on its group.
struct Slot<'s, 'b, S, T> {
    note: Result<(T, &'s RefCell<S>), Error>,
    envelope: Envelope,
    packet: &'b mut [u8],
}

/// Runs `cipher` on `GROUP_LEN` packets at a time, and then gives each to `finish` with its note.
///
/// `cipher` returns a bit for each packet, and one whose bit is clear fails with `refusal`. An item
/// that is an error already keeps its place as an empty slot, which the core skips.
#[inline(always)]
pub(super) fn in_groups<'s, 'b, S: SequenceKey<Cipher = ChaCha20Poly1305> + 's, T>(
    mut items: impl Iterator<Item = Result<(T, Framed<'s, 'b, S>), Error>>,
    cipher: impl Fn(&mut [Packet]) -> u32,
    refusal: Error,
    mut finish: impl FnMut(usize, Result<(T, &'b mut [u8]), Error>),
) {
    let mut slots: [Slot<S, T>; GROUP_LEN] = array::from_fn(|_| Slot {
        note: Err(refusal),
        envelope: Envelope::default(),
        packet: &mut [],
    });
    for first in (0..).step_by(GROUP_LEN) {
        let mut count = 0;
        for (slot, item) in slots.iter_mut().zip(&mut items) {
            slot.note = item.map(|(note, framed)| {
                (slot.envelope, slot.packet) = (framed.envelope, framed.packet);
                (note, framed.sequence)
            });
            count += 1;
        }
        let passed = lend(&mut slots[..count], &cipher);
        for (place, slot) in slots[..count].iter_mut().enumerate() {
            let result = match mem::replace(&mut slot.note, Err(refusal)) {
                Ok(_) if passed >> place & 1 == 0 => Err(refusal),
                note => note.map(|(note, _)| (note, mem::take(&mut slot.packet))),
            };
            finish(first + place, result);
        }
        if count < GROUP_LEN {
            return;
        }
    }
}

/// Gives `cipher` the slots as the core's packets. Their keys are borrowed only for that long.
#[inline(always)]
fn lend<S: SequenceKey<Cipher = ChaCha20Poly1305>, T>(
    slots: &mut [Slot<S, T>],
    cipher: impl Fn(&mut [Packet]) -> u32,
) -> u32 {
    let mut keys: [Option<Ref<S>>; GROUP_LEN] = [const { None }; GROUP_LEN];
    let mut packets: [Packet; GROUP_LEN] = array::from_fn(|_| Packet::default());
    let count = slots.len();
    for ((slot, key), packet) in slots.iter_mut().zip(&mut keys).zip(&mut packets) {
        if let Ok((_, sequence)) = slot.note {
            let (key, nonce) =
                (key.insert(sequence.borrow())).cipher_and_nonce(slot.envelope.number);
            let body = &mut slot.packet[HEADER_LEN..];
            *packet = Packet::new(key, &nonce, slot.envelope.aad(), body);
        }
    }
    cipher(&mut packets[..count])
}
