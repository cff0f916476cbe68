//! OpenSSL through EVP, with the algorithm fetched and the contexts keyed beforehand.
#![allow(unsafe_code)]

mod library;

use std::ffi::{CStr, c_int};
use std::ptr::{null, null_mut};

use self::library::{Api, Handle, Param};
use super::{Limit, Offer};
use crate::cipher::{AAD, Algorithm, Cipher, Key, Tag, nonce};
use crate::driver;

const BLOCK: usize = 16;
/// Tells `EVP_CipherInit_ex2` to keep the context's direction.
const SAME_DIRECTION: c_int = -1;

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Aead,
    /// Its IV starts with the 32-bit block counter.
    ChaCha20,
    Ctr,
    Cbc,
}

pub fn offer(algorithm: Algorithm, limit: Limit) -> Option<Offer> {
    let (name, mode) = match algorithm {
        _ if limit == Limit::NoSimd => return None,
        Algorithm::ChaCha20Poly1305 => (c"ChaCha20-Poly1305", Mode::Aead),
        Algorithm::Aes128Gcm => (c"AES-128-GCM", Mode::Aead),
        Algorithm::Aes256Gcm => (c"AES-256-GCM", Mode::Aead),
        Algorithm::ChaCha20 => (c"ChaCha20", Mode::ChaCha20),
        Algorithm::Aes256Ctr => (c"AES-256-CTR", Mode::Ctr),
        Algorithm::Aes256Cbc => (c"AES-256-CBC", Mode::Cbc),
        Algorithm::Camellia256Cbc => (c"CAMELLIA-256-CBC", Mode::Cbc),
        Algorithm::Poly1305 => {
            return Some(
                library::under(limit)
                    .map(|(version, api)| (version, driver::cipher(|key| Poly1305::new(api, key)))),
            );
        }
        _ => return None,
    };
    let build = move |api| driver::cipher(move |key| Evp::new(api, name, mode, key));
    Some(library::under(limit).map(|(version, api)| (version, build(api))))
}

#[track_caller]
fn succeed(status: c_int) {
    assert_eq!(status, 1, "an OpenSSL call failed");
}

/// An `EVP_CIPHER_CTX` for one direction.
struct Context {
    api: &'static Api,
    handle: Handle,
}

impl Context {
    fn new(api: &'static Api, name: &CStr, mode: Mode, encrypts: bool) -> Self {
        // SAFETY: null selects the default library context and properties. The handles are
        // checked before use, and the context keeps its own reference to the cipher.
        unsafe {
            let (cipher, handle) = (
                (api.EVP_CIPHER_fetch)(null_mut(), name.as_ptr(), null()),
                (api.EVP_CIPHER_CTX_new)(),
            );
            assert!(
                !cipher.is_null() && !handle.is_null(),
                "OpenSSL has no {name:?}"
            );
            succeed((api.EVP_CipherInit_ex2)(
                handle,
                cipher,
                null(),
                null(),
                encrypts.into(),
                null(),
            ));
            if mode == Mode::Cbc {
                succeed((api.EVP_CIPHER_CTX_set_padding)(handle, 0));
            }
            (api.EVP_CIPHER_free)(cipher);
            Self { api, handle }
        }
    }

    /// Starts a message, under a new key if one is given.
    fn start(&mut self, key: Option<Key>, iv: &[u8; BLOCK], tag: Option<Tag>) {
        let mut tag = tag;
        let params = tag.as_mut().map(|tag| Param::list(c"tag", tag));
        let params = params.as_ref().map_or(null(), |params| params.as_ptr());
        let key = key.as_ref().map_or(null(), |key| key.as_ptr());
        // SAFETY: no cipher here has a key over 32 bytes or an IV over 16. The tag outlives the call.
        succeed(unsafe {
            (self.api.EVP_CipherInit_ex2)(
                self.handle,
                null_mut(),
                key,
                iv.as_ptr(),
                SAME_DIRECTION,
                params,
            )
        });
    }

    fn authenticate(&mut self, aad: &[u8; 13]) {
        // SAFETY: a null output marks the input as associated data, which is only read.
        succeed(unsafe {
            (self.api.EVP_CipherUpdate)(
                self.handle,
                null_mut(),
                &mut 0,
                aad.as_ptr(),
                aad.len() as c_int,
            )
        });
    }

    fn update(&mut self, text: &mut [u8]) {
        let (len, text) = (
            c_int::try_from(text.len()).expect("sizes are under 2 GiB"),
            text.as_mut_ptr(),
        );
        // SAFETY: EVP works in place. CBC is unpadded and gets whole blocks, so exactly `len` bytes come out.
        succeed(unsafe { (self.api.EVP_CipherUpdate)(self.handle, text, &mut 0, text, len) });
    }

    fn finish(&mut self) -> bool {
        // SAFETY: it writes at most one block.
        unsafe { (self.api.EVP_CipherFinal_ex)(self.handle, [0; BLOCK].as_mut_ptr(), &mut 0) == 1 }
    }

    fn tag(&mut self) -> Tag {
        let mut tag = Tag::default();
        // SAFETY: the list is terminated and states the tag's size.
        succeed(unsafe {
            (self.api.EVP_CIPHER_CTX_get_params)(
                self.handle,
                Param::list(c"tag", &mut tag).as_mut_ptr(),
            )
        });
        tag
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: the handle is live, and is not used again.
        unsafe { (self.api.EVP_CIPHER_CTX_free)(self.handle) }
    }
}

struct Evp {
    mode: Mode,
    encryptor: Context,
    decryptor: Context,
    /// A new key goes in with the next IV, which saves a call and keys only the direction in use.
    pending_keys: [Option<Key>; 2],
}

impl Evp {
    fn new(api: &'static Api, name: &CStr, mode: Mode, key: &Key) -> Self {
        let [encryptor, decryptor] =
            [true, false].map(|encrypts| Context::new(api, name, mode, encrypts));
        Self {
            mode,
            encryptor,
            decryptor,
            pending_keys: [Some(*key); 2],
        }
    }

    fn iv(&self, number: u64) -> [u8; BLOCK] {
        if self.mode == Mode::ChaCha20 {
            (u128::from(number) << 32).to_le_bytes()
        } else {
            nonce(number)
        }
    }
}

impl Cipher for Evp {
    fn set_key(&mut self, key: &Key) {
        self.pending_keys = [Some(*key); 2];
    }

    fn seal(&mut self, number: u64, text: &mut [u8]) -> Tag {
        let (iv, context) = (self.iv(number), &mut self.encryptor);
        context.start(self.pending_keys[0].take(), &iv, None);
        match self.mode {
            Mode::Aead => {
                context.authenticate(AAD);
                context.update(text);
                assert!(context.finish());
                context.tag()
            }
            Mode::ChaCha20 | Mode::Ctr => {
                context.update(text);
                Tag::default()
            }
            Mode::Cbc => {
                let (blocks, rest) = text.split_at_mut(text.len() / BLOCK * BLOCK);
                let mut last = [(BLOCK - rest.len()) as u8; BLOCK];
                last[..rest.len()].copy_from_slice(rest);
                rest.fill(0);
                context.update(blocks);
                context.update(&mut last);
                last
            }
        }
    }

    fn open(&mut self, number: u64, text: &mut [u8], tag: &Tag) -> bool {
        let (iv, context) = (self.iv(number), &mut self.decryptor);
        context.start(
            self.pending_keys[1].take(),
            &iv,
            (self.mode == Mode::Aead).then_some(*tag),
        );
        match self.mode {
            Mode::Aead => {
                context.authenticate(AAD);
                context.update(text);
                return context.finish();
            }
            Mode::ChaCha20 | Mode::Ctr => context.update(text),
            Mode::Cbc => {
                let (blocks, rest) = text.split_at_mut(text.len() / BLOCK * BLOCK);
                let mut last = *tag;
                context.update(blocks);
                context.update(&mut last);
                rest.copy_from_slice(&last[..rest.len()]);
            }
        }
        true
    }
}

struct Poly1305 {
    api: &'static Api,
    handle: Handle,
    key: Key,
}

impl Poly1305 {
    fn new(api: &'static Api, key: &Key) -> Self {
        // SAFETY: as for `Context::new`.
        let handle = unsafe {
            let mac = (api.EVP_MAC_fetch)(null_mut(), c"POLY1305".as_ptr(), null());
            assert!(!mac.is_null(), "OpenSSL has no Poly1305");
            let handle = (api.EVP_MAC_CTX_new)(mac);
            (api.EVP_MAC_free)(mac);
            handle
        };
        assert!(!handle.is_null(), "OpenSSL is out of memory");
        Self {
            api,
            handle,
            key: *key,
        }
    }
}

impl Cipher for Poly1305 {
    fn set_key(&mut self, key: &Key) {
        self.key = *key;
    }

    fn seal(&mut self, _: u64, text: &mut [u8]) -> Tag {
        let mut tag = Tag::default();
        // SAFETY: the handle is live, and each buffer goes with its length.
        unsafe {
            succeed((self.api.EVP_MAC_init)(
                self.handle,
                self.key.as_ptr(),
                self.key.len(),
                null(),
            ));
            succeed((self.api.EVP_MAC_update)(
                self.handle,
                text.as_ptr(),
                text.len(),
            ));
            succeed((self.api.EVP_MAC_final)(
                self.handle,
                tag.as_mut_ptr(),
                &mut 0,
                tag.len(),
            ));
        }
        tag
    }

    fn open(&mut self, number: u64, text: &mut [u8], tag: &Tag) -> bool {
        self.seal(number, text) == *tag
    }
}

impl Drop for Poly1305 {
    fn drop(&mut self) {
        // SAFETY: the handle is live, and is not used again.
        unsafe { (self.api.EVP_MAC_CTX_free)(self.handle) }
    }
}
