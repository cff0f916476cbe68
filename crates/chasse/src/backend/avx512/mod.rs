//! AVX-512, with and without IFMA.

mod fused;
pub(crate) mod ifma;
pub(crate) mod kept;
mod limbs44;
mod poly1305;
mod states;
pub(crate) mod tuning;
mod twin;
pub(crate) mod vl;
mod wide;
mod zmm;
