//! ESP against scapy.

use std::ops::RangeInclusive;
use std::process::Command;

use chasse_packet::Error;
use chasse_packet::esp::{self, Numbering, Receiver, Sender};

use crate::peer::LinePeer;
use crate::{buffer_around, ip, path_from_env};

const KEYMAT: &[u8; esp::KEYMAT_LEN] = b"thirty-two bytes of key, and thesalt";
const SPI: u32 = 0x8102_0304;
const WRAP: u64 = 1 << 32;

#[test]
fn standard_numbers_from_first_to_last() {
    exchange(Numbering::Standard, &[1..=70, WRAP - 40..=WRAP - 1]);
}

#[test]
fn extended_numbers_across_two_wraps() {
    let around = |centre: u64| centre - 20..=centre + 20;
    let runs = [
        1..=70,
        around(WRAP / 2),
        around(WRAP),
        around(3 * WRAP / 2),
        around(2 * WRAP),
    ];
    exchange(Numbering::Extended, &runs);
}

/// An IP packet and its next header. Lengths cover every amount of padding in both versions.
fn inner_packet(number: u64) -> (Vec<u8>, u8) {
    let len = 40 + (number * 37 % 1400) as usize;
    if number.is_multiple_of(3) {
        (ip::v6(len), 41)
    } else {
        (ip::v4(len), 4)
    }
}

/// Sends each run of sequence numbers both ways, as one batch.
fn exchange(numbering: Numbering, runs: &[RangeInclusive<u64>]) {
    let mut scapy = LinePeer::start(
        Command::new(path_from_env("SCAPY_PYTHON"))
            .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/peers/scapy_esp.py"))
            .args([hex::encode(KEYMAT), SPI.to_string()])
            .arg(format!("{numbering:?}").to_lowercase()),
    );
    let (sender, receiver) = (
        Sender::new(KEYMAT, SPI, numbering),
        Receiver::new(KEYMAT, SPI, numbering),
    );
    let mut next = 1;
    for run in runs {
        sender.reserve(run.start() - next).unwrap();
        next = run.end() + 1;
        let numbers: Vec<_> = run.clone().collect();
        to_scapy(&mut scapy, &sender, &numbers);
        from_scapy(&mut scapy, &receiver, &numbers);
    }
}

fn to_scapy(scapy: &mut LinePeer, sender: &Sender, numbers: &[u64]) {
    let inner: Vec<_> = numbers.iter().copied().map(inner_packet).collect();
    let mut buffers: Vec<_> = inner
        .iter()
        .map(|(packet, _)| buffer_around(packet, esp::HEADER_LEN, esp::MAX_TRAILER_LEN))
        .collect();
    let jobs = buffers
        .iter_mut()
        .zip(&inner)
        .map(|(buffer, (packet, next_header))| {
            (sender, &mut buffer[..], packet.len(), *next_header)
        });
    let mut sealed = Vec::new();
    esp::seal_batch(jobs, |_, result| sealed.push(result.unwrap()));
    assert_eq!(sealed.len(), numbers.len());

    for ((number, (inner, _)), sealed) in numbers.iter().zip(&inner).zip(sealed) {
        scapy.send(&format!("open {number} {}", hex::encode(&sealed)));
        assert_eq!(
            scapy.receive(),
            [&[inner[0] >> 4], &inner[..]].concat(),
            "{number}"
        );
        // Given our IV, scapy must arrive at our very bytes, padding included.
        scapy.send(&format!(
            "seal {number} {} {number:016x}",
            hex::encode(inner)
        ));
        assert_eq!(scapy.receive(), sealed, "{number}");
    }
}

fn from_scapy(scapy: &mut LinePeer, receiver: &Receiver, numbers: &[u64]) {
    // Backwards, so that the numbers before a wrap arrive after it.
    let (mut packets, mut expected) = (Vec::new(), Vec::new());
    for &number in numbers.iter().rev() {
        let (inner, next_header) = inner_packet(number);
        scapy.send(&format!("seal {number} {}", hex::encode(&inner)));
        packets.push(scapy.receive());
        expected.push((number, inner, next_header));
    }
    let mut replays = packets.clone();

    let mut received = Vec::new();
    esp::open_batch(
        packets.iter_mut().map(Vec::as_mut_slice),
        |_| Some(receiver),
        |_, result| {
            let opened = result.unwrap();
            received.push((
                opened.sequence_number,
                opened.payload.to_vec(),
                opened.next_header,
            ));
        },
    );
    assert_eq!(received, expected);
    for replay in &mut replays {
        assert_eq!(receiver.open(replay), Err(Error::Replayed));
    }
}
