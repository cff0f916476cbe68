//! The two services of the real libsodium that a program can customise.
//!
//! They are looked up when needed, since a preloaded library also enters programs that have no
//! libsodium, or that load it privately. Those get what libsodium does by default.

use std::{mem, process};

/// `sodium_misuse`: runs the program's handler, and aborts.
#[cold]
pub(crate) fn misuse() -> ! {
    // SAFETY: the symbol is null or has this signature.
    unsafe {
        let symbol = libc::dlsym(libc::RTLD_DEFAULT, c"sodium_misuse".as_ptr());
        let function: Option<unsafe extern "C" fn()> = mem::transmute(symbol);
        if let Some(sodium_misuse) = function {
            sodium_misuse();
        }
    }
    process::abort()
}

/// `randombytes_buf`: fills `bytes` from the generator that the program chose.
pub(crate) fn fill_random(bytes: &mut [u8]) {
    // SAFETY: the symbol is null or has this signature, and writes only the bytes given.
    unsafe {
        let symbol = libc::dlsym(libc::RTLD_DEFAULT, c"randombytes_buf".as_ptr());
        let function: Option<unsafe extern "C" fn(*mut u8, usize)> = mem::transmute(symbol);
        match function {
            Some(randombytes_buf) => randombytes_buf(bytes.as_mut_ptr(), bytes.len()),
            None => getrandom::fill(bytes).unwrap_or_else(|_| misuse()),
        }
    }
}
