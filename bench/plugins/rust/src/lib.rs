//! Rust peers that need a build of their own, behind the interface of `plugin.h`.
//!
//! RustCrypto's back end is chosen by a compiler flag and rscrypto's once for a process, so
//! the restricted copies can take turns with the normal ones only from a library of their own.
//! verified-garbage needs a newer Rust than the rest.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_char, c_int};
use std::{mem::MaybeUninit, ptr, slice};

use chacha20poly1305::{AeadInOut, KeyInit};
use rscrypto::aead::{self, Aead, expert::AeadWithNonce};

type Nonce = [u8; 12];
type Tag = [u8; 16];
type Call<P> =
    unsafe extern "C" fn(&P, &Nonce, *const u8, usize, *mut u8, usize, &mut Tag) -> c_int;

/// `struct plugin`.
#[repr(C)]
struct Plugin<P> {
    state_size: usize,
    start: extern "C" fn() -> *const c_char,
    set_key: extern "C" fn(&mut MaybeUninit<P>, &[u8; 32]),
    calls: [Call<P>; 2],
}

/// Exports a peer. `start` applies any restriction and, if that holds, gives the version: empty
/// where the benchmark links the crate too, and so knows it.
macro_rules! plugin {
    ($name:ident, $peer:ty, start: $start:expr, new: $new:expr, seal: $seal:expr, open: $open:expr) => {
        // SAFETY: nothing else in the process has this name.
        #[unsafe(no_mangle)]
        #[allow(non_upper_case_globals)]
        static $name: Plugin<$peer> = {
            extern "C" fn start() -> *const c_char {
                Option::map_or($start, ptr::null(), CStr::as_ptr)
            }
            extern "C" fn set_key(state: &mut MaybeUninit<$peer>, key: &[u8; 32]) {
                state.write(($new as fn(&[u8; 32]) -> $peer)(key));
            }
            /// `aad` and `text` must be separate buffers of the stated lengths.
            unsafe extern "C" fn call<const SEALS: bool>(
                peer: &$peer,
                nonce: &Nonce,
                aad: *const u8,
                aad_len: usize,
                text: *mut u8,
                len: usize,
                tag: &mut Tag,
            ) -> c_int {
                let seal: fn(&$peer, &Nonce, &[u8], &mut [u8]) -> Option<Tag> = $seal;
                let open: fn(&$peer, &Nonce, &[u8], &mut [u8], &Tag) -> bool = $open;
                // SAFETY: by the caller's promise.
                let (aad, text) = unsafe {
                    (
                        slice::from_raw_parts(aad, aad_len),
                        slice::from_raw_parts_mut(text, len),
                    )
                };
                c_int::from(match SEALS {
                    true => seal(peer, nonce, aad, text).map(|it| *tag = it).is_some(),
                    false => open(peer, nonce, aad, text, tag),
                })
            }
            Plugin {
                state_size: size_of::<$peer>(),
                start,
                set_key,
                calls: [call::<true>, call::<false>],
            }
        };
    };
}

// These are the RustCrypto crates' flags, which the install script sets for the whole build.
#[allow(unexpected_cfgs)]
const IS_SOFT: bool = cfg!(all(chacha20_backend = "soft", poly1305_backend = "soft"));

plugin!(rustcrypto_soft, chacha20poly1305::ChaCha20Poly1305,
    start: IS_SOFT.then_some(c""),
    new: |key| KeyInit::new(key.into()),
    seal: |it, nonce, aad, text| {
        Some(it.encrypt_inout_detached(nonce.into(), aad, text.into()).ok()?.into())
    },
    open: |it, nonce, aad, text, tag| {
        it.decrypt_inout_detached(nonce.into(), aad, text.into(), tag.into()).is_ok()
    }
);

#[cfg(target_arch = "x86_64")]
static RSCRYPTO_IS_HELD: std::sync::LazyLock<bool> = std::sync::LazyLock::new(|| {
    use rscrypto::platform::{caps::x86, expert};
    let (mut cpu, avx512) = (expert::detect_uncached(), x86::AVX512_READY);
    cpu.caps = cpu.caps.difference(avx512.union(x86::AVX512IFMA));
    expert::try_set_override(Some(cpu)).is_ok()
});
#[cfg(not(target_arch = "x86_64"))]
static RSCRYPTO_IS_HELD: &bool = &false;

plugin!(rscrypto_avx2, aead::ChaCha20Poly1305,
    start: RSCRYPTO_IS_HELD.then_some(c""),
    new: |key| Aead::new(&aead::ChaCha20Poly1305Key::from_bytes(*key)),
    seal: |it, nonce, aad, text| {
        Some(it.encrypt_in_place(&aead::Nonce96::from_bytes(*nonce), aad, text).ok()?.to_bytes())
    },
    open: |it, nonce, aad, text, tag| {
        let tag = aead::ChaCha20Poly1305Tag::from_bytes(*tag);
        it.decrypt_in_place(&aead::Nonce96::from_bytes(*nonce), aad, text, &tag).is_ok()
    }
);

/// Cargo.toml pins the version.
macro_rules! verified_garbage {
    ($name:ident, $restrict:expr) => {
        #[cfg(feature = "verified-garbage")]
        plugin!($name, verified_garbage::aead::chacha20poly1305::ChaCha20Poly1305,
            start: { $restrict; Some(c"0.1.1") },
            new: verified_garbage::aead::chacha20poly1305::ChaCha20Poly1305::new,
            seal: |it, nonce, aad, text| it.encrypt_in_place(nonce, aad, text).ok(),
            open: |it, nonce, aad, text, tag| it.decrypt_in_place(nonce, aad, text, tag).is_ok()
        );
    };
}

verified_garbage!(garbage_aead, {});
// SAFETY: the held copy is loaded with a C library of its own, which no other thread uses.
verified_garbage!(garbage_aead_avx2, unsafe {
    std::env::set_var("VG_CPU_FEATURES", "ssse3,avx,avx2,bmi1,bmi2,adx")
});
