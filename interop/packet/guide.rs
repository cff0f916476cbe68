//! Runs the Rust in docs/packets.md as documentation tests.

#[cfg(doctest)]
#[doc = include_str!("../../docs/packets.md")]
struct Guide;
