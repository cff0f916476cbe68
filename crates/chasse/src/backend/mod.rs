//! The back ends, one folder for each instruction set, and the crate's only `unsafe`.

#[cfg(vector_kernels)]
#[macro_use]
mod entry_points;
#[cfg(x86_backends)]
#[macro_use]
mod x86_shuffles;

#[cfg(all(x86_backends, target_arch = "x86_64"))]
mod avx2;
#[cfg(all(x86_backends, target_arch = "x86_64"))]
mod avx512;
mod dispatch;
#[cfg(aarch64_backend)]
mod neon;
#[cfg(armv7_backend)]
mod neon32;
mod portable;
#[cfg(x86_backends)]
mod sse2;
mod text;

use core::sync::atomic::{AtomicUsize, Ordering};
use core::{fmt, hash};

use dispatch::Kernels;
pub use text::Text;

/// Every back end for this architecture, fastest first. The last runs anywhere.
const REGISTRY: &[&Kernels] = &[
    #[cfg(all(x86_backends, target_arch = "x86_64"))]
    &avx512::ifma::KERNELS,
    #[cfg(all(x86_backends, target_arch = "x86_64"))]
    &avx512::vl::KERNELS,
    #[cfg(all(x86_backends, target_arch = "x86_64"))]
    &avx2::KERNELS,
    #[cfg(x86_backends)]
    &sse2::ssse3::KERNELS,
    #[cfg(x86_backends)]
    &sse2::KERNELS,
    #[cfg(aarch64_backend)]
    &neon::KERNELS,
    #[cfg(armv7_backend)]
    &neon32::KERNELS,
    &portable::KERNELS,
];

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
pub struct Backend(&'static Kernels);

impl Backend {
    /// The fastest back end for this CPU. Detection runs once.
    #[inline]
    pub fn detect() -> Self {
        // Threads that race here store the same index.
        static FASTEST: AtomicUsize = AtomicUsize::new(usize::MAX);

        #[cold]
        fn find_fastest() -> Backend {
            let index = REGISTRY.iter().position(|kernels| (kernels.is_supported)());
            let index = index.unwrap_or(REGISTRY.len() - 1);
            FASTEST.store(index, Ordering::Relaxed);
            Backend(REGISTRY[index])
        }

        if REGISTRY.len() == 1 {
            return Self::portable();
        }
        match REGISTRY.get(FASTEST.load(Ordering::Relaxed)) {
            Some(kernels) => Self(kernels),
            None => find_fastest(),
        }
    }

    /// Every back end that this CPU can run, fastest first.
    pub fn available() -> impl Iterator<Item = Self> + Clone {
        REGISTRY
            .iter()
            .filter(|kernels| (kernels.is_supported)())
            .map(|kernels| Self(kernels))
    }

    /// The back end in plain Rust, which runs on every CPU.
    #[inline]
    pub fn portable() -> Self {
        Self(&portable::KERNELS)
    }

    /// The back end with this [`name`](Self::name), if this CPU can run it.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::available().find(|backend| backend.name() == name)
    }

    /// `avx512ifma`, `avx512vl`, `avx2`, `ssse3`, `sse2`, `neon` or `portable`. More may be added.
    pub fn name(self) -> &'static str {
        self.0.name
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
