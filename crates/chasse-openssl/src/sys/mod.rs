//! Safe forms of what OpenSSL and the C library give us. Nothing here knows of an algorithm.

pub mod buffers;
pub mod dispatch;
pub mod host;
mod param;
pub mod signals;

pub use param::Param;
