//! chasse-packet, used as a tunnel or an SSH stack would use it.

use std::array;

use chasse_packet::esp::{self, Numbering};
use chasse_packet::{ssh, wireguard};

use super::rival::{
    Buffer, FIRST_SPI, HEADER_LEN, IPV4, MTU, Rival, SESSIONS, TAG_LEN, esp_text_len, key,
    wireguard_text_len,
};

fn datagrams(buffers: &mut [Buffer], text_len: usize) -> impl Iterator<Item = &mut [u8]> {
    let packet_len = HEADER_LEN + text_len + TAG_LEN;
    (buffers.iter_mut()).map(move |buffer| &mut buffer.0[..packet_len])
}

pub struct WireGuard<const BATCH: bool>([(wireguard::Sender, wireguard::Receiver); SESSIONS]);

impl<const BATCH: bool> WireGuard<BATCH> {
    pub fn new() -> Self {
        Self(array::from_fn(|id| {
            let sender = wireguard::Sender::new(&key(id), id as u32, MTU as u16);
            (sender, wireguard::Receiver::new(&key(id), id as u32))
        }))
    }
}

impl<const BATCH: bool> Rival for WireGuard<BATCH> {
    fn seal(&mut self, buffers: &mut [Buffer], len: usize) {
        let sessions = self.0.iter().cycle().zip(buffers);
        if !BATCH {
            return sessions
                .for_each(|((it, _), buffer)| assert!(it.seal(&mut buffer.0, len).is_ok()));
        }
        wireguard::seal_batch(
            sessions.map(|((sender, _), buffer)| (sender, &mut buffer.0[..], len)),
            |_, result| assert!(result.is_ok()),
        );
    }

    fn open(&mut self, buffers: &mut [Buffer], len: usize) {
        let packets = datagrams(buffers, wireguard_text_len(len));
        if !BATCH {
            let sessions = self.0.iter().cycle().zip(packets);
            return sessions.for_each(|((_, it), packet)| assert!(it.open(packet).is_ok()));
        }
        wireguard::open_batch(
            packets,
            |id| Some(&self.0.get(id as usize)?.1),
            |_, result| assert!(result.is_ok()),
        );
    }
}

pub struct Esp<const BATCH: bool>([(esp::Sender, esp::Receiver); SESSIONS]);

impl<const BATCH: bool> Esp<BATCH> {
    pub fn new() -> Self {
        Self(array::from_fn(|id| {
            let (keymat, spi) = (key(id), FIRST_SPI + id as u32);
            (
                esp::Sender::new(&keymat, spi, Numbering::Extended),
                esp::Receiver::new(&keymat, spi, Numbering::Extended),
            )
        }))
    }
}

impl<const BATCH: bool> Rival for Esp<BATCH> {
    fn seal(&mut self, buffers: &mut [Buffer], len: usize) {
        let sessions = self.0.iter().cycle().zip(buffers);
        if !BATCH {
            return sessions
                .for_each(|((it, _), buffer)| assert!(it.seal(&mut buffer.0, len, IPV4).is_ok()));
        }
        esp::seal_batch(
            sessions.map(|((sender, _), buffer)| (sender, &mut buffer.0[..], len, IPV4)),
            |_, result| assert!(result.is_ok()),
        );
    }

    fn open(&mut self, buffers: &mut [Buffer], len: usize) {
        let packets = datagrams(buffers, esp_text_len(len));
        if !BATCH {
            let sessions = self.0.iter().cycle().zip(packets);
            return sessions.for_each(|((_, it), packet)| assert!(it.open(packet).is_ok()));
        }
        esp::open_batch(
            packets,
            |spi| Some(&self.0.get((spi - FIRST_SPI) as usize)?.1),
            |_, result| assert!(result.is_ok()),
        );
    }
}

pub struct Ssh(ssh::Sender, ssh::Receiver);

impl Ssh {
    pub fn new() -> Self {
        Self(ssh::Sender::new(&key(0), 0), ssh::Receiver::new(&key(0), 0))
    }
}

impl Rival for Ssh {
    fn seal(&mut self, buffers: &mut [Buffer], len: usize) {
        for buffer in buffers {
            let packet = &mut buffer.0[HEADER_LEN - ssh::HEADER_LEN..];
            self.0.seal(packet, len).unwrap();
        }
    }

    fn open(&mut self, buffers: &mut [Buffer], _: usize) {
        for buffer in buffers {
            let packet = &mut buffer.0[HEADER_LEN - ssh::HEADER_LEN..];
            self.1.open(packet).unwrap();
        }
    }
}
