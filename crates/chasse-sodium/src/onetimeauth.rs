//! Poly1305, under both of its names. libsodium's secretbox calls these too.

use std::ffi::c_int;
use std::mem::MaybeUninit;
use std::ptr;

use chasse::{KEY_LEN, Poly1305, TAG_LEN};

use crate::memory::input;

type Key = *const [u8; KEY_LEN];
type Mac = [u8; TAG_LEN];

/// The start of libsodium's opaque 256 bytes. Bindings don't always align them.
#[repr(C, packed)]
struct State {
    /// 0 in a state that is finished or wiped, which libsodium treats as having a key of zeros.
    live: u8,
    mac: MaybeUninit<Poly1305>,
}

const STATE_LEN: usize = 256;
const _: () = assert!(size_of::<State>() <= STATE_LEN);

/// # Safety
/// `state` is zeros or was written by `store`.
#[inline]
unsafe fn load(state: *const State) -> Poly1305 {
    // SAFETY: our caller's promise. A `Poly1305` owns nothing but its bytes, so it may be copied.
    unsafe {
        match (*state).live {
            0 => Poly1305::new(&[0; KEY_LEN]),
            _ => (&raw const (*state).mac)
                .cast::<Poly1305>()
                .read_unaligned(),
        }
    }
}

/// Copies `mac` instead of moving it, so that its owner still wipes it.
///
/// # Safety
/// `state` is valid.
#[inline]
unsafe fn store(state: *mut State, mac: &Poly1305) {
    // SAFETY: our caller's promise.
    unsafe {
        (*state).live = 1;
        let place = (&raw mut (*state).mac).cast::<u8>();
        ptr::copy_nonoverlapping(ptr::from_ref(mac).cast(), place, size_of::<Poly1305>());
    }
}

macro_rules! export {
    ($module:ident, $name:literal) => {
        mod $module {
            use super::*;

            #[unsafe(export_name = $name)]
            unsafe extern "C" fn whole(out: *mut Mac, m: *const u8, len: u64, k: Key) -> c_int {
                // SAFETY: the pointer contract, and the inputs are done with before the write.
                unsafe { out.write(Poly1305::mac(&*k, input(m, len))) };
                0
            }

            #[unsafe(export_name = concat!($name, "_verify"))]
            unsafe extern "C" fn verify(h: *const Mac, m: *const u8, len: u64, k: Key) -> c_int {
                // SAFETY: the pointer contract, and nothing is written.
                unsafe {
                    let mut mac = Poly1305::new(&*k);
                    mac.update(input(m, len));
                    mac.verify(&*h).map_or(-1, |()| 0)
                }
            }

            #[unsafe(export_name = concat!($name, "_init"))]
            unsafe extern "C" fn init(state: *mut State, k: Key) -> c_int {
                // SAFETY: the pointer contract.
                unsafe { store(state, &Poly1305::new(&*k)) };
                0
            }

            #[unsafe(export_name = concat!($name, "_update"))]
            unsafe extern "C" fn update(state: *mut State, m: *const u8, len: u64) -> c_int {
                // SAFETY: the pointer contract, and only this module writes states.
                unsafe {
                    let mac = &mut load(state);
                    mac.update(input(m, len));
                    store(state, mac);
                }
                0
            }

            #[unsafe(export_name = concat!($name, "_final"))]
            unsafe extern "C" fn finish(state: *mut State, out: *mut Mac) -> c_int {
                // SAFETY: as for `update`.
                unsafe {
                    let mac = load(state).finish();
                    state.cast::<u8>().write_bytes(0, STATE_LEN);
                    out.write(mac);
                }
                0
            }
        }
    };
}

export!(generic, "crypto_onetimeauth");
export!(specific, "crypto_onetimeauth_poly1305");
