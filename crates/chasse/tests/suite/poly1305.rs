//! The bare MAC against the big-integer reference.

use crate::reference;
use crate::support::sweep::{self, pairs};
use crate::support::{flip_bit, random_array, random_bytes};
use chasse::{Backend, Error, Poly1305};
use fastrand::Rng;

/// Checks the message whole, and again in two pieces.
#[track_caller]
pub fn check(key: &[u8; 32], message: &[u8], cut: usize, expected: [u8; 16]) {
    let context = format_args!("key {key:02x?}, {} bytes", message.len());
    assert_eq!(Poly1305::mac(key, message), expected, "{context}");
    for backend in Backend::available() {
        let mut whole = Poly1305::with_backend(key, backend);
        whole.update(message);
        assert_eq!(whole.finish(), expected, "{backend}, {context}");

        let mut first = Poly1305::with_backend(key, backend);
        first.update(&message[..cut]);
        let mut second = first.clone();
        drop(first);
        second.update(&message[cut..]);
        assert_eq!(
            second.verify(&expected),
            Ok(()),
            "{backend}, cut at {cut}, {context}"
        );
    }
}

#[test]
fn every_length() {
    for len in sweep::lengths() {
        let rng = &mut Rng::with_seed(len as u64);
        let (key, message) = (random_array(rng), random_bytes(rng, len));
        check(
            &key,
            &message,
            rng.usize(..=len),
            reference::poly1305(&key, &message),
        );
    }
}

#[test]
fn buffered_bytes_precede_a_wide_update_at_every_alignment() {
    let rng = &mut Rng::with_seed(1);
    let (key, storage) = (random_array(rng), random_bytes(rng, 1400));
    for (len, buffered) in pairs([256, 1024], 0..=130) {
        let message = &storage[buffered / 2..][..buffered + len];
        check(&key, message, buffered, reference::poly1305(&key, message));
    }
}

#[test]
fn every_bit_of_the_tag_is_verified() {
    let mut mac = Poly1305::new(&[3; 32]);
    mac.update(b"message");
    let tag = reference::poly1305(&[3; 32], b"message");
    for bit in 0..128 {
        let mut forged = tag;
        flip_bit(&mut forged, bit);
        assert_eq!(mac.clone().verify(&forged), Err(Error::Authentication));
    }
    assert_eq!(mac.verify(&tag), Ok(()));
}
