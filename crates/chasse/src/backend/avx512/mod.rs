//! AVX-512, at two widths.

pub(super) mod ifma;
mod limbs44;
mod poly1305;
pub(super) mod vl;
mod zmm;
