//! Peers that need their C headers or special compiler flags. `install-peers.sh` builds
//! them from `plugins/` into shared libraries with the interface of `plugins/plugin.h`.
#![allow(unsafe_code)]

use std::ffi::{c_char, c_int, c_void};

use super::shared_library::{SharedLibrary, installed, owned_string};
use super::{Limit, Offer};
use crate::cipher::{AAD, Algorithm, Cipher, Key, Tag, nonce};
use crate::driver;
use crate::environment::crate_version;

pub fn ipsec_mb(algorithm: Algorithm, limit: Limit) -> Option<Offer> {
    let symbol = match (algorithm, limit) {
        (Algorithm::ChaCha20Poly1305, Limit::None) => "ipsec_mb_aead",
        (Algorithm::ChaCha20Poly1305, Limit::Avx2) => "ipsec_mb_aead_avx2",
        (Algorithm::ChaCha20, Limit::None) => "ipsec_mb_chacha20",
        (Algorithm::ChaCha20, Limit::Avx2) => "ipsec_mb_chacha20_avx2",
        (Algorithm::Poly1305, Limit::None) => "ipsec_mb_poly1305",
        (Algorithm::Poly1305, Limit::Avx2) => "ipsec_mb_poly1305_avx2",
        _ => return None,
    };
    Some(load("ipsec_mb", symbol))
}

/// It is plain C, and so within every limit.
pub fn libtomcrypt(algorithm: Algorithm, _: Limit) -> Option<Offer> {
    let symbol = match algorithm {
        Algorithm::ChaCha20Poly1305 => "tomcrypt_aead",
        Algorithm::ChaCha20 => "tomcrypt_chacha20",
        Algorithm::Aes128Gcm => "tomcrypt_aes128_gcm",
        Algorithm::Aes256Gcm => "tomcrypt_aes256_gcm",
        Algorithm::Aes256Ctr => "tomcrypt_aes256_ctr",
        Algorithm::Aes256Cbc => "tomcrypt_aes256_cbc",
        Algorithm::Camellia256Cbc => "tomcrypt_camellia256_cbc",
        _ => return None,
    };
    Some(load("tomcrypt", symbol))
}

/// A second copy of a Rust peer, held to fewer CPU features than the linked one.
pub fn rust(symbol: &str, package: &str) -> Offer {
    load("rust", symbol).map(|(_, build)| (crate_version(package), build))
}

type Call = unsafe extern "C" fn(
    *mut c_void,
    *const u8,
    *const u8,
    usize,
    *mut u8,
    usize,
    *mut u8,
) -> c_int;

/// `struct plugin`.
#[repr(C)]
struct Plugin {
    state_size: usize,
    start: unsafe extern "C" fn() -> *const c_char,
    set_key: unsafe extern "C" fn(*mut c_void, *const u8),
    seal: Call,
    open: Call,
}

fn load(file: &str, symbol: &str) -> Offer {
    let library = SharedLibrary::load(&installed(&format!("bench-plugins/{file}.so"))?)?;
    // SAFETY: each of these symbols is a constant `struct plugin`.
    let plugin: &'static Plugin = unsafe { library.symbol(symbol)? };
    // SAFETY: `start` may be called at any time, and returns null or a static C string.
    let version =
        unsafe { owned_string((plugin.start)()) }.ok_or("it can't run this way on this CPU")?;
    let build = driver::cipher(move |key| {
        let state = vec![CacheLine([0; 64]); plugin.state_size.div_ceil(size_of::<CacheLine>())];
        let mut keyed = Keyed { plugin, state };
        keyed.set_key(key);
        keyed
    });
    Ok((version, build))
}

#[derive(Clone)]
#[repr(C, align(64))]
struct CacheLine([u8; 64]);

struct Keyed {
    plugin: &'static Plugin,
    state: Vec<CacheLine>,
}

impl Keyed {
    fn call(&mut self, call: Call, number: u64, text: &mut [u8], tag: &mut Tag) -> bool {
        let (state, nonce) = (self.state.as_mut_ptr().cast(), nonce::<16>(number));
        // SAFETY: the state is keyed, and every buffer is as long as plugin.h asks.
        unsafe {
            call(
                state,
                nonce.as_ptr(),
                AAD.as_ptr(),
                AAD.len(),
                text.as_mut_ptr(),
                text.len(),
                tag.as_mut_ptr(),
            ) != 0
        }
    }
}

impl Cipher for Keyed {
    fn set_key(&mut self, key: &Key) {
        // SAFETY: the state has the size and alignment that plugin.h asks, and the key 32 bytes.
        unsafe { (self.plugin.set_key)(self.state.as_mut_ptr().cast(), key.as_ptr()) }
    }

    fn seal(&mut self, number: u64, text: &mut [u8]) -> Tag {
        let mut tag = Tag::default();
        assert!(
            self.call(self.plugin.seal, number, text, &mut tag),
            "a plug-in failed to seal"
        );
        tag
    }

    fn open(&mut self, number: u64, text: &mut [u8], tag: &Tag) -> bool {
        self.call(self.plugin.open, number, text, &mut { *tag })
    }
}
