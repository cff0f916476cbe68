//! libsodium, loaded at run time.
#![allow(unsafe_code)]

use std::ffi::{c_char, c_int};
use std::ptr::null_mut;
use std::sync::LazyLock;

use super::shared_library::{SharedLibrary, c_functions, installed, owned_string};
use super::{Limit, Offer};
use crate::cipher::{AAD, Algorithm, Tag, nonce};
use crate::driver::{self, Builder};

type In = *const u8;
type Out = *mut u8;
type Encrypt = unsafe extern "C" fn(Out, Out, *mut u64, In, u64, In, u64, In, In, In) -> c_int;
type Decrypt = unsafe extern "C" fn(Out, Out, In, u64, In, In, u64, In, In) -> c_int;
type Xor = unsafe extern "C" fn(Out, In, u64, In, In) -> c_int;

c_functions!(Api {
    sodium_init() -> c_int;
    sodium_version_string() -> *const c_char;
    crypto_aead_chacha20poly1305_ietf_encrypt_detached(Out, Out, *mut u64, In, u64, In, u64, In, In, In) -> c_int;
    crypto_aead_chacha20poly1305_ietf_decrypt_detached(Out, Out, In, u64, In, In, u64, In, In) -> c_int;
    crypto_aead_xchacha20poly1305_ietf_encrypt_detached(Out, Out, *mut u64, In, u64, In, u64, In, In, In) -> c_int;
    crypto_aead_xchacha20poly1305_ietf_decrypt_detached(Out, Out, In, u64, In, In, u64, In, In) -> c_int;
    crypto_stream_chacha20_ietf_xor(Out, In, u64, In, In) -> c_int;
    crypto_stream_xchacha20_xor(Out, In, u64, In, In) -> c_int;
    crypto_stream_salsa20_xor(Out, In, u64, In, In) -> c_int;
    crypto_onetimeauth_poly1305(Out, In, u64, In) -> c_int;
});

static API: LazyLock<Result<(String, &Api), String>> = LazyLock::new(|| {
    let api = Api::resolve(SharedLibrary::load(&installed(
        "bench-peers/lib/libsodium.so",
    )?)?)?;
    // SAFETY: neither function takes an argument, and the version is a static C string.
    let (status, version) = unsafe {
        (
            (api.sodium_init)(),
            owned_string((api.sodium_version_string)()),
        )
    };
    // Without initialisation it would run its portable code.
    version
        .filter(|_| status >= 0)
        .map(|version| (version, api))
        .ok_or("sodium_init failed".into())
});

pub fn offer(algorithm: Algorithm, limit: Limit) -> Option<Offer> {
    let build: fn(&'static Api) -> Builder = match algorithm {
        // Its ciphers have no AVX-512 code.
        _ if !matches!(limit, Limit::None | Limit::Avx2) => return None,
        Algorithm::ChaCha20Poly1305 => |api| {
            aead(
                api.crypto_aead_chacha20poly1305_ietf_encrypt_detached,
                api.crypto_aead_chacha20poly1305_ietf_decrypt_detached,
            )
        },
        Algorithm::XChaCha20Poly1305 => |api| {
            aead(
                api.crypto_aead_xchacha20poly1305_ietf_encrypt_detached,
                api.crypto_aead_xchacha20poly1305_ietf_decrypt_detached,
            )
        },
        Algorithm::ChaCha20 => |api| stream(api.crypto_stream_chacha20_ietf_xor),
        Algorithm::XChaCha20 => |api| stream(api.crypto_stream_xchacha20_xor),
        Algorithm::Salsa20 => |api| stream(api.crypto_stream_salsa20_xor),
        Algorithm::Poly1305 => poly1305,
        _ => return None,
    };
    Some(API.clone().map(|(version, api)| (version, build(api))))
}

const AAD_LEN: u64 = AAD.len() as u64;

fn aead(encrypt: Encrypt, decrypt: Decrypt) -> Builder {
    driver::aead(
        |key| *key,
        move |key, number, text| {
            let (nonce, mut tag) = (nonce::<24>(number), Tag::default());
            let (len, text) = (text.len() as u64, text.as_mut_ptr());
            // SAFETY: the text may be sealed in place; the key, tag and nonce are as long as any
            // variant's; the tag's length and the secret nonce may be null.
            unsafe {
                encrypt(
                    text,
                    tag.as_mut_ptr(),
                    null_mut(),
                    text,
                    len,
                    AAD.as_ptr(),
                    AAD_LEN,
                    null_mut(),
                    nonce.as_ptr(),
                    key.as_ptr(),
                )
            };
            tag
        },
        move |key, number, text, tag| {
            let nonce = nonce::<24>(number);
            let (len, text) = (text.len() as u64, text.as_mut_ptr());
            // SAFETY: as for sealing.
            unsafe {
                decrypt(
                    text,
                    null_mut(),
                    text,
                    len,
                    tag.as_ptr(),
                    AAD.as_ptr(),
                    AAD_LEN,
                    nonce.as_ptr(),
                    key.as_ptr(),
                ) == 0
            }
        },
    )
}

fn stream(xor: Xor) -> Builder {
    driver::stream(move |key, number, text| {
        let (len, text) = (text.len() as u64, text.as_mut_ptr());
        // SAFETY: the text may be encrypted in place; the key and nonce are as long as any variant's.
        unsafe { xor(text, text, len, nonce::<24>(number).as_ptr(), key.as_ptr()) };
    })
}

fn poly1305(api: &'static Api) -> Builder {
    driver::mac(|key, text| {
        let mut tag = Tag::default();
        // SAFETY: it reads the text and a 32-byte key, and writes a 16-byte tag.
        unsafe {
            (api.crypto_onetimeauth_poly1305)(
                tag.as_mut_ptr(),
                text.as_ptr(),
                text.len() as u64,
                key.as_ptr(),
            )
        };
        tag
    })
}
