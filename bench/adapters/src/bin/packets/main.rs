//! Packets per second with chasse-packet, with the same framing over ring, and with no framing.

mod bare;
mod framed;
mod over_ring;
// The very window that chasse-packet uses, so that the rivals differ only in the cipher.
#[path = "../../../../../crates/chasse-packet/src/window.rs"]
mod window;

use adapter_speed::{Laps, Step, take_turns, time};
use chasse_packet::Error;

const BATCH_LEN: usize = 32;
const SESSIONS: usize = 4;
const MTU: usize = 1420;
/// Where a datagram's payload starts. An SSH packet starts later, so that its payload does too.
const HEADER_LEN: usize = 16;
const TAG_LEN: usize = chasse::TAG_LEN;
const IPV4: u8 = 4;

#[derive(Clone, PartialEq)]
#[repr(align(64))]
struct Buffer([u8; 1536]);

/// Both halves of some sessions. Buffer `i` belongs to datagram session `i % SESSIONS`.
trait Rival: 'static {
    fn seal(&mut self, buffers: &mut [Buffer], payload_len: usize);
    /// Panics unless every packet is accepted.
    fn open(&mut self, buffers: &mut [Buffer], payload_len: usize);
}

fn wireguard_text_len(payload_len: usize) -> usize {
    payload_len.next_multiple_of(16).min(MTU)
}

fn esp_text_len(payload_len: usize) -> usize {
    (payload_len + 2).next_multiple_of(4)
}

fn key<const LEN: usize>(session: usize) -> [u8; LEN] {
    std::array::from_fn(|i| (session + i) as u8)
}

fn buffers() -> Vec<Buffer> {
    vec![Buffer(std::array::from_fn(|i| i as u8)); BATCH_LEN]
}

fn step(mut rival: impl Rival, payload_len: usize) -> Step {
    let mut buffers = buffers();
    Box::new(move || {
        let sealing = time(|| rival.seal(&mut buffers, payload_len));
        [sealing, time(|| rival.open(&mut buffers, payload_len))]
    })
}

/// The steps of two rivals that have been seen to write the same packets.
fn same_framing(mut ours: impl Rival, mut ring: impl Rival, payload_len: usize) -> [Step; 2] {
    let (mut from_ours, mut from_ring) = (buffers(), buffers());
    ours.seal(&mut from_ours, payload_len);
    ring.seal(&mut from_ring, payload_len);
    assert!(from_ours == from_ring, "the two framings differ");
    ours.open(&mut from_ring, payload_len);
    ring.open(&mut from_ours, payload_len);
    [step(ours, payload_len), step(ring, payload_len)]
}

fn print_row(format: &str, len: usize, ours: &Laps, ring: &Laps, bare: Option<&Laps>) {
    let pair = |figure: &dyn Fn(usize) -> String| format!("{} / {}", figure(0), figure(1));
    let millions = |laps: &Laps| {
        pair(&|half| {
            format!(
                "{:.2}",
                BATCH_LEN as f64 / 1e6 / laps.seconds(|lap| lap[half])
            )
        })
    };
    let speed = pair(&|half| format!("{:.2}×", ring.time_relative_to(ours, |lap| lap[half])));
    let framing = bare.map_or(String::new(), |bare| {
        let added = |half| ours.time_relative_to(bare, |lap| lap[half]) - 1.0;
        pair(&|half| format!("{:.1}%", 100.0 * added(half)))
    });
    let (ours, ring) = (millions(ours), millions(ring));
    println!("| {format} | {len} | {ours} | {ring} | {speed} | {framing} |");
}

fn main() {
    let backend = chasse::Backend::detect().name();
    println!("Back end: {backend}. Each cell is sealing / opening.\n");
    println!("| Format | Payload | Million packets/s | Over ring | Speed | Framing adds |");
    println!("|---|--:|--:|--:|--:|--:|");
    for len in [64, 576, MTU] {
        let [ours, ring] = same_framing(framed::WireGuard::new(), over_ring::WireGuard::new(), len);
        let bare = step(bare::Batch::new(0), wireguard_text_len(len));
        let [ours, ring, bare] = take_turns([ours, ring, bare]);
        print_row("WireGuard", len, &ours, &ring, Some(&bare));
    }
    for len in [64, 576, MTU] {
        let [ours, ring] = same_framing(framed::Esp::new(), over_ring::Esp::new(), len);
        let bare = step(bare::Batch::new(12), esp_text_len(len));
        let [ours, ring, bare] = take_turns([ours, ring, bare]);
        print_row("ESP", len, &ours, &ring, Some(&bare));
    }
    for len in [64, 576, MTU] {
        let [ours, ring] = take_turns(same_framing(framed::Ssh::new(), over_ring::Ssh::new(), len));
        print_row("SSH", len, &ours, &ring, None);
    }
}
