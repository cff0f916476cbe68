//! Runs the Rust in docs/rustls.md as documentation tests.

#[cfg(doctest)]
#[doc = include_str!("../../docs/rustls.md")]
struct Guide;
