//! Keys, one-time keys and buffered keystream are gone after a drop.

use crate::support::allocator::left_after_drop;
use crate::support::random_array;
use chasse::hazmat::{ChaCha, Opener, Sealer};
use chasse::quic::HeaderKey;
use chasse::sequence::{Nonces, Receiver, Sender};
use chasse::{Aead, Backend, Poly1305};
use fastrand::Rng;
use std::hint::black_box;
use std::mem::ManuallyDrop;

/// Padding can pick up stray bytes from the stack, which the promise doesn't cover. No secret is
/// this short.
const PADDING_ALLOWANCE: usize = 15;

/// How many of the bytes that a dropped value leaves behind vary with its key. This finds a secret
/// in any representation, such as Poly1305's limbs.
fn key_dependent_bytes<T>(build: impl Fn(&[u8; 32]) -> Box<T>) -> usize {
    let rng = &mut Rng::with_seed(1);
    let images = [(); 8].map(|()| left_after_drop(build(&random_array(rng))));
    (0..size_of::<T>())
        .filter(|&at| images.iter().any(|image| image[at] != images[0][at]))
        .count()
}

#[track_caller]
fn assert_wiped<T>(build: impl Fn(&[u8; 32], Backend) -> T) {
    assert_wiped_in_box(|key, backend| Box::new(build(key, backend)));
}

#[track_caller]
fn assert_wiped_in_box<T>(build: impl Fn(&[u8; 32], Backend) -> Box<T>) {
    for backend in Backend::available() {
        let context = format_args!("{} on {backend}", std::any::type_name::<T>());
        // The planted fault: without its destructor, the value must be caught.
        let unwiped = key_dependent_bytes(|key| Box::new(ManuallyDrop::new(*build(key, backend))));
        assert!(unwiped >= 32, "{context}: the secrets weren't found");
        let left = key_dependent_bytes(|key| build(key, backend));
        assert!(
            left <= PADDING_ALLOWANCE,
            "{context}: {left} of {unwiped} secret bytes are left"
        );
    }
}

#[test]
fn ciphers() {
    assert_wiped(Aead::<8>::with_backend);
    assert_wiped(Aead::<12>::with_backend);
    assert_wiped(Aead::<24>::with_backend);
    assert_wiped(HeaderKey::with_backend);
}

#[test]
fn streams_with_buffered_keystream() {
    fn used<const N: usize>(key: &[u8; 32], backend: Backend) -> ChaCha<20, N> {
        let mut stream = ChaCha::with_backend(key, &[1; N], backend);
        stream.apply_keystream(&mut [0; 67]).unwrap();
        stream
    }
    assert_wiped(used::<8>);
    assert_wiped(used::<12>);
    assert_wiped(used::<24>);
}

#[test]
fn a_mac_in_progress() {
    assert_wiped(|key, backend| {
        let mut mac = Poly1305::with_backend(key, backend);
        mac.update(&key.repeat(64)[1..]);
        mac
    });
}

#[test]
fn an_aead_in_progress() {
    assert_wiped(|key, backend| {
        let mut sealer = Sealer::new(&Aead::with_backend(key, backend), &[1; 24]);
        sealer.update_in_place(&mut [0; 2063]).unwrap();
        sealer
    });
    assert_wiped(|key, backend| {
        let mut opener = Opener::new(&Aead::with_backend(key, backend), &[1; 12]);
        opener.update_in_place(&mut [0; 2063]).unwrap();
        opener
    });
}

#[test]
fn a_mac_that_is_kept_in_lanes() {
    assert_wiped(|key, backend| {
        let mut sealer = Sealer::new(&Aead::with_backend(key, backend), &[1; 12]);
        sealer.update_in_place(&mut [0; 1024]).unwrap();
        sealer.update_in_place(&mut [0; 1024]).unwrap();
        sealer
    });
}

#[test]
fn a_window_of_keystream() {
    assert_wiped(|key, backend| {
        let mut sealer = Sealer::new(&Aead::with_backend(key, backend), &[1; 12]);
        sealer.update_in_place(&mut [0; 7]).unwrap();
        sealer.update_in_place(&mut [0; 70]).unwrap();
        sealer
    });
}

/// Builds a value where `key` has just been all over the stack, so that its padding picks that up.
fn boxed_on_a_used_stack<T>(key: &[u8; 32], build: impl Fn() -> T) -> Box<T> {
    #[inline(never)]
    fn call<R>(work: impl FnOnce() -> R) -> R {
        work()
    }
    call(|| _ = black_box(&mut [*key; 1024]));
    call(|| Box::new(build()))
}

#[test]
fn sequences_with_queued_keystream() {
    // TLS derives the IV from a secret.
    let nonces = |key: &[u8; 32]| Nonces::big_endian(key.first_chunk().unwrap());
    let run = |key: &[u8; 32], backend| {
        let mut sender =
            boxed_on_a_used_stack(key, || Sender::with_backend(key, nonces(key), backend));
        let mut receiver =
            boxed_on_a_used_stack(key, || Receiver::with_backend(key, nonces(key), backend));
        for number in 0..6 {
            let text = &mut [0; 100];
            let tag = sender.seal_in_place(number, b"", text).unwrap();
            receiver.open_in_place(number, b"", text, &tag).unwrap();
        }
        (sender, receiver)
    };
    assert_wiped_in_box(|key, backend| run(key, backend).0);
    assert_wiped_in_box(|key, backend| run(key, backend).1);
}
