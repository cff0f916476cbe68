//! Runs the Rust in docs/migrating.md as documentation tests.

#[cfg(doctest)]
#[doc = include_str!("../../docs/migrating.md")]
struct Guide;
