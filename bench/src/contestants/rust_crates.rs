//! The peers from crates.io.

use super::entry::{Limit, Offer};
use super::plugin;
use crate::cipher::{AAD, Algorithm, Key, Tag, first_half, nonce};
use crate::driver::{self, Builder};
use crate::environment::crate_version;

const FITS: &str = "the key and the text have valid lengths";

fn offer(package: &str, build: Builder) -> Option<Offer> {
    Some(Ok((crate_version(package).into(), build)))
}

/// The limits that a library's ChaCha meets by having no AVX-512 code.
fn needs_no_mask(algorithm: Algorithm, limit: Limit) -> bool {
    let is_aes = matches!(algorithm, Algorithm::Aes128Gcm | Algorithm::Aes256Gcm);
    limit == Limit::None || limit == Limit::Avx2 && !is_aes
}

/// ring and aws-lc-rs have one API, but for the call that opens.
macro_rules! like_ring {
    ($library:ident, $package:literal, $open:expr) => {
        pub fn $library(algorithm: Algorithm, limit: Limit) -> Option<Offer> {
            use ::$library::aead::{self, Aad, LessSafeKey, Nonce, UnboundKey};
            let aead = match algorithm {
                _ if !needs_no_mask(algorithm, limit) => return None,
                Algorithm::ChaCha20Poly1305 => &aead::CHACHA20_POLY1305,
                Algorithm::Aes128Gcm => &aead::AES_128_GCM,
                Algorithm::Aes256Gcm => &aead::AES_256_GCM,
                _ => return None,
            };
            let nonce = |number| Nonce::assume_unique_for_key(nonce(number));
            let build = driver::aead(
                |key| LessSafeKey::new(UnboundKey::new(aead, &key[..aead.key_len()]).expect(FITS)),
                move |key, number, text| {
                    let tag = key.seal_in_place_separate_tag(nonce(number), Aad::from(AAD), text);
                    tag.expect(FITS).as_ref().try_into().expect(FITS)
                },
                move |key, number, text, tag| {
                    let open: fn(&LessSafeKey, _, _, &mut [u8], &Tag) -> bool = $open;
                    open(key, nonce(number), Aad::from(AAD), text, tag)
                },
            );
            offer($package, build)
        }
    };
}

like_ring!(ring, "ring", |key, nonce, aad, text, tag| {
    (key.open_in_place_separate_tag(nonce, aad, (*tag).into(), text, 0..)).is_ok()
});
like_ring!(aws_lc_rs, "aws-lc-rs", |key, nonce, aad, text, tag| {
    (key.open_in_place_separate_tag(nonce, aad, tag, text)).is_ok()
});

pub fn rscrypto(algorithm: Algorithm, limit: Limit) -> Option<Offer> {
    use rscrypto::aead::{self, Aead, expert::AeadWithNonce};
    macro_rules! adapt {
        ($cipher:ident, $key:ident, $nonce:ident, $tag:ident, $key_bytes:expr) => {
            driver::aead(
                |key| <aead::$cipher as Aead>::new(&aead::$key::from_bytes($key_bytes(key))),
                |cipher, number, text| {
                    let nonce = aead::$nonce::from_bytes(nonce(number));
                    cipher
                        .encrypt_in_place(&nonce, AAD, text)
                        .expect(FITS)
                        .to_bytes()
                },
                |cipher, number, text, tag| {
                    let nonce = aead::$nonce::from_bytes(nonce(number));
                    cipher
                        .decrypt_in_place(&nonce, AAD, text, &aead::$tag::from_bytes(*tag))
                        .is_ok()
                },
            )
        };
    }
    let build = match (algorithm, limit) {
        (Algorithm::ChaCha20Poly1305, Limit::None) => {
            adapt!(
                ChaCha20Poly1305,
                ChaCha20Poly1305Key,
                Nonce96,
                ChaCha20Poly1305Tag,
                Key::clone
            )
        }
        (Algorithm::ChaCha20Poly1305, Limit::Avx2) => {
            return Some(plugin::rust(
                "rscrypto_avx2",
                crate_version("rscrypto").into(),
            ));
        }
        (Algorithm::XChaCha20Poly1305, Limit::None) => {
            adapt!(
                XChaCha20Poly1305,
                XChaCha20Poly1305Key,
                Nonce192,
                XChaCha20Poly1305Tag,
                Key::clone
            )
        }
        (Algorithm::Ascon128, Limit::None) => adapt!(
            AsconAead128,
            AsconAead128Key,
            Nonce128,
            AsconAead128Tag,
            first_half
        ),
        (Algorithm::Poly1305, Limit::None) => driver::mac(|key, text| {
            let key = rscrypto::Poly1305OneTimeKey::from_bytes(*key);
            rscrypto::Poly1305::authenticate_once(key, text).to_bytes()
        }),
        _ => return None,
    };
    offer("rscrypto", build)
}

pub fn rustcrypto(algorithm: Algorithm, limit: Limit) -> Option<Offer> {
    use chacha20::cipher::{KeyIvInit, StreamCipher};
    use chacha20poly1305::{AeadInOut, KeyInit};
    macro_rules! aead {
        ($cipher:ty, $nonce_len:literal, $key_bytes:expr) => {
            driver::aead(
                |key| <$cipher>::new(&$key_bytes(key).into()),
                |cipher, number, text| {
                    let nonce = nonce::<$nonce_len>(number).into();
                    cipher
                        .encrypt_inout_detached(&nonce, AAD, text.into())
                        .expect(FITS)
                        .into()
                },
                |cipher, number, text, tag| {
                    let nonce = nonce::<$nonce_len>(number).into();
                    cipher
                        .decrypt_inout_detached(&nonce, AAD, text.into(), tag.into())
                        .is_ok()
                },
            )
        };
    }
    macro_rules! stream {
        ($cipher:ty, $nonce_len:literal, $key_bytes:expr) => {
            driver::stream(|key, number, text| {
                <$cipher>::new(&$key_bytes(key).into(), &nonce::<$nonce_len>(number).into())
                    .apply_keystream(text)
            })
        };
    }
    let version = |package| format!("{package} {}", crate_version(package));
    let (package, build) = match algorithm {
        Algorithm::ChaCha20Poly1305 if limit == Limit::NoSimd => {
            return Some(plugin::rust("rustcrypto_soft", version("chacha20poly1305")));
        }
        _ if !needs_no_mask(algorithm, limit) => return None,
        Algorithm::ChaCha20Poly1305 => (
            "chacha20poly1305",
            aead!(chacha20poly1305::ChaCha20Poly1305, 12, Key::clone),
        ),
        Algorithm::XChaCha20Poly1305 => (
            "chacha20poly1305",
            aead!(chacha20poly1305::XChaCha20Poly1305, 24, Key::clone),
        ),
        Algorithm::Ascon128 => (
            "ascon-aead",
            aead!(ascon_aead::AsconAead128, 16, first_half),
        ),
        Algorithm::ChaCha20 => ("chacha20", stream!(chacha20::ChaCha20, 12, Key::clone)),
        Algorithm::XChaCha20 => ("chacha20", stream!(chacha20::XChaCha20, 24, Key::clone)),
        Algorithm::Salsa20 => ("salsa20", stream!(salsa20::Salsa20, 8, Key::clone)),
        Algorithm::Rabbit => ("rabbit", stream!(rabbit::Rabbit, 8, first_half)),
        Algorithm::Poly1305 => (
            "poly1305",
            driver::mac(|key, text| {
                poly1305::Poly1305::new(key.into())
                    .compute_unpadded(text)
                    .into()
            }),
        ),
        _ => return None,
    };
    Some(Ok((version(package), build)))
}

/// The witness for intel-ipsec-mb, whose bare cipher skips the block that the AEAD's MAC would use.
pub fn chacha20_from_block_1() -> Builder {
    use chacha20::cipher::{KeyIvInit, StreamCipher, StreamCipherSeek};
    driver::stream(|key, number, text| {
        let mut stream = chacha20::ChaCha20::new(key.into(), &nonce::<12>(number).into());
        stream.seek(64u64);
        stream.apply_keystream(text);
    })
}

pub fn graviola(algorithm: Algorithm, limit: Limit) -> Option<Offer> {
    use graviola::aead::{AesGcm, ChaCha20Poly1305, XChaCha20Poly1305};
    macro_rules! adapt {
        ($new:expr) => {
            driver::aead(
                $new,
                |cipher, number, text| {
                    let mut tag = [0; 16];
                    cipher.encrypt(&nonce(number), AAD, text, &mut tag);
                    tag
                },
                |cipher, number, text, tag| cipher.decrypt(&nonce(number), AAD, text, tag).is_ok(),
            )
        };
    }
    let build = match algorithm {
        _ if !needs_no_mask(algorithm, limit) => return None,
        Algorithm::ChaCha20Poly1305 => adapt!(|key| ChaCha20Poly1305::new(*key)),
        Algorithm::XChaCha20Poly1305 => adapt!(|key| XChaCha20Poly1305::new(*key)),
        Algorithm::Aes128Gcm => adapt!(|key| AesGcm::new(&key[..16])),
        Algorithm::Aes256Gcm => adapt!(|key| AesGcm::new(key)),
        _ => return None,
    };
    // graviola panics on an x86-64 CPU that is older than Broadwell.
    #[cfg(target_arch = "x86_64")]
    if !(is_x86_feature_detected!("avx2")
        && is_x86_feature_detected!("adx")
        && is_x86_feature_detected!("aes"))
    {
        return Some(Err("it needs a CPU with AVX2, ADX and AES".into()));
    }
    offer("graviola", build)
}
