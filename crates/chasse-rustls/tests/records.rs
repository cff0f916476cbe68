//! TLS record protection, against ring's and against damage.

mod common;

use common::{IV, key, ours_and_rings, pattern};
use rustls::crypto::cipher::{
    InboundOpaqueMessage, OutboundChunks, OutboundPlainMessage, make_tls13_aad,
};
use rustls::{
    CipherSuite, ContentType, Error, PeerMisbehaved, ProtocolVersion, SupportedCipherSuite,
};

const SUITES: &[CipherSuite] = &[
    CipherSuite::TLS13_CHACHA20_POLY1305_SHA256,
    #[cfg(feature = "tls12")]
    CipherSuite::TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256,
    #[cfg(feature = "tls12")]
    CipherSuite::TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256,
];

/// A whole record of application data, with its header.
fn seal(suite: SupportedCipherSuite, sequence: u64, payload: OutboundChunks<'_>) -> Vec<u8> {
    let mut encrypter = match suite {
        SupportedCipherSuite::Tls13(suite) => suite.aead_alg.encrypter(key(), IV.into()),
        #[cfg(feature = "tls12")]
        SupportedCipherSuite::Tls12(suite) => suite.aead_alg.encrypter(key(), &IV, &[]),
    };
    let promised_len = encrypter.encrypted_payload_len(payload.len());
    let message = OutboundPlainMessage {
        typ: ContentType::ApplicationData,
        version: ProtocolVersion::TLSv1_2,
        payload,
    };
    let record = encrypter.encrypt(message, sequence).unwrap().encode();
    assert_eq!(record.len(), 5 + promised_len);
    record
}

fn open(
    suite: SupportedCipherSuite,
    sequence: u64,
    record: &[u8],
) -> Result<(ContentType, Vec<u8>), Error> {
    let mut decrypter = match suite {
        SupportedCipherSuite::Tls13(suite) => suite.aead_alg.decrypter(key(), IV.into()),
        #[cfg(feature = "tls12")]
        SupportedCipherSuite::Tls12(suite) => suite.aead_alg.decrypter(key(), &IV),
    };
    let version = u16::from_be_bytes([record[1], record[2]]);
    let mut body = record[5..].to_vec();
    let message = InboundOpaqueMessage::new(record[0].into(), version.into(), &mut body);
    let plain = decrypter.decrypt(message, sequence)?;
    Ok((plain.typ, plain.payload.to_vec()))
}

#[test]
fn records_equal_rings() {
    let text = pattern(16_384);
    for &id in SUITES {
        let [ours, rings] = ours_and_rings(id);
        for len in (0..=1100).chain([1371, 4095, 4096, 4171, 16_383, 16_384]) {
            let text = &text[..len];
            let sequence = (len as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            let record = seal(rings, sequence, text.into());
            assert_eq!(seal(ours, sequence, text.into()), record, "{id:?}, {len}");
            let expected = (ContentType::ApplicationData, text.to_vec());
            assert_eq!(open(ours, sequence, &record), Ok(expected));
        }
    }
}

#[test]
fn any_window_over_chunks_seals_like_its_bytes() {
    let text = pattern(9000);
    let cuts = [0, 0, 1, 17, 17, 64, 65, 700, 703, 5000, 9000, 9000];
    let chunks: Vec<_> = cuts.windows(2).map(|cut| &text[cut[0]..cut[1]]).collect();
    let edges = [0, 1, 2, 16, 17, 18, 64, 699, 700, 701, 4999, 5000, 9000];
    for &id in SUITES {
        let [ours, rings] = ours_and_rings(id);
        for start in edges {
            for end in edges.into_iter().filter(|&end| end >= start) {
                let chunks = &chunks[..];
                assert_eq!(
                    seal(ours, 3, OutboundChunks::Multiple { chunks, start, end }),
                    seal(rings, 3, text[start..end].into()),
                    "{id:?}, {start}..{end}"
                );
            }
        }
    }
}

#[test]
fn damaged_records_are_refused() {
    for &id in SUITES {
        let [ours, _] = ours_and_rings(id);
        let record = seal(ours, 7, pattern(70)[..].into());
        // The length field reaches the decrypter only as the body's length.
        for byte in (0..3).chain(5..record.len()) {
            for bit in 0..8 {
                let mut flipped = record.clone();
                flipped[byte] ^= 1 << bit;
                assert_eq!(open(ours, 7, &flipped), Err(Error::DecryptError), "{byte}");
            }
        }
        for len in 5..record.len() {
            assert_eq!(open(ours, 7, &record[..len]), Err(Error::DecryptError));
        }
        assert_eq!(open(ours, 8, &record), Err(Error::DecryptError));
    }
}

#[test]
fn an_authentic_record_over_16_kib_is_refused() {
    for &id in SUITES {
        let [ours, rings] = ours_and_rings(id);
        let record = seal(rings, 0, pattern(16_385)[..].into());
        assert_eq!(open(ours, 0, &record), Err(Error::PeerSentOversizedRecord));
    }
}

#[test]
fn tls13_padding_is_removed_and_the_type_is_required() {
    let [ours, _] = ours_and_rings(CipherSuite::TLS13_CHACHA20_POLY1305_SHA256);
    let cipher = chasse::ChaCha20Poly1305::new(key().as_ref().try_into().unwrap());
    let open_inner = |inner: &[u8]| {
        let header = make_tls13_aad(inner.len() + 16);
        let mut text = inner.to_vec();
        let tag = cipher.seal_in_place(&IV, &header, &mut text).unwrap();
        open(ours, 0, &[&header[..], &text, &tag].concat())
    };
    assert_eq!(
        open_inner(b"a\0b\x16\0\0\0"),
        Ok((ContentType::Handshake, b"a\0b".to_vec()))
    );
    for typeless in [&[][..], &[0; 40]] {
        let refusal = PeerMisbehaved::IllegalTlsInnerPlaintext.into();
        assert_eq!(open_inner(typeless), Err(refusal));
    }
}
