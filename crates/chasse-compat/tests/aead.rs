//! The AEADs against the `chacha20poly1305` crate's.

mod common;

use chasse_compat::chacha20poly1305::aead::inout::InOutBuf;
use chasse_compat::chacha20poly1305::{
    AeadInOut, ChaCha8Poly1305, ChaCha20Poly1305, KeyInit, XChaCha20Poly1305,
};

common::on_both_sides! {
    use {aead_stream, chacha20, chacha20poly1305};

    use aead_stream::{DecryptorBE32, EncryptorBE32};
    use chacha20::ChaCha20Legacy;
    use chacha20poly1305::aead::{self, Aead, Generate, Payload, inout::InOutBuf};
    use chacha20poly1305::{
        AeadInOut, ChaCha8Poly1305, ChaCha12Poly1305, ChaCha20Poly1305, ChaChaPoly1305, Error,
        Key, KeyInit, Nonce, Tag, XChaCha8Poly1305, XChaCha12Poly1305, XChaCha20Poly1305, XNonce,
        consts::U8,
    };

    use crate::common::pattern;

    fn seal_every_way<A: AeadInOut + KeyInit + Clone>(aad: &[u8], msg: &[u8]) -> Vec<u8> {
        assert!(A::new_from_slice(&[0; 31]).is_err());
        let cipher = A::new_from_slice(&pattern(32)).unwrap().clone();
        let nonce = aead::Nonce::<A>::from_fn(|index| 0xa0 + index as u8);

        let sealed = cipher.encrypt(&nonce, Payload { msg, aad }).unwrap();
        assert_eq!(cipher.decrypt(&nonce, Payload { msg: &sealed, aad }).unwrap(), msg);
        let forged = Payload { msg: &sealed, aad: b"forged" };
        assert_eq!(cipher.decrypt(&nonce, forged), Err(Error));

        let mut ciphertext = vec![0xee; msg.len()];
        let apart = InOutBuf::new(msg, &mut ciphertext).unwrap();
        let tag = cipher.encrypt_inout_detached(&nonce, aad, apart).unwrap();
        assert_eq!([&ciphertext[..], &tag].concat(), sealed);

        let mut opened = vec![0xee; msg.len()];
        let apart = InOutBuf::new(&ciphertext, &mut opened).unwrap();
        cipher.decrypt_inout_detached(&nonce, aad, apart, &tag).unwrap();
        assert_eq!(opened, msg);

        let mut buffer = sealed.clone();
        assert_eq!(cipher.decrypt_in_place(&nonce, b"forged", &mut buffer), Err(Error));
        assert_eq!(buffer, sealed);
        sealed
    }

    pub fn seal_with_every_aead(aad: &[u8], text: &[u8]) -> [Vec<u8>; 7] {
        [
            seal_every_way::<ChaCha20Poly1305>(aad, text),
            seal_every_way::<ChaCha12Poly1305>(aad, text),
            seal_every_way::<ChaCha8Poly1305>(aad, text),
            seal_every_way::<XChaCha20Poly1305>(aad, text),
            seal_every_way::<XChaCha12Poly1305>(aad, text),
            seal_every_way::<XChaCha8Poly1305>(aad, text),
            seal_every_way::<ChaChaPoly1305<ChaCha20Legacy, U8>>(aad, text),
        ]
    }

    pub fn seal_in_segments(first: &[u8], last: &[u8]) -> [Vec<u8>; 2] {
        let (key, nonce) = (Key::from([1; 32]), [2; 19].into());
        let mut encryptor = EncryptorBE32::<XChaCha20Poly1305>::new(&key, &nonce);
        let head = encryptor.encrypt_next(first).unwrap();
        let tail = encryptor.encrypt_last(last).unwrap();

        let decryptor = || DecryptorBE32::from_aead(XChaCha20Poly1305::new(&key), &nonce);
        assert_eq!(decryptor().decrypt_last(&head[..]), Err(Error), "a truncated stream");
        let mut decryptor = decryptor();
        assert_eq!(decryptor.decrypt_next(&head[..]).unwrap(), first);
        assert_eq!(decryptor.decrypt_last(&tail[..]).unwrap(), last);
        [head, tail]
    }

    #[test]
    fn keys_and_nonces_are_generated() {
        assert_ne!(Key::generate(), Key::generate());
        assert_ne!(Nonce::generate(), Nonce::generate());
        assert_ne!(XNonce::generate(), XNonce::generate());
    }

    #[test]
    fn input_shorter_than_a_tag_is_refused() {
        let cipher = ChaCha20Poly1305::new(&Key::default());
        assert_eq!(cipher.decrypt(&Nonce::default(), &Tag::default()[1..]), Err(Error));
    }

    #[test]
    fn debug_hides_the_key() {
        let cipher = ChaCha20Poly1305::new(&[7; 32].into());
        assert_eq!(format!("{cipher:?}"), "ChaChaPoly1305 { .. }");
    }
}

#[test]
fn every_aead_gives_upstreams_bytes() {
    for len in (0..=130).chain([255, 256, 257, 1023, 1024, 1420, 4097]) {
        let (aad, text) = (common::pattern(len % 35), common::pattern(len));
        assert_eq!(
            ours::seal_with_every_aead(&aad, &text),
            upstream::seal_with_every_aead(&aad, &text),
            "{len} bytes"
        );
    }
}

#[test]
fn the_stream_adapter_gives_upstreams_bytes() {
    let text = common::pattern(1500);
    let (first, last) = text.split_at(1024);
    assert_eq!(
        ours::seal_in_segments(first, last),
        upstream::seal_in_segments(first, last)
    );
}

#[test]
fn a_forgery_zeroes_a_separate_output() {
    fn output_after_forgery<A: AeadInOut + KeyInit>() -> [u8; 100] {
        let mut output = [0xee; 100];
        let apart = InOutBuf::new(&[1; 100], &mut output).unwrap();
        A::new(&Default::default())
            .decrypt_inout_detached(&Default::default(), b"", apart, &Default::default())
            .unwrap_err();
        output
    }
    assert_eq!(output_after_forgery::<ChaCha20Poly1305>(), [0; 100]);
    assert_eq!(output_after_forgery::<XChaCha20Poly1305>(), [0; 100]);
    assert_eq!(output_after_forgery::<ChaCha8Poly1305>(), [0; 100]);
}
