//! QUIC packet and header protection, against ring's and against damage.

mod common;

use common::{IV, key, ours_and_rings, pattern};
use rustls::{CipherSuite, Error, quic};

fn algorithms() -> [&'static dyn quic::Algorithm; 2] {
    ours_and_rings(CipherSuite::TLS13_CHACHA20_POLY1305_SHA256)
        .map(|suite| suite.tls13().unwrap().quic.unwrap())
}

#[test]
fn packets_equal_rings() {
    let [ours, rings] = algorithms().map(|algorithm| algorithm.packet_key(key(), IV.into()));
    for (path, number) in [(0, 0), (0, (1 << 62) - 1), (0x0102_0304, 0x0506_0708_090a)] {
        for len in [0, 1, 63, 64, 65, 1200, 1452] {
            let [mut sealed, expected] = [&ours, &rings].map(|key| {
                let mut text = pattern(len);
                let tag = key.encrypt_in_place_for_path(path, number, b"header", &mut text);
                [&text, tag.unwrap().as_ref()].concat()
            });
            assert_eq!(sealed, expected);
            let opened = ours.decrypt_in_place_for_path(path, number, b"header", &mut sealed);
            assert_eq!(opened, Ok(&pattern(len)[..]));
        }
    }
    assert_eq!(ours.tag_len(), rings.tag_len());
    assert_eq!(ours.integrity_limit(), rings.integrity_limit());
    assert_eq!(ours.confidentiality_limit(), rings.confidentiality_limit());
}

#[test]
fn threads_share_a_key_with_numbers_in_any_order() {
    let [ours, rings] = algorithms().map(|algorithm| algorithm.packet_key(key(), IV.into()));
    let exchange = || {
        for number in (0..2000).chain([1999, 5, 5, 6, 7]).chain(3000..3050) {
            let len = [64, 64, 64, 64, 64, 300, 1200][number as usize % 7];
            let [mut sealed, expected] = [&ours, &rings].map(|key| {
                let mut text = pattern(len);
                let tag = key.encrypt_in_place(number, b"header", &mut text);
                [&text, tag.unwrap().as_ref()].concat()
            });
            assert_eq!(sealed, expected, "packet {number}");
            let opened = ours.decrypt_in_place(number, b"header", &mut sealed);
            assert_eq!(opened, Ok(&pattern(len)[..]));
        }
    };
    exchange();
    std::thread::scope(|scope| [(); 3].map(|()| drop(scope.spawn(exchange))));
}

#[test]
fn a_refused_packet_is_left_as_it_came() {
    let key = algorithms()[0].packet_key(key(), IV.into());
    let mut packet = pattern(100);
    let tag = key.encrypt_in_place(9, b"header", &mut packet).unwrap();
    packet.extend(tag.as_ref());

    for (number, header, len) in [
        (10, b"header", 116),
        (9, b"Header", 116),
        (9, b"header", 115),
        (9, b"header", 15),
        (9, b"header", 0),
    ] {
        let mut received = packet[..len].to_vec();
        let outcome = key.decrypt_in_place(number, header, &mut received);
        assert_eq!(outcome, Err(Error::DecryptError));
        assert_eq!(received, packet[..len]);
    }
    let opened = key.decrypt_in_place(9, b"header", &mut packet);
    assert_eq!(opened, Ok(&pattern(100)[..]));
}

#[test]
fn headers_equal_rings() {
    let [ours, rings] = algorithms().map(|algorithm| algorithm.header_protection_key(key()));
    // The second sample selects ChaCha's last block.
    for sample in [pattern(ours.sample_len()), vec![0xff; 16]] {
        for first in 0..=u8::MAX {
            for field_len in 0..=4 {
                let plain = (first, pattern(field_len));
                let [mut header, expected] = [&ours, &rings].map(|key| {
                    let (mut first, mut number) = plain.clone();
                    key.encrypt_in_place(&sample, &mut first, &mut number)
                        .unwrap();
                    (first, number)
                });
                assert_eq!(header, expected);
                ours.decrypt_in_place(&sample, &mut header.0, &mut header.1)
                    .unwrap();
                assert_eq!(header, plain);
            }
        }
    }
}

#[test]
fn wrong_lengths_leave_the_header_alone() {
    let key = algorithms()[0].header_protection_key(key());
    for (sample_len, field_len) in [(0, 4), (15, 4), (17, 4), (16, 5)] {
        let sample = pattern(sample_len);
        let (mut first, mut number) = (0x43, pattern(field_len));
        let protected = key.encrypt_in_place(&sample, &mut first, &mut number);
        assert!(matches!(protected, Err(Error::General(_))));
        assert_eq!((first, number), (0x43, pattern(field_len)));
    }
}
