//! IP packets for the tunnels to carry. They never reach a network, so they have no checksum.

use std::net::{Ipv4Addr, Ipv6Addr};

use crate::pattern;

/// Set aside for experiments, so that no peer parses what follows the header.
const PROTOCOL: u8 = 253;
const HOP_LIMIT: u8 = 64;

pub fn v4(len: usize) -> Vec<u8> {
    let [high, low] = u16::try_from(len).unwrap().to_be_bytes();
    let fields = [0x45, 0, high, low, 0, 0, 0, 0, HOP_LIMIT, PROTOCOL, 0, 0];
    let address = Ipv4Addr::LOCALHOST.octets();
    [&fields[..], &address, &address, &pattern(len - 20)].concat()
}

pub fn v6(len: usize) -> Vec<u8> {
    let [high, low] = u16::try_from(len - 40).unwrap().to_be_bytes();
    let fields = [0x60, 0, 0, 0, high, low, PROTOCOL, HOP_LIMIT];
    let address = Ipv6Addr::LOCALHOST.octets();
    [&fields[..], &address, &address, &pattern(len - 40)].concat()
}
