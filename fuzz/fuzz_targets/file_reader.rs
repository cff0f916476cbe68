//! The program's reader of age files, binary and armored, on raw bytes and on edits to valid files.
#![no_main]

#[path = "../../crates/chasse-cli/tests/reader/check.rs"]
mod check;
#[path = "../../crates/chasse-cli/src/error.rs"]
mod error;
#[expect(dead_code)]
#[path = "../../crates/chasse-cli/src/format/mod.rs"]
mod format;
#[path = "../../crates/chasse-cli/src/terminal.rs"]
mod terminal;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| check::file_reader(bytes));
