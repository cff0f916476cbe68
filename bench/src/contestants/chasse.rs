//! chasse itself, through its public API.

use chasse::{Aead, Backend, Poly1305, hazmat::ChaCha};

use crate::cipher::{AAD, Algorithm, nonce};
use crate::driver::{self, Builder};

pub fn builder(algorithm: Algorithm, backend: Backend) -> Option<Builder> {
    Some(match algorithm {
        Algorithm::ChaCha20Poly1305 => aead::<12>(backend),
        Algorithm::XChaCha20Poly1305 => aead::<24>(backend),
        Algorithm::ChaCha20 => stream::<12>(backend),
        Algorithm::XChaCha20 => stream::<24>(backend),
        // The one-shot call is the fastest, but takes no back end.
        Algorithm::Poly1305 if backend == Backend::detect() => driver::mac(Poly1305::mac),
        Algorithm::Poly1305 => driver::mac(move |key, text| {
            let mut mac = Poly1305::with_backend(key, backend);
            mac.update(text);
            mac.finish()
        }),
        _ => return None,
    })
}

fn aead<const NONCE_LEN: usize>(backend: Backend) -> Builder {
    driver::aead(
        move |key| Aead::<NONCE_LEN>::with_backend(key, backend),
        |cipher, number, text| {
            cipher
                .seal_in_place(&nonce(number), AAD, text)
                .expect("the text fits")
        },
        |cipher, number, text, tag| cipher.open_in_place(&nonce(number), AAD, text, tag).is_ok(),
    )
}

fn stream<const NONCE_LEN: usize>(backend: Backend) -> Builder {
    driver::stream(move |key, number, text| {
        let mut stream = ChaCha::<20, NONCE_LEN>::with_backend(key, &nonce(number), backend);
        stream.apply_keystream(text).expect("the text fits");
    })
}
