//! The program, run as a user runs it. The `age` crate's own cipher is the second opinion.
#![expect(deprecated, reason = "the `age` crate deprecates X25519 keys")]

mod damage;
mod key_files;
mod limits;
mod manual;
mod outputs;
mod passphrases;
mod range;
mod round_trip;
mod support;
mod testkit;
#[cfg(unix)]
mod unix;
