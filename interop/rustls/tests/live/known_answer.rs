//! The ChaCha20-Poly1305 packet of RFC 9001, appendix A.5, through rustls's QUIC interface.

use std::fs;

use rustls::CipherSuite;
use serde_json::Value;

use crate::path_from_env;
use crate::setup::provider;

fn bytes(vector: &Value, field: &str) -> Vec<u8> {
    hex::decode(vector[field].as_str().unwrap()).unwrap()
}

fn array<const LEN: usize>(vector: &Value, field: &str) -> [u8; LEN] {
    bytes(vector, field).try_into().unwrap()
}

#[test]
fn quic_packets() {
    let path = path_from_env("CHASSE_VECTORS").join("quic.json");
    let file = fs::read(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    let file: Value = serde_json::from_slice(&file).unwrap();
    let vectors = file["vectors"].as_array().unwrap();
    assert!(!vectors.is_empty());

    let mut suites = provider().cipher_suites.into_iter();
    let suite = suites.find(|suite| suite.suite() == CipherSuite::TLS13_CHACHA20_POLY1305_SHA256);
    assert!(chasse_rustls::is_accelerated(suite.unwrap()));
    let algorithm = suite.unwrap().tls13().unwrap().quic.unwrap();

    for vector in vectors {
        let packet_key =
            algorithm.packet_key(array(vector, "key").into(), array(vector, "iv").into());
        let header_key = algorithm.header_protection_key(array(vector, "hp").into());
        let number = vector["packet_number"].as_u64().unwrap();
        let plain_header = bytes(vector, "unprotected_header");
        let plaintext = bytes(vector, "payload_plaintext");

        let (mut header, mut body) = (plain_header.clone(), plaintext.clone());
        let tag = packet_key.encrypt_in_place(number, &header, &mut body);
        body.extend(tag.unwrap().as_ref());

        // The sample starts four bytes after the packet number does.
        let number_len = usize::from(header[0] & 3) + 1;
        let number_start = header.len() - number_len;
        let sample = &body[4 - number_len..][..16];
        let (front, number_field) = header.split_at_mut(number_start);
        header_key
            .encrypt_in_place(sample, &mut front[0], number_field)
            .unwrap();
        assert_eq!(
            [&*front, number_field, &body].concat(),
            bytes(vector, "packet")
        );

        header_key
            .decrypt_in_place(sample, &mut front[0], number_field)
            .unwrap();
        assert_eq!(header, plain_header);
        let opened = packet_key.decrypt_in_place(number, &header, &mut body);
        assert_eq!(opened, Ok(&plaintext[..]));
    }
}
