//! chasse-age's reader, binary and armored, on raw bytes and on edits to valid files.
#![no_main]

#[path = "../../crates/chasse-age/tests/reader/check.rs"]
mod check;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| check::file_reader(bytes));
