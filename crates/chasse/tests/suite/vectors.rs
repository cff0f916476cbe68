//! Public known-answer files, read from the folder that `CHASSE_VECTORS` names. Each vector checks
//! the reference as well as the library.

use crate::support::case::Case;
use crate::support::stream;
use crate::{poly1305, reference};
use chasse::Backend;
use chasse::hazmat::hchacha20;
use chasse::quic::HeaderKey;
use serde_json::Value;

struct Vector(Value);

impl Vector {
    fn bytes(&self, field: &str) -> Vec<u8> {
        hex::decode(self.0[field].as_str().expect(field)).unwrap()
    }

    fn array<const LEN: usize>(&self, field: &str) -> [u8; LEN] {
        self.bytes(field).try_into().expect(field)
    }

    fn number(&self, field: &str) -> u64 {
        self.0[field].as_u64().expect(field)
    }
}

/// The vectors with 256-bit keys, of which there must be `count`.
fn load(name: &str, count: usize) -> Vec<Vector> {
    let folder = std::env::var_os("CHASSE_VECTORS").expect("CHASSE_VECTORS must name the folder");
    let path = std::path::Path::new(&folder).join(format!("{name}.json"));
    let text = std::fs::read(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    let file: Value = serde_json::from_slice(&text).unwrap();
    let all = file["vectors"]
        .as_array()
        .unwrap()
        .iter()
        .cloned()
        .map(Vector);
    let usable: Vec<_> = all
        .filter(|vector| vector.bytes("key").len() == 32)
        .collect();
    assert_eq!(usable.len(), count, "{name}");
    usable
}

fn check_stream<const N: usize>(vector: &Vector) {
    let (key, nonce) = (vector.array("key"), vector.array::<N>("nonce"));
    let (rounds, start) = (
        vector.number("rounds") as usize,
        64 * u128::from(vector.number("counter")),
    );
    let keystream = reference::xor(&vector.bytes("plaintext"), &vector.bytes("ciphertext"));
    assert_eq!(
        reference::keystream(rounds, &key, &nonce, start, keystream.len()),
        keystream
    );
    stream::check_all_rounds(&key, &nonce, start, keystream.len());
}

fn check_aead<const N: usize>(vector: &Vector) {
    let (aad, ciphertext) = (vector.bytes("aad"), vector.bytes("ciphertext"));
    let case = Case::<N>::from_ciphertext(
        vector.array("key"),
        vector.array("nonce"),
        &aad,
        &ciphertext,
    );
    assert_eq!(case.plaintext, vector.bytes("plaintext"));
    assert_eq!(case.tag, vector.array("tag"));
    case.check();
}

#[test]
#[ignore = "needs CHASSE_VECTORS"]
fn streams() {
    load("chacha_original", 29)
        .iter()
        .for_each(check_stream::<8>);
    load("chacha20_ietf", 10)
        .iter()
        .for_each(check_stream::<12>);
    load("xchacha20", 2).iter().for_each(check_stream::<24>);
}

#[test]
#[ignore = "needs CHASSE_VECTORS"]
fn aeads() {
    load("chacha20poly1305_original", 1)
        .iter()
        .for_each(check_aead::<8>);
    load("chacha20poly1305", 4)
        .iter()
        .for_each(check_aead::<12>);
    load("xchacha20poly1305", 1)
        .iter()
        .for_each(check_aead::<24>);
}

#[test]
#[ignore = "needs CHASSE_VECTORS"]
fn macs() {
    for vector in load("poly1305", 14) {
        let (key, message, tag) = (
            vector.array("key"),
            vector.bytes("message"),
            vector.array("tag"),
        );
        assert_eq!(reference::poly1305(&key, &message), tag);
        poly1305::check(&key, &message, message.len() / 2, tag);
    }
}

#[test]
#[ignore = "needs CHASSE_VECTORS"]
fn derived_keys() {
    for vector in load("poly1305_keygen", 6) {
        let (key, nonce, expected) = (
            vector.array("key"),
            vector.array("nonce"),
            vector.array("poly1305_key"),
        );
        assert_eq!(reference::one_time_key(&key, &nonce), expected);
        stream::check::<20, 12>(&key, &nonce, 0, &expected);
    }
    for vector in load("hchacha20", 1) {
        let (key, input, expected) = (
            vector.array("key"),
            vector.array("input"),
            vector.array("output"),
        );
        assert_eq!(reference::hchacha(20, &key, &input), expected);
        assert_eq!(hchacha20(&key, &input), expected);
    }
}

#[test]
#[ignore = "needs CHASSE_VECTORS"]
fn quic() {
    for vector in load("quic", 1) {
        let (header, sealed) = (
            vector.bytes("unprotected_header"),
            vector.bytes("payload_ciphertext"),
        );
        let ciphertext = &sealed[..sealed.len() - 16];
        let case = Case::<12>::from_ciphertext(
            vector.array("key"),
            vector.array("nonce"),
            &header,
            ciphertext,
        );
        assert_eq!(case.plaintext, vector.bytes("payload_plaintext"));
        assert_eq!(case.sealed(), sealed);
        case.check();
        for backend in Backend::available() {
            let key = HeaderKey::with_backend(&vector.array("hp"), backend);
            assert_eq!(key.mask(&vector.array("sample")), vector.array("mask"));
        }
    }
}
