//! Which back ends this CPU has, and one call for each operation into the chosen one.

#[macro_use]
mod backend;
mod kept;
mod operations;

pub use backend::Backend;
pub(crate) use backend::Vectors;
pub(crate) use kept::KeptLanes;

pub(crate) use crate::backend::prefetch;
