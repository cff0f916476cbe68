//! chasse's batch calls. Building the packets is timed too, as every caller must do it.

use std::array;
use std::rc::Rc;

use chasse::batch::{self, Packet};
use chasse::{Backend, ChaCha20Poly1305, TAG_LEN};

use super::entry::Entry;
use crate::cipher::{AAD, Algorithm, nonce};
use crate::driver::{Driver, Flow};
use crate::traffic::Message;

/// Calls of `PACKETS` packets. The table must rotate through a multiple of that many keys.
pub fn batched<const PACKETS: usize>(backend: Backend) -> Entry {
    Entry::chasse(
        Algorithm::ChaCha20Poly1305,
        Rc::new(move |keys| {
            assert!(keys.len().is_multiple_of(PACKETS));
            let ciphers = keys
                .iter()
                .map(|key| ChaCha20Poly1305::with_backend(key, backend));
            Box::new(Batches::<PACKETS>(ciphers.collect()))
        }),
    )
}

struct Batches<const PACKETS: usize>(Vec<ChaCha20Poly1305>);

impl<const PACKETS: usize> Batches<PACKETS> {
    /// Cuts each message's text and the room for its tag out of `rest`, where they lie in order.
    #[inline(always)]
    fn packets<'buf, const OPEN: bool>(
        &self,
        mut rest: &'buf mut [u8],
        messages: &[Message; PACKETS],
    ) -> [Packet<'_, 'buf>; PACKETS] {
        let mut position = 0;
        array::from_fn(|index| {
            let message = &messages[index];
            let (range, end) = (message.range(), message.range().end + TAG_LEN);
            let slot = rest
                .split_off_mut(..end - position)
                .expect("the buffer has room for tags");
            let packet = &mut slot[range.start - position..];
            position = end;
            if OPEN {
                packet[range.len()..].copy_from_slice(&message.tag);
            }
            let cipher = &self.0[message.key as usize];
            Packet::new(cipher, &nonce(message.number), AAD, packet)
        })
    }
}

impl<const PACKETS: usize> Driver for Batches<PACKETS> {
    fn seal(&mut self, _: Flow, buffer: &mut [u8], messages: &mut [Message]) {
        for messages in messages.as_chunks_mut().0 {
            batch::seal(&mut self.packets::<false>(buffer, messages))
                .expect("the packets are fresh");
            for message in messages {
                let end = message.range().end;
                message.tag.copy_from_slice(&buffer[end..][..TAG_LEN]);
            }
        }
    }

    fn open(&mut self, _: Flow, buffer: &mut [u8], messages: &[Message]) -> usize {
        let batches = messages.as_chunks().0.iter();
        batches
            .map(|messages| batch::open(&mut self.packets::<true>(buffer, messages)).accepted)
            .sum()
    }
}
