//! The core's batch alone: no headers, counters, padding or window.

use std::array;

use chasse::ChaCha20Poly1305;
use chasse::batch::{self, Packet};

use super::rival::{BATCH_LEN, Buffer, HEADER_LEN, Rival, SESSIONS, TAG_LEN, key};

#[derive(Clone)]
pub struct Batch {
    ciphers: [ChaCha20Poly1305; SESSIONS],
    aad: Vec<u8>,
    /// What the format pads a payload to.
    text_len: fn(usize) -> usize,
}

impl Batch {
    pub fn of(aad_len: usize, text_len: fn(usize) -> usize) -> Self {
        Self {
            ciphers: array::from_fn(|session| ChaCha20Poly1305::new(&key(session))),
            aad: vec![0; aad_len],
            text_len,
        }
    }

    fn packets<'b>(&self, buffers: &'b mut [Buffer], len: usize) -> [Packet<'_, 'b>; BATCH_LEN] {
        let (mut buffers, len) = (buffers.iter_mut(), (self.text_len)(len));
        array::from_fn(|i| {
            let body = &mut buffers.next().unwrap().0[HEADER_LEN..][..len + TAG_LEN];
            Packet::new(&self.ciphers[i % SESSIONS], &[0; 12], &self.aad, body)
        })
    }
}

impl Rival for Batch {
    fn seal(&mut self, buffers: &mut [Buffer], len: usize) {
        batch::seal(&mut self.packets(buffers, len)).unwrap();
    }

    fn open(&mut self, buffers: &mut [Buffer], len: usize) {
        let tally = batch::open(&mut self.packets(buffers, len));
        assert_eq!(tally.accepted, BATCH_LEN);
    }
}
