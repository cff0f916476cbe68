//! The worked examples of RFC 7634 and draft-ietf-sshm-chacha20-poly1305.

use std::fs;

use chasse_packet::{esp, ssh};
use serde_json::Value;

use crate::{buffer_around, path_from_env};

struct Vector(Value);

impl Vector {
    fn all_in(name: &str) -> Vec<Self> {
        let path = path_from_env("CHASSE_VECTORS").join(name);
        let file = fs::read(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
        let file: Value = serde_json::from_slice(&file).unwrap();
        let vectors = file["vectors"].as_array().unwrap();
        assert!(!vectors.is_empty());
        vectors.iter().cloned().map(Self).collect()
    }

    fn bytes(&self, field: &str) -> Vec<u8> {
        hex::decode(self.0[field].as_str().unwrap()).unwrap()
    }

    fn array<const LEN: usize>(&self, field: &str) -> [u8; LEN] {
        self.bytes(field).try_into().unwrap()
    }

    fn number(&self, field: &str) -> u64 {
        self.0[field].as_u64().unwrap()
    }
}

/// Opening only: a sender doesn't let its caller choose the IV.
#[test]
fn esp() {
    for vector in Vector::all_in("esp.json") {
        assert_eq!(vector.0["esn"], false);
        let spi = u32::from_be_bytes(vector.array("spi"));
        let receiver = esp::Receiver::new(&vector.array("keymat"), spi, esp::Numbering::Standard);
        let mut packet = vector.bytes("esp");
        let opened = receiver.open(&mut packet).unwrap();
        assert_eq!(opened.payload, vector.bytes("inner_packet"));
        assert_eq!(u64::from(opened.next_header), vector.number("next_header"));
        assert_eq!(opened.sequence_number, vector.number("sequence_number"));
    }
}

#[test]
fn ssh() {
    for vector in Vector::all_in("openssh.json") {
        let (key, clear, wire) = (
            vector.array("key"),
            vector.bytes("packet"),
            vector.bytes("wire"),
        );
        let number = vector.number("sequence_number").try_into().unwrap();
        let padding_start = clear.len() - usize::from(clear[ssh::LENGTH_LEN]);
        let payload = &clear[ssh::HEADER_LEN..padding_start];

        let mut receiver = ssh::Receiver::new(&key, number);
        assert_eq!(
            receiver.packet_len(&wire[..ssh::LENGTH_LEN]),
            Ok(wire.len())
        );
        assert_eq!(receiver.open(&mut wire.clone()).unwrap().payload, payload);

        // The example's padding is random, so the two packets part where it starts.
        let mut buffer = buffer_around(payload, ssh::HEADER_LEN, ssh::MAX_TRAILER_LEN);
        let sealed = ssh::Sender::new(&key, number)
            .seal(&mut buffer, payload.len())
            .unwrap();
        assert_eq!(sealed[..padding_start], wire[..padding_start]);
        assert_eq!(sealed.len(), wire.len());
    }
}
