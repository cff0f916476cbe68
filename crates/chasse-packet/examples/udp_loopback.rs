//! Sends batches of WireGuard transport messages, from four sessions, over loopback UDP.
//! Each batch is followed by a replay and a damaged packet, which the receiver refuses.
//!
//! Run it with `cargo run --release -p chasse-packet --example udp_loopback`.

use std::collections::HashMap;
use std::error::Error;
use std::net::{Ipv4Addr, UdpSocket};
use std::time::Duration;

use chasse_packet::Error::{Authentication, Replayed};
use chasse_packet::wireguard::{self, HEADER_LEN, MAX_TRAILER_LEN, Receiver, Sender};

const SESSIONS: u32 = 4;
const BATCHES: usize = 100;
const BATCH_LEN: usize = 30;
const MTU: u16 = 1420;
const PAYLOAD: [u8; MTU as usize] = [b'x'; MTU as usize];

type Buffer = [u8; HEADER_LEN + MTU as usize + MAX_TRAILER_LEN];

fn main() -> Result<(), Box<dyn Error>> {
    let (mut senders, mut receivers) = (Vec::new(), HashMap::new());
    for index in 0..SESSIONS {
        // A real program gets the key and the index from its handshake.
        let key = chasse::generate_key()?;
        senders.push(Sender::new(&key, index, MTU));
        receivers.insert(index, Receiver::new(&key, index));
    }

    let inbound = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0))?;
    let outbound = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0))?;
    outbound.connect(inbound.local_addr()?)?;
    inbound.connect(outbound.local_addr()?)?;
    inbound.set_read_timeout(Some(Duration::from_secs(60)))?;

    let mut buffers = vec![[0; size_of::<Buffer>()]; BATCH_LEN + 2];
    let (mut delivered, mut refused) = (0, HashMap::new());
    for _ in 0..BATCHES {
        send_batch(&outbound, &senders, &mut buffers[..BATCH_LEN])?;

        // On Linux, one `recvmmsg` would replace this loop.
        let mut datagrams = Vec::new();
        for buffer in &mut buffers {
            let len = inbound.recv(buffer)?;
            datagrams.push(&mut buffer[..len]);
        }
        wireguard::open_batch(
            datagrams,
            |index| receivers.get(&index),
            |_, result| match result {
                Ok(opened) => delivered += usize::from(*opened.payload == PAYLOAD),
                Err(error) => *refused.entry(error).or_insert(0) += 1,
            },
        );
    }

    println!("{delivered} packets delivered to {SESSIONS} sessions");
    for (error, count) in &refused {
        println!("{count} refused: {error}");
    }
    let expected = HashMap::from([(Replayed, BATCHES), (Authentication, BATCHES)]);
    if delivered != BATCHES * BATCH_LEN || refused != expected {
        return Err("some packets got the wrong verdict".into());
    }
    Ok(())
}

fn send_batch(
    socket: &UdpSocket,
    senders: &[Sender],
    buffers: &mut [Buffer],
) -> Result<(), Box<dyn Error>> {
    let outgoing = senders.iter().cycle().zip(buffers).map(|(sender, buffer)| {
        // A tunnel would read from its device straight into this part of the buffer.
        buffer[HEADER_LEN..][..PAYLOAD.len()].copy_from_slice(&PAYLOAD);
        (sender, &mut buffer[..], PAYLOAD.len())
    });
    let mut results = Vec::new();
    wireguard::seal_batch(outgoing, |_, result| results.push(result));
    let mut packets = results.into_iter().collect::<Result<Vec<_>, _>>()?;
    for packet in &packets {
        socket.send(packet)?;
    }

    let packet = &mut packets[0];
    socket.send(packet)?;
    packet[HEADER_LEN - 2] ^= 1; // a counter far ahead, which the tag doesn't match
    socket.send(packet)?;
    Ok(())
}
