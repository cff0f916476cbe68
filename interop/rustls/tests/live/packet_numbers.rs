//! RFC 9001, section 9.5: the work on a QUIC packet must not depend on its number.
//!
//! This program runs itself under callgrind, which counts the instructions of each `counted` call.

use std::process::Command;
use std::{env, fs};

use chasse_rustls::is_accelerated;
use rustls::crypto::cipher::{AeadKey, OutboundPlainMessage};
use rustls::{ContentType, ProtocolVersion};

use crate::setup::provider;

/// Enough for a TLS key to start looking ahead.
const IN_ORDER: u64 = 72;
/// After the packets in order: the next, a gap, a distant one and an old one.
const NUMBERS: [u64; 4] = [IN_ORDER, IN_ORDER + 1, 1 << 40, 2];
const LENS: [usize; 2] = [48, 1200];

#[expect(unsafe_code, reason = "callgrind finds it by this name")]
#[unsafe(no_mangle)]
#[inline(never)]
fn counted(work: &mut dyn FnMut()) {
    work();
}

/// For each length, sealing, opening and refusing in QUIC; and last, sealing in TLS.
#[test]
#[ignore = "the next test runs it under callgrind"]
fn calls() {
    let suites = provider().cipher_suites.into_iter();
    let suite = suites
        .filter(|suite| is_accelerated(*suite))
        .find_map(|suite| suite.tls13());
    let suite = suite.unwrap();
    let (key, iv) = (|| AeadKey::from([7; 32]), || [9; 12].into());
    let packet_key = || suite.quic.unwrap().packet_key(key(), iv());
    let sealed = |number, len| {
        let mut text = vec![0; len];
        let tag = packet_key().encrypt_in_place(number, b"", &mut text);
        [&text, tag.unwrap().as_ref()].concat()
    };
    for len in LENS {
        for header in [None, Some(&b""[..]), Some(b"forged")] {
            for last in NUMBERS {
                let key = packet_key();
                // The same buffer each time, as its alignment could change the count.
                let mut buffer = [0; 1216];
                for (index, number) in (0..).zip((0..IN_ORDER).chain([last])) {
                    let packet = &mut buffer[..len + 16];
                    packet.copy_from_slice(&sealed(number, len));
                    let mut work = |header: Option<&[u8]>| match header {
                        None => assert!(
                            key.encrypt_in_place(number, b"", &mut packet[..len])
                                .is_ok()
                        ),
                        Some(header) => {
                            let verdict = key.decrypt_in_place(number, header, packet);
                            assert_eq!(verdict.is_ok(), header.is_empty());
                        }
                    };
                    match index {
                        IN_ORDER => counted(&mut || work(header)),
                        _ => work(header.and(Some(b""))),
                    }
                }
            }
        }
    }
    for last in NUMBERS {
        let mut encrypter = suite.aead_alg.encrypter(key(), iv());
        let mut seal = |number| {
            let record = OutboundPlainMessage {
                typ: ContentType::ApplicationData,
                version: ProtocolVersion::TLSv1_2,
                payload: [0; 48][..].into(),
            };
            encrypter.encrypt(record, number).unwrap();
        };
        (0..IN_ORDER).for_each(&mut seal);
        counted(&mut || seal(last));
    }
}

#[test]
fn a_quic_packet_takes_the_same_instructions_with_any_number() {
    let folder = tempfile::tempdir().unwrap();
    let outcome = Command::new("valgrind")
        .args(["--tool=callgrind", "--callgrind-out-file=counts"])
        .args(["--toggle-collect=counted", "--dump-after=counted"])
        .arg(env::current_exe().unwrap())
        .args(["--ignored", "--exact", "packet_numbers::calls"])
        .current_dir(&folder)
        .output()
        .expect("valgrind is needed");
    assert!(outcome.status.success(), "{outcome:?}");
    let counts: Vec<u64> = (1..)
        .map_while(|call| fs::read_to_string(folder.path().join(format!("counts.{call}"))).ok())
        .map(|dump| {
            let total = dump.lines().find_map(|line| line.strip_prefix("totals: "));
            total.unwrap().parse().unwrap()
        })
        .collect();

    let (tls, quic) = counts
        .as_chunks::<{ NUMBERS.len() }>()
        .0
        .split_last()
        .unwrap();
    assert_eq!(quic.len(), 3 * LENS.len());
    for counts in quic {
        assert!(counts[0] > 0 && *counts == [counts[0]; 4], "{quic:?}");
    }
    // TLS does look ahead, so the method must see a difference there.
    assert!(tls[0].abs_diff(tls[2]) > 100, "{tls:?}");
}
