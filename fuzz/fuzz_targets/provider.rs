//! Sequences of EVP calls on the OpenSSL provider, against the built-in one.
#![no_main]

use interop_openssl::Family;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Some((&family, script)) = bytes.split_first() {
        Family::ALL[usize::from(family) % Family::ALL.len()].run(script);
    }
});
