//! Runs the Rust in docs/packets.md as documentation tests.
#![doc(test(attr(deny(warnings))))]

#[cfg(doctest)]
#[doc = include_str!("../../docs/packets.md")]
struct Guide;
