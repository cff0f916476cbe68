//! AVX-512, with and without IFMA.

pub(crate) mod ifma;
mod limbs44;
mod poly1305;
pub(crate) mod vl;
mod wide;
mod zmm;
