#![doc = include_str!("../README.md")]
#![no_std]

pub mod chacha20;
pub mod chacha20poly1305;
#[doc(hidden)]
pub mod construction;
pub mod poly1305;
pub mod rand_chacha;

mod in_out;

/// The STREAM construction, which seals a long message in segments with any
/// AEAD of [`chacha20poly1305`].
///
/// ```
/// use chasse_compat::aead_stream::{DecryptorBE32, EncryptorBE32};
/// use chasse_compat::chacha20poly1305::{Key, XChaCha20Poly1305, aead::Generate};
///
/// let (key, nonce) = (Key::generate(), Generate::generate());
/// let mut encryptor = EncryptorBE32::<XChaCha20Poly1305>::new(&key, &nonce);
/// let first = encryptor.encrypt_next(b"one, two".as_slice()).unwrap();
/// let last = encryptor.encrypt_last(b"cha-cha-cha".as_slice()).unwrap();
///
/// let mut decryptor = DecryptorBE32::<XChaCha20Poly1305>::new(&key, &nonce);
/// assert_eq!(decryptor.decrypt_next(first.as_slice()).unwrap(), b"one, two");
/// assert_eq!(decryptor.decrypt_last(last.as_slice()).unwrap(), b"cha-cha-cha");
/// ```
pub use aead_stream;
