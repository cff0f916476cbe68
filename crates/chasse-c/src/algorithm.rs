//! The AEADs and their sizes.

/// The length of every key.
pub const CHASSE_KEY_LEN: usize = 32;
/// The length of every tag.
pub const CHASSE_TAG_LEN: usize = 16;
/// The nonce length of CHASSE_CHACHA20_POLY1305.
pub const CHASSE_NONCE_LEN: usize = 12;
/// The nonce length of CHASSE_XCHACHA20_POLY1305.
pub const CHASSE_XNONCE_LEN: usize = 24;
/// The nonce length of CHASSE_LEGACY_CHACHA20_POLY1305.
pub const CHASSE_LEGACY_NONCE_LEN: usize = 8;

/// One of the three AEADs.
pub type Algorithm = u32;

/// The AEAD of RFC 8439, for messages of up to 274,877,906,880 bytes.
pub const CHASSE_CHACHA20_POLY1305: Algorithm = 1;
/// XChaCha20-Poly1305, whose nonce is long enough to pick at random.
pub const CHASSE_XCHACHA20_POLY1305: Algorithm = 2;
/// The 2013 construction: libsodium's crypto_aead_chacha20poly1305, without _ietf.
pub const CHASSE_LEGACY_CHACHA20_POLY1305: Algorithm = 3;

/// Evaluates `$body` with the constant `$len` set to the algorithm's nonce length.
macro_rules! with_nonce_len {
    ($algorithm:expr, |$len:ident| $body:expr) => {{
        use $crate::algorithm::*;
        match $algorithm {
            CHASSE_CHACHA20_POLY1305 => {
                const $len: usize = CHASSE_NONCE_LEN;
                $body
            }
            CHASSE_XCHACHA20_POLY1305 => {
                const $len: usize = CHASSE_XNONCE_LEN;
                $body
            }
            CHASSE_LEGACY_CHACHA20_POLY1305 => {
                const $len: usize = CHASSE_LEGACY_NONCE_LEN;
                $body
            }
            _ => Err($crate::status::CHASSE_ERROR_ALGORITHM),
        }
    }};
}
pub(crate) use with_nonce_len;
