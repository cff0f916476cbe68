//! An OpenSSL provider of `ChaCha20-Poly1305`, `ChaCha20` and `POLY1305`.
//!
//! The only export is `OSSL_provider_init`, and nothing links to libcrypto, so
//! one build serves OpenSSL 3.0 and every later version. Imports go one way: from
//! the entry points in `ffi`, through the algorithms, which are safe code, to `sys`.

mod aead;
mod algorithm;
mod failure;
#[allow(unsafe_code)]
mod ffi;
mod instance;
mod mac;
mod stream;
#[allow(unsafe_code)]
mod sys;
mod tls12;
mod usage_log;

pub use ffi::OSSL_provider_init;
