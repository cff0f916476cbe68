//! Sequences of EVP calls, made on the provider and on OpenSSL's built-in one alike.
//!
//! A string of bytes chooses each sequence, so seeded tests and the fuzzer share this code.
//! A difference is a panic. `CHASSE_LIBCRYPTO` names a library other than the system's.

mod aead;
mod choices;
mod disorder;
mod mac;
mod pair;
mod stream;
mod tls12;

use std::env;
use std::ffi::CStr;
use std::sync::OnceLock;

use chasse_libcrypto::Libcrypto;

use crate::choices::Choices;

/// The property query for the provider under test.
pub const OURS: &CStr = c"provider=chasse";
/// The property query for OpenSSL's own.
pub const BUILT_IN: &CStr = c"provider=default";

/// A family of call sequences.
#[derive(Clone, Copy, Debug)]
pub enum Family {
    /// AEAD messages in pieces, TLS 1.3's among them.
    Aead,
    /// TLS 1.2 and DTLS records.
    Tls12,
    /// Bare ChaCha20.
    Stream,
    /// Bare Poly1305.
    Mac,
    /// Calls in any order, legal or not, and then legal ones.
    Disorder,
}

impl Family {
    /// Every family.
    pub const ALL: [Self; 5] = [
        Self::Aead,
        Self::Tls12,
        Self::Stream,
        Self::Mac,
        Self::Disorder,
    ];

    /// Runs the sequence that `script` chooses.
    pub fn run(self, script: &[u8]) {
        let run = match self {
            Self::Aead => aead::run,
            Self::Tls12 => tls12::run,
            Self::Stream => stream::run,
            Self::Mac => mac::run,
            Self::Disorder => disorder::run,
        };
        run(&mut Choices::new(script));
    }
}

/// libcrypto with both providers active. Ours is linked in, so that sanitizers see inside it.
pub fn library() -> Libcrypto {
    static LIBRARY: OnceLock<Libcrypto> = OnceLock::new();
    *LIBRARY.get_or_init(|| {
        let library = Libcrypto::open(env::var_os("CHASSE_LIBCRYPTO").as_deref())
            .expect("these tests need OpenSSL");
        #[allow(unsafe_code)]
        // SAFETY: it is a provider's entry point.
        unsafe { library.register_provider(c"chasse", chasse_openssl::OSSL_provider_init) }
            .unwrap();
        library.load_provider(c"default").unwrap();
        library.load_provider(c"chasse").unwrap();
        library
    })
}
