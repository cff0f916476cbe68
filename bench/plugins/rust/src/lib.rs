//! Rust peers that need a build of their own, behind the interface of `plugin.h`.
//!
//! RustCrypto's back end is chosen by a compiler flag and rscrypto's once for a process, so
//! the restricted copies can take turns with the normal ones only from a library of their own.
//! verified-garbage needs a newer Rust than the rest.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_char, c_int};
use std::{ptr, slice, sync::LazyLock};

use chacha20poly1305::{AeadInOut, KeyInit};
use rscrypto::aead::{self, Aead, expert::AeadWithNonce};

trait Peer: Sized {
    /// Empty where the benchmark links the crate too, and so knows.
    const VERSION: &CStr = c"";
    /// Applies the restriction, and tells whether it holds.
    fn restrict() -> bool;
    fn new(key: &[u8; 32]) -> Self;
    fn seal(&self, nonce: &[u8; 12], aad: &[u8], text: &mut [u8]) -> Option<[u8; 16]>;
    fn open(&self, nonce: &[u8; 12], aad: &[u8], text: &mut [u8], tag: &[u8; 16]) -> bool;
}

impl Peer for chacha20poly1305::ChaCha20Poly1305 {
    // These are the RustCrypto crates' flags, which the install script sets for the whole build.
    #[allow(unexpected_cfgs)]
    fn restrict() -> bool {
        cfg!(all(chacha20_backend = "soft", poly1305_backend = "soft"))
    }

    fn new(key: &[u8; 32]) -> Self {
        KeyInit::new(key.into())
    }

    fn seal(&self, nonce: &[u8; 12], aad: &[u8], text: &mut [u8]) -> Option<[u8; 16]> {
        let tag = self.encrypt_inout_detached(nonce.into(), aad, text.into());
        Some(tag.ok()?.into())
    }

    fn open(&self, nonce: &[u8; 12], aad: &[u8], text: &mut [u8], tag: &[u8; 16]) -> bool {
        self.decrypt_inout_detached(nonce.into(), aad, text.into(), tag.into())
            .is_ok()
    }
}

impl Peer for aead::ChaCha20Poly1305 {
    fn restrict() -> bool {
        static IS_HELD_TO_AVX2: LazyLock<bool> = LazyLock::new(hide_avx512_from_rscrypto);
        *IS_HELD_TO_AVX2
    }

    fn new(key: &[u8; 32]) -> Self {
        Aead::new(&aead::ChaCha20Poly1305Key::from_bytes(*key))
    }

    fn seal(&self, nonce: &[u8; 12], aad: &[u8], text: &mut [u8]) -> Option<[u8; 16]> {
        let tag = self.encrypt_in_place(&aead::Nonce96::from_bytes(*nonce), aad, text);
        Some(tag.ok()?.to_bytes())
    }

    fn open(&self, nonce: &[u8; 12], aad: &[u8], text: &mut [u8], tag: &[u8; 16]) -> bool {
        let tag = aead::ChaCha20Poly1305Tag::from_bytes(*tag);
        self.decrypt_in_place(&aead::Nonce96::from_bytes(*nonce), aad, text, &tag)
            .is_ok()
    }
}

#[cfg(target_arch = "x86_64")]
fn hide_avx512_from_rscrypto() -> bool {
    use rscrypto::platform::{caps::x86, expert};
    let mut cpu = expert::detect_uncached();
    cpu.caps = cpu
        .caps
        .difference(x86::AVX512_READY.union(x86::AVX512IFMA));
    expert::try_set_override(Some(cpu)).is_ok()
}

#[cfg(not(target_arch = "x86_64"))]
fn hide_avx512_from_rscrypto() -> bool {
    false
}

type Call<P> =
    unsafe extern "C" fn(&P, &[u8; 12], *const u8, usize, *mut u8, usize, &mut [u8; 16]) -> c_int;

/// `struct plugin`.
#[repr(C)]
struct Plugin<P> {
    state_size: usize,
    start: extern "C" fn() -> *const c_char,
    set_key: extern "C" fn(&mut std::mem::MaybeUninit<P>, &[u8; 32]),
    seal: Call<P>,
    open: Call<P>,
}

impl<P: Peer> Plugin<P> {
    const NEW: Self = Self {
        state_size: size_of::<P>(),
        start: start::<P>,
        set_key: set_key::<P>,
        seal: call::<P, true>,
        open: call::<P, false>,
    };
}

extern "C" fn start<P: Peer>() -> *const c_char {
    if P::restrict() {
        P::VERSION.as_ptr()
    } else {
        ptr::null()
    }
}

extern "C" fn set_key<P: Peer>(state: &mut std::mem::MaybeUninit<P>, key: &[u8; 32]) {
    state.write(P::new(key));
}

/// # Safety
/// `aad` and `text` must be separate buffers of the stated lengths.
unsafe extern "C" fn call<P: Peer, const SEALS: bool>(
    peer: &P,
    nonce: &[u8; 12],
    aad: *const u8,
    aad_len: usize,
    text: *mut u8,
    len: usize,
    tag: &mut [u8; 16],
) -> c_int {
    // SAFETY: by the caller's promise.
    let (aad, text) = unsafe {
        (
            slice::from_raw_parts(aad, aad_len),
            slice::from_raw_parts_mut(text, len),
        )
    };
    if SEALS {
        peer.seal(nonce, aad, text)
            .map(|sealed| *tag = sealed)
            .is_some()
            .into()
    } else {
        peer.open(nonce, aad, text, tag).into()
    }
}

// SAFETY: nothing else in the process has this name.
#[unsafe(export_name = "rustcrypto_soft")]
static RUSTCRYPTO_SOFT: Plugin<chacha20poly1305::ChaCha20Poly1305> = Plugin::NEW;

// SAFETY: nothing else in the process has this name.
#[unsafe(export_name = "rscrypto_avx2")]
static RSCRYPTO_AVX2: Plugin<aead::ChaCha20Poly1305> = Plugin::NEW;

#[cfg(feature = "verified-garbage")]
mod garbage {
    use verified_garbage::aead::chacha20poly1305::ChaCha20Poly1305;

    use super::{CStr, Peer, Plugin};

    struct Garbage<const HELD: bool>(ChaCha20Poly1305);

    impl<const HELD: bool> Peer for Garbage<HELD> {
        /// Cargo.toml pins it.
        const VERSION: &CStr = c"0.1.1";

        fn restrict() -> bool {
            if HELD {
                // SAFETY: the held copy is loaded with a C library of its own, which no other
                // thread uses.
                unsafe { std::env::set_var("VG_CPU_FEATURES", "ssse3,avx,avx2,bmi1,bmi2,adx") };
            }
            true
        }

        fn new(key: &[u8; 32]) -> Self {
            Self(ChaCha20Poly1305::new(key))
        }

        fn seal(&self, nonce: &[u8; 12], aad: &[u8], text: &mut [u8]) -> Option<[u8; 16]> {
            self.0.encrypt_in_place(nonce, aad, text).ok()
        }

        fn open(&self, nonce: &[u8; 12], aad: &[u8], text: &mut [u8], tag: &[u8; 16]) -> bool {
            self.0.decrypt_in_place(nonce, aad, text, tag).is_ok()
        }
    }

    // SAFETY: nothing else in the process has this name.
    #[unsafe(export_name = "garbage_aead")]
    static FREE: Plugin<Garbage<false>> = Plugin::NEW;

    // SAFETY: nothing else in the process has this name.
    #[unsafe(export_name = "garbage_aead_avx2")]
    static HELD: Plugin<Garbage<true>> = Plugin::NEW;
}
