//! Detection.

use core::{fmt, hash};

use crate::backend;

/// Defines `Token` from a list of back ends, fastest first, and `dispatch!` to go with it.
/// `$dollar` is a `$`, which a macro needs in order to define another.
macro_rules! back_ends {
    ($dollar:tt $(#[$only:meta] $variant:ident($token:ty) is $name:literal, $kind:ident;)*) => {
        /// A back end's proof that the CPU can run it.
        #[derive(Clone, Copy)]
        pub(super) enum Token {
            $(#[$only] $variant($token),)*
            Portable(backend::portable::Portable),
        }

        const DETECTORS: &[fn() -> Option<Token>] = &[$(#[$only] || <$token>::detect().map(Token::$variant),)*];

        impl Token {
            fn name(self) -> &'static str {
                match self {
                    $(#[$only] Self::$variant(_) => $name,)*
                    Self::Portable(_) => "portable",
                }
            }
        }

        /// Evaluates `simd` or `serial`, whichever suits the back end, with `machine` as its token.
        /// One expression may serve as both.
        macro_rules! dispatch {
            ($dollar backend:expr, |$dollar machine:pat_param| $dollar either:expr) => {
                dispatch!($dollar backend, |$dollar machine| $dollar either, $dollar either)
            };
            ($dollar backend:expr, |$dollar machine:pat_param| $dollar simd:expr, $dollar serial:expr) => {
                match $dollar backend.0 {
                    $(#[$only] Token::$variant($dollar machine) => $kind!($dollar simd, $dollar serial),)*
                    Token::Portable($dollar machine) => $dollar serial,
                }
            };
        }
    };
}

#[cfg(vector_kernels)]
macro_rules! simd {
    ($simd:expr, $serial:expr) => {
        $simd
    };
}

#[cfg(any(armv7_backend, simd128_backend))]
macro_rules! serial {
    ($simd:expr, $serial:expr) => {
        $serial
    };
}

back_ends! {$
    #[cfg(avx512_backends)] Ifma(backend::avx512::ifma::Ifma) is "avx512ifma", simd;
    #[cfg(avx512_backends)] Vl(backend::avx512::vl::Vl) is "avx512vl", simd;
    #[cfg(all(x86_backends, target_arch = "x86_64"))] Avx2(backend::avx2::Avx2) is "avx2", simd;
    #[cfg(x86_backends)] Ssse3(backend::sse2::Sse2<true>) is "ssse3", simd;
    #[cfg(x86_backends)] Sse2(backend::sse2::Sse2<false>) is "sse2", simd;
    #[cfg(aarch64_backend)] Neon(backend::neon::Neon) is "neon", simd;
    #[cfg(armv7_backend)] Neon32(backend::neon32::Neon) is "neon", serial;
    #[cfg(simd128_backend)] Simd128(backend::simd128::Simd128) is "simd128", serial;
}

/// An implementation for one instruction set. Holding one proves that this CPU can run it.
///
/// All give the same bytes, and the constructors called `new` choose the fastest, so only tests,
/// benchmarks and diagnostics need this type.
///
/// ```
/// use chasse::{Backend, ChaCha20Poly1305};
///
/// for backend in Backend::available() {
///     let cipher = ChaCha20Poly1305::with_backend(&[7; 32], backend);
///     println!("{}", cipher.backend().name());
/// }
/// ```
#[derive(Clone, Copy)]
pub struct Backend(pub(super) Token);

impl Backend {
    /// The fastest back end for this CPU. The CPU is asked only once.
    #[inline]
    pub fn detect() -> Self {
        DETECTORS
            .iter()
            .find_map(|detect| detect())
            .map_or(Self::portable(), Self)
    }

    /// Every back end that this CPU can run, fastest first.
    pub fn available() -> impl Iterator<Item = Self> + Clone {
        let detected = DETECTORS.iter().filter_map(|detect| detect());
        detected.map(Self).chain([Self::portable()])
    }

    /// The back end in plain Rust, which runs on every CPU.
    #[inline]
    pub fn portable() -> Self {
        Self(Token::Portable(backend::portable::Portable))
    }

    /// The back end with this [`name`](Self::name), if this CPU can run it.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::available().find(|backend| backend.name() == name)
    }

    /// `avx512ifma`, `avx512vl`, `avx2`, `ssse3`, `sse2`, `neon`, `simd128` or `portable`. More may
    /// be added.
    pub fn name(self) -> &'static str {
        self.0.name()
    }
}

impl Default for Backend {
    fn default() -> Self {
        Self::detect()
    }
}

impl PartialEq for Backend {
    fn eq(&self, other: &Self) -> bool {
        self.name() == other.name()
    }
}

impl Eq for Backend {}

impl hash::Hash for Backend {
    fn hash<H: hash::Hasher>(&self, state: &mut H) {
        self.name().hash(state);
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Debug for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
