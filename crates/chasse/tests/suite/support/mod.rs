//! What the tests share. The fuzz targets use the checks here too.

pub mod allocator;
mod bytes;
pub mod case;
pub mod forgery;
pub mod form;
#[cfg(not(target_family = "wasm"))]
pub mod pages;
pub mod sequence;
pub mod slots;
pub mod stream;
pub mod sweep;

pub use bytes::{assert_same, flip_bit, hex_array, random_array, random_bytes};

/// Defines a module of three tests that call `$test::<NONCE_LEN>()`, one for each nonce length.
macro_rules! for_each_nonce_len {
    ($($test:ident),+ $(,)?) => {$(
        mod $test {
            #[test]
            fn legacy() {
                super::$test::<8>();
            }
            #[test]
            fn ietf() {
                super::$test::<12>();
            }
            #[test]
            fn extended() {
                super::$test::<24>();
            }
        }
    )+};
}
pub(crate) use for_each_nonce_len;
