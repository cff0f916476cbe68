//! Faults that other providers have shipped, and the calls that we refuse where OpenSSL may not.

use std::fmt::Debug;
use std::thread;

use chasse_libcrypto::Direction::{Decrypt, Encrypt, Unchanged};
use chasse_libcrypto::{Cipher, CipherContext, Data, Direction, MacContext, Refused};
use interop_openssl::{BUILT_IN, OURS, library};

const KEY: [u8; 32] = [0; 32];
const IV: [u8; 16] = [0; 16];
const EMPTY_MESSAGE_TAG: &str = "4eb972c9a8fb3a1b382bb4d36f5ffad1";

fn keyless(cipher: Cipher) -> CipherContext {
    CipherContext::new(library(), cipher, OURS).unwrap()
}

fn aead(direction: Direction) -> CipherContext {
    let mut context = keyless(Cipher::ChaCha20Poly1305);
    context.init(direction, Some(&KEY), Some(&IV)).unwrap();
    context
}

fn tag_of(context: &mut CipherContext) -> [u8; 16] {
    let mut tag = [0; 16];
    context.finish().unwrap();
    context.get_tag(&mut tag).unwrap();
    tag
}

fn seal(context: &mut CipherContext, text: &[u8]) -> (Vec<u8>, [u8; 16]) {
    let mut text = text.to_vec();
    context.update(Data::InPlace(&mut text)).unwrap();
    (text, tag_of(context))
}

fn seal_by_built_in(key: &[u8; 32], iv: &[u8; 16], text: &[u8]) -> (Vec<u8>, [u8; 16]) {
    let mut context = CipherContext::new(library(), Cipher::ChaCha20Poly1305, BUILT_IN).unwrap();
    context.init(Encrypt, Some(key), Some(iv)).unwrap();
    seal(&mut context, text)
}

#[track_caller]
fn assert_refused<T: Debug>(outcome: Result<T, Refused>, explanation: &str) {
    outcome.unwrap_err();
    let errors = library().take_errors();
    assert!(
        errors
            .iter()
            .any(|entry| entry.detail.contains(explanation)),
        "{errors:?}"
    );
}

#[test]
fn decrypting_cannot_end_without_a_tag() {
    assert_refused(aead(Decrypt).finish(), "set the tag");
    assert_refused(aead(Decrypt).cipher(Data::Null), "set the tag");

    let mut length_only = aead(Decrypt);
    length_only.set_tag_len(16).unwrap();
    assert_refused(length_only.finish(), "set the tag");

    // The context holds the right tag, but the caller never gave it.
    let mut turned = aead(Encrypt);
    turned.set_tag_len(16).unwrap();
    tag_of(&mut turned);
    turned.init(Decrypt, None, Some(&IV)).unwrap();
    assert_refused(turned.finish(), "set the tag");
}

#[test]
fn empty_text_has_a_tag_and_every_bit_of_it_counts() {
    let tag = tag_of(&mut aead(Encrypt));
    assert_eq!(hex::encode(tag), EMPTY_MESSAGE_TAG);
    let accepts = |tag: u128, finish: fn(&mut CipherContext) -> Result<usize, Refused>| {
        let mut context = aead(Decrypt);
        context.set_tag(&tag.to_le_bytes()).unwrap();
        finish(&mut context).is_ok()
    };
    let tag = u128::from_le_bytes(tag);
    for finish in [CipherContext::finish, |context: &mut CipherContext| {
        context.cipher(Data::Null)
    }] {
        assert!(accepts(tag, finish));
        assert!((0..128).all(|bit| !accepts(tag ^ 1 << bit, finish)));
    }
    assert!(
        library().take_errors().is_empty(),
        "DTLS and QUIC carry on after a forgery"
    );
}

#[test]
fn other_iv_lengths_are_refused() {
    for len in (0..=16).filter(|&len| len != 12) {
        let mut context = keyless(Cipher::ChaCha20Poly1305);
        assert_refused(context.set_iv_len(len), "the IV must be 12 bytes");
        context.init(Encrypt, Some(&KEY), Some(&IV)).unwrap();
        assert_eq!(hex::encode(tag_of(&mut context)), EMPTY_MESSAGE_TAG);
    }
}

#[test]
fn key_and_iv_persist_independently_and_in_copies() {
    let (key, iv, text) = (Some(&[1; 32]), Some(&[2; 16]), [3; 100]);
    let expected = seal_by_built_in(&[1; 32], &[2; 16], &text);
    for calls in [
        [(key, None), (None, iv)],
        [(None, iv), (key, None)],
        [(key, Some(&IV)), (None, iv)],
    ] {
        let mut context = keyless(Cipher::ChaCha20Poly1305);
        for (key, iv) in calls {
            context.init(Encrypt, key, iv).unwrap();
            context = context.copy().unwrap();
        }
        assert_eq!(seal(&mut context.copy().unwrap(), &text), expected);
        assert_eq!(seal(&mut context, &text), expected);
        context.init(Unchanged, None, iv).unwrap();
        assert_eq!(seal(&mut context, &text), expected);
    }
}

#[test]
fn nothing_runs_without_a_key() {
    let mut mac = MacContext::new(library(), OURS).unwrap();
    mac.init(None).unwrap();
    assert_refused(mac.update(b"text"), "set a key first");
    assert_refused(mac.finish(&mut [0; 16]), "set a key first");

    for cipher in [Cipher::ChaCha20Poly1305, Cipher::ChaCha20] {
        let (mut context, mut text) = (keyless(cipher), [7; 10]);
        context.init(Encrypt, None, Some(&IV)).unwrap();
        assert_refused(context.update(Data::InPlace(&mut text)), "set a key first");
        assert_refused(context.finish(), "set a key first");
        assert_eq!(text, [7; 10]);
    }
}

#[test]
fn a_poly1305_key_serves_one_message() {
    let mut mac = MacContext::new(library(), OURS).unwrap();
    let mut tag = [0; 16];
    mac.init(Some(&[0xff; 32])).unwrap();
    mac.update(&[0xff; 1024]).unwrap();
    mac.finish(&mut tag).unwrap();
    assert_eq!(hex::encode(tag), "25d4926a53bb480da228ec61e0a31a38");
    assert_refused(mac.init(None), "serves one message");
    assert_refused(mac.update(b"more"), "serves one message");
}

#[test]
fn a_finished_message_needs_a_new_iv() {
    let mut context = aead(Encrypt);
    seal(&mut context, b"first");
    context.init(Encrypt, None, None).unwrap();
    assert_refused(context.update(Data::InPlace(&mut [0; 6])), "set a new IV");
    assert_refused(context.finish(), "set a new IV");
}

#[test]
fn turning_round_does_not_free_a_used_iv() {
    let uses: [fn(&mut CipherContext); 4] = [
        |context| drop(seal(context, b"whole")),
        |context| assert_eq!(context.update(Data::InPlace(&mut [0; 4])), Ok(4)),
        |context| {
            context.set_tls_header(&[0; 13]).unwrap();
            context.cipher(Data::InPlace(&mut [0; 16])).unwrap();
        },
        |context| {
            context.init(Decrypt, None, None).unwrap();
            context.update(Data::InPlace(&mut [0; 4])).unwrap();
        },
    ];
    for (use_iv, turns) in uses.iter().flat_map(|f| (0..32).map(move |n| (f, n))) {
        let mut context = aead(Encrypt);
        use_iv(&mut context);
        let turns = (0..5).map(|bit| [Encrypt, Decrypt][turns >> bit & 1]);
        for direction in turns.chain([Decrypt, Encrypt]) {
            context.init(direction, None, None).unwrap();
            context = context.copy().unwrap();
        }
        assert_refused(context.update(Data::InPlace(&mut [0; 6])), "set a new IV");
        assert_refused(context.finish(), "set a new IV");
    }
}

#[test]
fn calls_out_of_order_are_refused_and_the_message_survives() {
    let mut context = aead(Encrypt);
    context.update(Data::InPlace(&mut [0; 5])).unwrap();
    assert_refused(context.update(Data::Associated(b"late")), "before the text");
    assert_refused(context.get_tag(&mut [0; 16]), "after encrypting ends");
    assert_eq!(tag_of(&mut context), seal_by_built_in(&KEY, &IV, &[0; 5]).1);
}

#[test]
fn a_tls_record_shorter_than_a_tag_is_refused() {
    for len in 0..16 {
        let mut header = [0; 13];
        header[12] = len;
        assert_refused(aead(Decrypt).set_tls_header(&header), "no room for a tag");
    }
}

#[test]
fn partly_overlapping_buffers_give_the_right_text() {
    let text: Vec<u8> = (0..700).map(|index| index as u8).collect();
    let expected = seal_by_built_in(&KEY, &IV, &text);
    for shift in [-699, -64, -12, -1, 1, 12, 64, 699_isize] {
        let mut buffer = vec![0; text.len() + shift.unsigned_abs()];
        let (input, output) = ((-shift).max(0) as usize, shift.max(0) as usize);
        buffer[input..][..text.len()].copy_from_slice(&text);
        let mut context = aead(Encrypt);
        context.update(Data::Shifted(&mut buffer, shift)).unwrap();
        assert_eq!(
            (
                buffer[output..][..text.len()].to_vec(),
                tag_of(&mut context)
            ),
            expected,
            "shift {shift}"
        );
    }
}

#[test]
fn the_bare_counter_carries_into_the_nonce() {
    let (mut context, mut text) = (keyless(Cipher::ChaCha20), [0; 128]);
    context
        .init(
            Encrypt,
            Some(&KEY),
            Some(&u128::from(u32::MAX).to_le_bytes()),
        )
        .unwrap();
    context.cipher(Data::InPlace(&mut text)).unwrap();
    assert_eq!(hex::encode(&text[..8]), "ace4cd09e294d191");
    assert_eq!(hex::encode(&text[64..68]), "3db41d3a");
}

#[test]
fn threads_share_the_provider() {
    thread::scope(|scope| {
        for thread in 0..8 {
            scope.spawn(move || {
                for message in 0..100 {
                    let (key, iv, text) = ([thread; 32], [message; 16], [message; 300]);
                    let mut context = keyless(Cipher::ChaCha20Poly1305);
                    context.init(Encrypt, Some(&key), Some(&iv)).unwrap();
                    assert_eq!(
                        seal(&mut context, &text),
                        seal_by_built_in(&key, &iv, &text)
                    );
                }
            });
        }
    });
}
